from garden.beds import bags_needed, litres_of_soil


def test_a_cubic_metre_is_a_thousand_litres():
    assert litres_of_soil(100, 100, 100) == 1000


def test_bags_are_rounded_up():
    assert bags_needed(200, 100, 31) == 13
