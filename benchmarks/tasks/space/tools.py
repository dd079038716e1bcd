"""An invented star system: results with units, and arithmetic by two-number tools."""

MOONS = {"Zorath": "Ilm", "Kepra": "Vanto", "Mirrin": "Osk"}
DIAMETERS = {
    "Zorath": 48600,
    "Kepra": 12400,
    "Mirrin": 7300,
    "Ilm": 3100,
    "Vanto": 1550,
    "Osk": 640,
}


def largest_moon(planet: str) -> str:
    """Name the largest moon of a planet."""
    return MOONS.get(planet.title(), "unknown planet")


def diameter(body: str) -> str:
    """Give the diameter of a planet or moon."""
    if body.title() not in DIAMETERS:
        return "unknown body"
    return f"{DIAMETERS[body.title()]} km"


def subtract(x: float, y: float) -> float:
    """Subtract y from x."""
    return x - y


def divide(x: float, y: float) -> float:
    """Divide x by y."""
    return x / y
