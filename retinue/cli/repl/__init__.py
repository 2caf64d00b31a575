"""The interactive loop behind `retinue chat`: line editing, progress, Ctrl-C and Markdown replies."""
