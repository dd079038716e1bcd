"""An invented helpdesk."""

_TICKETS = {
    4101: {"title": "VPN drops hourly", "status": "open", "assignee": "mirela", "hours": 6},
    4102: {"title": "Printer jams", "status": "closed", "assignee": "otto", "hours": 2},
    4107: {"title": "Laptop will not boot", "status": "open", "assignee": "otto", "hours": 11},
    4110: {"title": "Reset badge", "status": "waiting", "assignee": "priya", "hours": 1},
}
_STAFF = {"mirela": ("Lisbon", 2281), "otto": ("Graz", 2754), "priya": ("Leeds", 2903)}


def get_ticket(id: int) -> dict:
    """One ticket."""
    return _TICKETS[id]


def list_tickets(status: str | None = None) -> list:
    """Tickets: open, closed or waiting."""
    return [{"id": n, **t} for n, t in _TICKETS.items() if status in (None, t["status"])]


def staff(login: str) -> dict:
    """Directory entry."""
    office, extension = _STAFF[login.lower()]
    return {"office": office, "extension": extension}


def reassign(id: int, to: str) -> str:
    """Hand a ticket over."""
    return f"Ticket {id} is now with {to}."
