"""An invented shop: results in sentences, and arithmetic by two-number tools."""

PRICES = {"kettle": 34.5, "desk lamp": 22, "notebook": 3.25, "backpack": 58, "umbrella": 14}
STOCK = {"kettle": 17, "desk lamp": 42, "notebook": 380, "backpack": 9, "umbrella": 65}


def price_of(item: str) -> str:
    """Look up the unit price of an item."""
    if item.lower() not in PRICES:
        return f"No such item: {item}"
    return f"One {item} costs ${PRICES[item.lower()]}."


def stock_level(item: str) -> str:
    """How many units of an item are in the warehouse."""
    if item.lower() not in STOCK:
        return f"No such item: {item}"
    return f"{STOCK[item.lower()]} units in stock"


def multiply(a: float, b: float) -> float:
    """Multiply two numbers."""
    return a * b


def add(a: float, b: float) -> float:
    """Add two numbers."""
    return a + b
