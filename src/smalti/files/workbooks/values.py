"""A cell's value, as text."""

import datetime

DAY_ZERO, DAY = datetime.datetime(1899, 12, 30), datetime.timedelta(days=1)


def as_text(value: object) -> str:
    match value:
        case bool():
            return str(value).upper()
        case float():
            return str(int(value)) if value.is_integer() and abs(value) < 1e17 else f"{value:.15g}"
        case datetime.date() | datetime.time():
            return value.isoformat()
    return str(value)


def date_numbered(days: float) -> datetime.date:
    moment = DAY_ZERO + datetime.timedelta(seconds=round(days * DAY.total_seconds()))
    return moment if days % 1 else moment.date()
