"""`Literal` tells the model its choices, and an exception tells it what went wrong."""

from typing import Literal

Unit = Literal["m", "km", "mi", "ft", "kg", "lb", "l", "gal"]
_SIZES = {
    "length": {"m": 1, "km": 1000, "mi": 1609.344, "ft": 0.3048},
    "mass": {"kg": 1, "lb": 0.45359237},
    "volume": {"l": 1, "gal": 3.785411784},
}


def convert_units(amount: float, source: Unit, target: Unit) -> str:
    """Convert a length, mass or volume to another unit."""
    for sizes in _SIZES.values():
        if source in sizes and target in sizes:
            return f"{amount * sizes[source] / sizes[target]:.10g} {target}"
    raise ValueError(f"{source} and {target} measure different things")
