"""Invented farms: bare values."""

OWNERS = {"Elm Hollow": "Greta", "Stonefield": "Anselm", "Larkrise": "Priya"}
SHEEP = {"Elm Hollow": 340, "Stonefield": 1275, "Larkrise": 85}
AGES = {"Greta": 62, "Anselm": 44, "Priya": 37}


def farm_owner(farm: str) -> str:
    """Return the name of a farm's owner."""
    return OWNERS[farm.title()]


def count_sheep(farm: str) -> int:
    """Return how many sheep a farm keeps."""
    return SHEEP[farm.title()]


def get_age(person: str) -> int:
    """Return a person's age in years."""
    return AGES[person.title()]
