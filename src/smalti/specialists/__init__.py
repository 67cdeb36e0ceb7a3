"""Narrow jobs, each done in a clean prompt that holds only what it needs, with code checking the result."""
