"""An invented animal shelter."""

_HEALTH = {
    "biscuit": {"vaccinated": True, "medication": "none", "vet": "Dr Amari"},
    "ranger": {"vaccinated": True, "medication": "meloxicam", "vet": "Dr Lindqvist"},
    "pickle": {"vaccinated": False, "medication": "none", "vet": "Dr Amari"},
    "duchess": {"vaccinated": True, "medication": "thiamazole", "vet": "Dr Castellano"},
    "juniper": {"vaccinated": False, "medication": "none", "vet": "Dr Lindqvist"},
}
_ROTA = {"sat": ["Wren", "Mateo"], "sun": ["Halima", "Joss"]}


def health_record(animal: str) -> dict:
    """Medical file, by name."""
    return _HEALTH[animal.lower()]


def rota(weekday: str) -> list[str]:
    """Volunteers on duty."""
    return _ROTA.get(weekday.lower()[:3], ["Gwen"])


def reserve(animal: str, person: str) -> str:
    """Hold an animal for an adopter."""
    return f"{animal} is reserved for {person}."
