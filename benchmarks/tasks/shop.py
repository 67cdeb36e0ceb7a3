"""Plain functions with no examples or groundings, as a new user writes them."""

from typing import Literal


def order_status(order_id: str) -> dict[str, object]:
    """Look up an order."""
    return {
        "status": "shipped",
        "carrier": "Falcon Post",
        "customer_id": 771 if order_id == "A-1009" else 640,
    }


def get_customer(customer_id: int) -> dict[str, str]:
    """Get a customer's record."""
    return {771: {"name": "Harbour Cafe", "city": "Leith"}, 640: {"name": "南山书店", "city": "厦门"}}[
        customer_id
    ]


def weather(city: str) -> str:
    """The weather in a city now."""
    return f"{city}: {13 + 2 * len(city)} °C"


def exchange(amount: float, to: Literal["EUR", "CNY"]) -> float:
    """Change US dollars into another currency at today's rate.

    Args:
        amount: How many dollars
        to: The currency wanted
    """
    return round(amount * {"EUR": 0.83, "CNY": 6.91}[to], 2)


def free_rooms() -> list[str]:
    """列出现在空闲的会议室。"""
    return ["Larch", "Rowan"]


def set_timer(minutes: int, label: str = "") -> str:
    """Start a timer."""
    return f"Timer T-{minutes + 300} is running."
