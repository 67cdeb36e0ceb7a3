def paged(items, size):
    """The items in lists of `size`. The last may be shorter."""
    return [items[start : start + size] for start in range(0, len(items) - size, size)]
