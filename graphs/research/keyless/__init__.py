"""Rule-based stand-ins for a language model: they parse the question and answer it with quotations."""
