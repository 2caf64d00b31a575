"""Rule-based stand-ins for a language model: they parse the request and word the report for the embedded model."""
