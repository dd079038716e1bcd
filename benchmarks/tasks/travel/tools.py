"""An invented railway: a tool with two arguments, and a record with several fields."""

DISTANCES = {("Aldwick", "Brine"): 184, ("Brine", "Corvo"): 96, ("Aldwick", "Corvo"): 255}
TRAINS = {"R12": ("Corvo", 240, 38), "K7": ("Brine", 410, 22), "M30": ("Aldwick", 150, 64)}
HOTELS = {"Aldwick": 120, "Brine": 85, "Corvo": 143}


def distance_km(origin: str, destination: str) -> int:
    """Distance by rail between two towns."""
    return DISTANCES[tuple(sorted((origin.title(), destination.title())))]


def train_info(code: str) -> dict:
    """Look up a train's destination, seats and fare by its code."""
    return dict(zip(("destination", "seats", "fare"), TRAINS[code.upper()], strict=True))


def hotel_rate(town: str) -> int:
    """Price of one night in a town's hotel."""
    return HOTELS[town.title()]
