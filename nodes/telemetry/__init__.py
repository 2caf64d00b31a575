"""OpenTelemetry spans that follow the semantic conventions for generative AI."""
