"""The recipe of the built-in runs, and their scores."""
