"""An invented library: bare values, with names of several words."""

AUTHORS = {
    "the salt road": "Imara Voss",
    "winter engines": "Pell Okonkwo",
    "glass orchard": "Dara Lindqvist",
}
PAGES = {"the salt road": 412, "winter engines": 288, "glass orchard": 536}
BORN = {"imara voss": 1961, "pell okonkwo": 1978, "dara lindqvist": 1943}


def book_author(title: str) -> str:
    """Get the author of a book."""
    return AUTHORS[title.lower()]


def page_count(title: str) -> int:
    """Get the number of pages in a book."""
    return PAGES[title.lower()]


def birth_year(person: str) -> int:
    """Get the year in which a person was born."""
    return BORN[person.lower()]
