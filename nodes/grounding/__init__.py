"""Reading figures and weighing them against evidence, as plain functions."""
