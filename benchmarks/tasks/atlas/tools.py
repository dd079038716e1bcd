"""An invented atlas: bare values, and an error for an unknown name."""

CAPITALS = {
    "Veldoria": "Marn",
    "Ostrava Minor": "Quill",
    "Tessaly": "Port Ember",
    "Norland": "Hask",
}
POPULATIONS = {
    "Marn": 482000,
    "Quill": 96300,
    "Port Ember": 1250000,
    "Hask": 73500,
    "Dunmere": 21840,
}
AREAS = {"Veldoria": 64200, "Ostrava Minor": 8150, "Tessaly": 131000, "Norland": 27600}


def get_capital(country: str) -> str:
    """Return the capital city of a country."""
    return CAPITALS[country.title()]


def get_population(city: str) -> int:
    """Return the population of a city."""
    return POPULATIONS[city.title()]


def get_area(country: str) -> int:
    """Return the area of a country in square kilometres."""
    return AREAS[country.title()]
