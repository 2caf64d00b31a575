"""Languages, the engine's own phrases, and JSON."""
