"""The `Guard` interface in `base.py`, its runner, and one built-in guard to a file."""
