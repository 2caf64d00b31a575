"""The command line. `main.py` is the entry point, `commands/` holds the commands, and the rest supports them."""
