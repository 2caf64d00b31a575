"""The chat, the staff console and their HTTP API."""
