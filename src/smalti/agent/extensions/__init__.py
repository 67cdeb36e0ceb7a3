"""Smalti's own extensions, which use the same hooks as yours. `stack.py` puts them in order."""
