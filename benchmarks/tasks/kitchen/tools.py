"""An invented pantry: results with units, and arithmetic by two-number tools."""

CALORIES = {"egg": 78, "banana": 105, "bagel": 245, "apple": 52}
MAINS = {"omelette": "egg", "smoothie": "banana", "crumble": "apple"}


def calories(food: str) -> str:
    """Calories in one piece of a food."""
    return f"{CALORIES[food.lower()]} kcal" if food.lower() in CALORIES else "unknown food"


def main_ingredient(dish: str) -> str:
    """The main ingredient of a dish."""
    return MAINS.get(dish.lower(), "unknown dish")


def add_numbers(first: float, second: float) -> float:
    """Return the sum of two numbers."""
    return first + second


def multiply_numbers(first: float, second: float) -> float:
    """Return the product of two numbers."""
    return first * second
