"""Running sync or async, deadlines, and what the nodes need of a store."""
