"""Send a reply sentence by sentence while a model writes it, each one once the guards have passed it."""
