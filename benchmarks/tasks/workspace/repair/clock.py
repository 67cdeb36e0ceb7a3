def minutes_in(text):
    """Such as "1:30"."""
    hours, minutes = text.split(":")
    return int(hours) * 60 + minutes


def total(times):
    return sum(minutes_in(time) for time in times)
