"""Invented customers."""

_CUSTOMERS = [
    {"id": "C-17", "name": "Fjord Marine", "owner": "Lena", "country": "Norway"},
    {"id": "C-22", "name": "Pampa Foods", "owner": "Diego", "country": "Argentina"},
    {"id": "C-31", "name": "Kiso Timber", "owner": "Lena", "country": "Japan"},
]
_INVOICES = {
    "C-17": [{"no": 901, "eur": 1200, "paid": True}, {"no": 944, "eur": 860, "paid": False}],
    "C-22": [{"no": 915, "eur": 4300, "paid": False}],
    "C-31": [{"no": 902, "eur": 275, "paid": True}, {"no": 950, "eur": 640, "paid": True}],
}


def find_customers(name: str = "", owner: str = "") -> list:
    """Search customers."""
    return [
        c
        for c in _CUSTOMERS
        if name.lower() in c["name"].lower() and owner.lower() in c["owner"].lower()
    ]


def invoices(customer_id: str) -> list:
    """A customer's invoices, by id such as C-10."""
    return _INVOICES[customer_id]


def add_note(customer_id: str, text: str) -> str:
    """Log a note."""
    return f"Noted on {customer_id}: {text}"
