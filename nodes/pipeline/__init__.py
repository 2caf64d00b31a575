"""The nodes of a fixed pipeline."""
