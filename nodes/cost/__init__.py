"""What a model call used, what that costs, and the budget of a turn."""
