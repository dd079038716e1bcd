"""An invented school office."""


def guardian(student: str) -> dict:
    """Parent's contact."""
    name = {"dara": "Colm Walsh", "bruno": "Rita Alves", "aiko": "Ken Mori"}[student.lower()]
    return {"name": name, "email": name.split()[0].lower() + "@example.org"}


def timetable(group: str, day: str) -> list[str]:
    """Lessons in order."""
    week = {"7A": ["Maths", "Art", "French"], "7B": ["Biology", "History", "Music"]}
    return week[group.upper()][:: 1 if day.lower().startswith("mon") else -1]
