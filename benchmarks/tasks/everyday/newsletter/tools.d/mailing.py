"""An invented mailing service."""

_LISTS = {"weekly": 5240, "offers": 3115, "partners": 186}
_CAMPAIGNS = [
    {"id": 71, "subject": "Spring seeds", "list": "weekly", "status": "sent"},
    {"id": 72, "subject": "Half-price pots", "list": "offers", "status": "sent"},
    {"id": 73, "subject": "Pruning roses", "list": "weekly", "status": "draft"},
]
_STATS = {
    71: {"opens": 2090, "clicks": 317, "bounces": 44},
    72: {"opens": 1460, "clicks": 528, "bounces": 19},
}
_SUBSCRIBERS = {
    "nils@example.org": {"name": "Nils Ekman", "lists": ["weekly", "partners"], "joined": 2023},
    "thea@example.org": {"name": "Thea Lund", "lists": ["weekly", "offers"], "joined": 2025},
}


def list_sizes() -> dict:
    """Subscribers per list."""
    return _LISTS


def campaigns() -> list:
    """All campaigns."""
    return _CAMPAIGNS


def campaign_stats(campaign_id: int) -> dict:
    """Opens, clicks, bounces."""
    return _STATS[campaign_id]


def subscriber(email: str) -> dict:
    """Look up a subscriber."""
    return _SUBSCRIBERS[email.lower()]


def unsubscribe(email: str, list_name: str) -> str:
    """Remove from a list."""
    return f"Removed {email} from {list_name}."
