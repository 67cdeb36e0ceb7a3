from pages import paged

assert paged([1, 2, 3, 4, 5], 2) == [[1, 2], [3, 4], [5]]
assert paged([1, 2], 2) == [[1, 2]]
assert paged([], 3) == []
