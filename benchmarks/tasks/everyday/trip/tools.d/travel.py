"""Invented flights and rates."""

_FLIGHTS = [
    {"flight": "NX204", "from": "Oslo", "to": "Rome", "leaves": "07:15", "eur": 189},
    {"flight": "NX318", "from": "Oslo", "to": "Rome", "leaves": "18:40", "eur": 124},
    {"flight": "NX205", "from": "Rome", "to": "Oslo", "leaves": "11:50", "eur": 163},
]
_PER_EURO = {"EUR": 1, "NOK": 11.5, "USD": 1.1, "GBP": 0.85}


def flights(origin: str, destination: str) -> list:
    """Flights between two cities."""
    return [f for f in _FLIGHTS if (f["from"], f["to"]) == (origin.title(), destination.title())]


def flight_status(flight: str) -> dict:
    """Gate and delay."""
    gate, late = {"NX204": ("B7", 0), "NX318": ("C12", 35), "NX205": ("A3", 10)}[flight.upper()]
    return {"gate": gate, "delay_minutes": late}


def convert(amount: float, source: str, target: str) -> float:
    """Currency conversion (ISO codes)."""
    return round(amount / _PER_EURO[source.upper()] * _PER_EURO[target.upper()], 2)
