"""Invented films: results in sentences."""

DIRECTORS = {
    "night ferry": "Olga Brandt",
    "paper suns": "Teo Marchetti",
    "the ninth well": "Amara Diallo",
}
MINUTES = {"night ferry": 128, "paper suns": 96, "the ninth well": 171}
AWARDS = {"olga brandt": 7, "teo marchetti": 12, "amara diallo": 3}


def film_director(title: str) -> str:
    """Find out who directed a film."""
    name = DIRECTORS.get(title.lower())
    return f"{title} was directed by {name}." if name else "Film not found."


def running_time(title: str) -> str:
    """Find out a film's length in minutes."""
    minutes = MINUTES.get(title.lower())
    return f"It runs for {minutes} minutes." if minutes else "Film not found."


def awards_won(person: str) -> str:
    """Find out how many awards a person has won."""
    count = AWARDS.get(person.lower())
    return f"{person} has won {count} awards." if count else "Person not found."
