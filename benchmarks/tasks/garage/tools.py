"""An invented fleet: a tool with two arguments."""

CARS = {"Farah": "Vento", "Ulrich": "Corsair", "Bea": "Pico"}
RANGES = {"Vento": 540, "Corsair": 720, "Pico": 180}
PARTS = {
    ("Vento", "tyre"): 95,
    ("Corsair", "tyre"): 160,
    ("Pico", "tyre"): 55,
    ("Vento", "battery"): 210,
}


def car_of(driver: str) -> str:
    """Get the model of car that a driver has."""
    return CARS[driver.title()]


def range_km(model: str) -> int:
    """Get how far a model of car goes on a full tank."""
    return RANGES[model.title()]


def part_price(model: str, part: str) -> int:
    """Get the price of one spare part for a model of car."""
    return PARTS[model.title(), part.lower()]
