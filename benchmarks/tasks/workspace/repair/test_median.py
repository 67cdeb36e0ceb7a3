from median import median


def test_odd():
    assert median([9, 1, 5]) == 5


def test_even():
    assert median([4, 1, 3, 10]) == 3.5
