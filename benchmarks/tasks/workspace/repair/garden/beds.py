"""Sizes of raised beds."""


def litres_of_soil(length_cm, width_cm, depth_cm):
    return length_cm * width_cm * depth_cm / 100


def bags_needed(length_cm, width_cm, depth_cm, bag_litres=50):
    """Whole bags, rounded up."""
    return -(-litres_of_soil(length_cm, width_cm, depth_cm) // bag_litres)
