"""An invented training log."""

from typing import Literal

_RUNS = [
    {"date": "2026-05-02", "km": 5.2, "minutes": 29, "shoes": "Swift"},
    {"date": "2026-05-06", "km": 12.0, "minutes": 71, "shoes": "Trailer"},
    {"date": "2026-05-09", "km": 8.3, "minutes": 46, "shoes": "Swift"},
]


def recent_runs() -> list:
    """Latest runs."""
    return _RUNS


def personal_best(lift: Literal["squat", "bench", "deadlift"]) -> str:
    """Heaviest lift."""
    return {"squat": "105 kg", "bench": "72.5 kg", "deadlift": "140 kg"}[lift]


def shoe_mileage(model: str) -> int:
    """Total km on a pair."""
    return {"swift": 612, "trailer": 238}[model.lower()]


def log_weight(kg: float) -> str:
    """Record body weight."""
    return f"Logged {kg} kg."


def bmi(kg: float, height_m: float) -> float:
    """Body mass index."""
    return round(kg / height_m**2, 1)
