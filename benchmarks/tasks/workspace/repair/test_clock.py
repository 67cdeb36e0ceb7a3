from clock import total


def test_total():
    assert total(["1:30", "0:45"]) == 135
