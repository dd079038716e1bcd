"""Invented ships: answers in sentences."""

SHIPS = {
    "Osprey": ("Ilse Brandt", 4200),
    "Halcyon": ("Tomas Reyes", 6850),
    "Petrel": ("Wen Li", 950),
}
YEARS = {"Ilse Brandt": 23, "Tomas Reyes": 9, "Wen Li": 31}


def ship_captain(ship: str) -> str:
    """Find out who commands a ship."""
    return f"The {ship} is commanded by {SHIPS[ship.title()][0]}."


def cargo_tonnes(ship: str) -> str:
    """The cargo that a ship carries, in tonnes."""
    return f"{SHIPS[ship.title()][1]:,} tonnes"


def years_at_sea(sailor: str) -> int:
    """How many years a sailor has served at sea."""
    return YEARS[sailor.title()]
