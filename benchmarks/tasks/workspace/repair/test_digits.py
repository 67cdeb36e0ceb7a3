from digits import digit_sum


def test_digit_sum():
    assert (digit_sum(7), digit_sum(409), digit_sum(0)) == (7, 13, 0)
