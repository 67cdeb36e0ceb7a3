"""A cell's value, as text."""

import datetime


def as_text(value: object) -> str:
    match value:
        case bool():
            return str(value).upper()
        case float():
            return str(int(value)) if value.is_integer() and abs(value) < 1e17 else f"{value:.15g}"
        case datetime.date() | datetime.time():
            return value.isoformat()
    return str(value)
