"""Talking to a chat model: its prompt, its bound tools, and making its replies safe to act on."""
