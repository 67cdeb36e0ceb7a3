"""A kennel's records. Each function needs what another gives, and the names of the keys do not all match."""

_OWNERS = {41: ("Greta Lund", [702, 715]), 58: ("周明", [733]), 66: ("Idris Vale", [748])}
_PETS = {
    702: ("Moss", "dog", 18),
    715: ("Pepper", "cat", 4),
    733: ("豆包", "dog", 9),
    748: ("Juno", "dog", 31),
}
_STAYS = {
    "k3f": (702, "2026-07-04", 5, "north"),
    "m8q": (715, "2026-07-04", 3, "loft"),
    "t2w": (733, "2026-08-10", 6, "north"),
    "x9d": (748, "2026-09-01", 2, "yard"),
}
_WINGS = {"north": ("Selma", 22), "loft": ("Bruno", 15), "yard": ("阿芳", 27)}


def search_owners(query: str) -> list[dict]:
    """Owners whose name holds the text."""
    return [{"id": id, "name": name} for id, (name, _) in _OWNERS.items() if query.lower() in name.lower()]


def pets_of(owner: int) -> list[dict]:
    """The pets of the owner with this id."""
    return [{"id": id, "name": _PETS[id][0], "species": _PETS[id][1]} for id in _OWNERS[owner][1]]


def weight_of(pet_id: int) -> str:
    """What a pet weighed at its last visit."""
    return f"{_PETS[pet_id][2]} kg"


def next_stay(pet_id: int) -> dict:
    """A pet's next booking."""
    code = {stay[0]: code for code, stay in _STAYS.items()}[pet_id]
    return {"booking": code} | dict(zip(("arrives", "nights", "wing"), _STAYS[code][1:], strict=True))


def wing_details(wing: str) -> dict:
    """A wing's keeper, and its price for a night."""
    return dict(zip(("keeper", "price"), _WINGS[wing], strict=True))


def extend_stay(booking: str, nights: int) -> str:
    """Add nights to a booking."""
    return f"It now lasts {_STAYS[booking][2] + nights} nights."


def text_owner(owner: int, message: str) -> str:
    """Send a text message to the owner with this id."""
    return f"Sent to {_OWNERS[owner][0]}."
