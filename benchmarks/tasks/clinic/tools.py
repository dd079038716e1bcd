"""An invented animal clinic: records."""

PETS = {
    "Biscuit": {"species": "dog", "weight_kg": 18, "vet": "Okafor"},
    "Mochi": {"species": "cat", "weight_kg": 4, "vet": "Lindqvist"},
    "Bramble": {"species": "goat", "weight_kg": 55, "vet": "Haddad"},
}
VETS = {"Okafor": (12, 85), "Lindqvist": (7, 110), "Haddad": (3, 64)}


def pet_record(name: str) -> dict:
    """A pet's species, weight_kg and vet."""
    return PETS[name.title()]


def vet_room(vet: str) -> int:
    """The number of the room that a vet works in."""
    return VETS[vet.title()][0]


def consultation_fee(vet: str) -> float:
    """What a vet charges for one visit."""
    return VETS[vet.title()][1]
