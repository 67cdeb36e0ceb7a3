"""Calls the user's own functions one after another, each with what the one before it gave."""
