"""What every call has in common: its outcome, the record of actions, the cache, and results handed on."""
