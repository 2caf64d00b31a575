"""Wiring: the supervisor graph and the applications."""
