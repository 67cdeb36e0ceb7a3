def is_leap(year):
    """公历闰年。"""
    return year % 4 == 0 and year % 100 != 0
