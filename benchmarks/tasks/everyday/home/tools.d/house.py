"""An invented smart home."""

from typing import Literal

_ROOMS = {"kitchen": (21.5, 48), "bedroom": (18.0, 55), "cellar": (11.5, 78), "study": (23.0, 41)}


def sensor(room: str) -> dict:
    """Current readings."""
    celsius, humidity = _ROOMS[room.lower()]
    return {"celsius": celsius, "humidity_percent": humidity}


def rooms() -> list[str]:
    """All rooms."""
    return list(_ROOMS)


def set_light(room: str, state: Literal["on", "off"], brightness: int = 100) -> str:
    """Switch a light."""
    return f"{room} light {state}" + (f" at {brightness}%" if state == "on" else "")


def set_thermostat(room: str, celsius: float) -> str:
    """Set the target temperature."""
    return f"{room} target is {celsius}"


def energy_today() -> dict:
    """kWh by appliance."""
    return {"heat pump": 9.4, "oven": 2.1, "dryer": 3.3, "fridge": 0.8}
