"""Joins a `smalti.memory.Memory` to a run: what is recalled, the tools, and saving a conversation."""
