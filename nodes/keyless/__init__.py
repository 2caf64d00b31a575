"""All that the engine knows of the embedded model, which needs no key and is no language model."""
