"""An invented gallery: three hops."""

PAINTINGS = {
    "Blue Orchard": ("Marit Soll", 1911, 32000),
    "Night Ferry": ("Davo Keene", 1964, 8500),
    "Salt Road": ("Yara Mendes", 1987, 14250),
}
BORN = {"Marit Soll": 1874, "Davo Keene": 1930, "Yara Mendes": 1958}


def get_painter(title: str) -> str:
    """Get the artist who made a painting."""
    return PAINTINGS[title.title()][0]


def year_painted(title: str) -> int:
    """Get the year in which a painting was finished."""
    return PAINTINGS[title.title()][1]


def insured_value(title: str) -> float:
    """Get what a painting is insured for, in euros."""
    return PAINTINGS[title.title()][2]


def birth_year(artist: str) -> int:
    """Get the year in which an artist was born."""
    return BORN[artist.title()]
