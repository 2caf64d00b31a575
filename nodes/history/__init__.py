"""The window of messages, recall of older turns, and repair of unanswered calls."""
