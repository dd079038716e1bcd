"""An invented warehouse."""

_ITEMS = {
    "BLT-8": {"name": "M8 bolt", "on_hand": 1450, "bin": "A4", "supplier": "Ferrox"},
    "HNG-2": {"name": "Brass hinge", "on_hand": 36, "bin": "C1", "supplier": "Lumo"},
    "GLU-5": {"name": "Wood glue", "on_hand": 8, "bin": "F9", "supplier": "Adhera"},
}
_SUPPLIERS = {"ferrox": (4, "Essen"), "lumo": (12, "Turku"), "adhera": (7, "Lyon")}


def lookup(text: str) -> list:
    """Find items by name or SKU."""
    return [{"sku": s, **i} for s, i in _ITEMS.items() if text.lower() in (s + i["name"]).lower()]


def low_stock(threshold: int = 50) -> list:
    """Items under the threshold."""
    return [i["name"] for i in _ITEMS.values() if i["on_hand"] < threshold]


def supplier(name: str) -> dict:
    """Supplier record."""
    days, city = _SUPPLIERS[name.lower()]
    return {"lead_time_days": days, "city": city}


def move(sku: str, from_bin: str, to_bin: str) -> str:
    """Relocate stock."""
    return f"{sku} moved from {from_bin} to {to_bin}."
