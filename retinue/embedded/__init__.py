"""The model that serves when no endpoint is set. It chooses and fills in; it does not compose."""
