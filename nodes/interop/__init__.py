"""Other frameworks' graphs and tools."""
