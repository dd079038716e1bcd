"""Weather from Open-Meteo.com (CC BY 4.0; free for non-commercial use)."""

import os
from typing import Any

from react_cli.errors import ToolError
from react_cli.tools.builtin._web import request_json
from react_cli.tools.tool import tool

_SKIES = {0: "clear", 1: "mostly clear", 2: "partly cloudy", 3: "overcast", 45: "fog", 48: "fog"}
_SKIES |= {56: "freezing drizzle", 57: "freezing drizzle", 66: "freezing rain", 67: "freezing rain"}
_SKIES |= {77: "snow grains", 85: "light snow showers", 86: "heavy snow showers"}
_SKIES |= {95: "thunderstorm", 97: "heavy thunderstorm"} | dict.fromkeys((96, 99), "hailstorm")
for _codes, _what in (
    ((51, 53, 55), "drizzle"),
    ((61, 63, 65), "rain"),
    ((71, 73, 75), "snow"),
    ((80, 81, 82), "rain showers"),
):
    _SKIES |= {
        c: f"{how} {_what}" for c, how in zip(_codes, ("light", "moderate", "heavy"), strict=True)
    }
_NOW = {"temperature_2m": "{}°C", "apparent_temperature": "feels like {}°C"}
_NOW |= {"relative_humidity_2m": "humidity {}%", "wind_speed_10m": "wind {} km/h"}
_DAILY = {"temperature_2m_min": "low {}°C", "temperature_2m_max": "high {}°C"}
_DAILY |= {"precipitation_probability_max": "{}% chance of rain"}
_COUNTRY_CODES = {"usa": "us", "uk": "gb", "uae": "ae"}


@tool(web=True)
def get_weather(city: str, days: int = 0) -> str:
    """Get a city's weather (temperature, rain, wind), and a forecast if days is given."""
    place = _find_place(city)
    query = {key: place.get(key, 0) for key in ("latitude", "longitude")}  # zeros are left out
    query |= {"timezone": "auto", "current": ",".join([*_NOW, "weather_code"])}
    if days > 0:  # today is the first of the service's days
        query |= {"daily": ",".join([*_DAILY, "weather_code"]), "forecast_days": min(days + 1, 16)}
    url = os.environ.get("REACT_WEATHER_URL", "https://api.open-meteo.com/v1/forecast")
    weather = request_json("Open-Meteo", url, params=query)
    name = ", ".join(dict.fromkeys(place[k] for k in ("name", "admin1", "country") if k in place))
    lines = [f"{name}: {_describe(weather.get('current', {}), _NOW)} (Open-Meteo.com)"]
    daily = weather.get("daily", {}) if days > 0 else {}
    for index, date in enumerate(daily.get("time", ())):
        lines.append(f"{date}: {_describe({k: v[index] for k, v in daily.items()}, _DAILY)}")
    return "\n".join(lines)


def _find_place(city: str) -> Any:
    name, *regions = (part.strip() for part in city.split(","))
    url = os.environ.get("REACT_GEOCODING_URL", "https://geocoding-api.open-meteo.com/v1/search")
    # The service filters by region only after cutting to `count`, so we ask for many and choose.
    found = request_json("Open-Meteo", url, params={"name": name, "count": 100}).get("results", [])
    for place in found:
        labels = [str(place.get(k, "")).casefold() for k in ("admin1", "country", "country_code")]
        if all(_COUNTRY_CODES.get(r.casefold(), r.casefold()) in labels for r in regions if r):
            return place
    others = "; ".join(f"{p['name']}, {p.get('admin1', '')}, {p.get('country')}" for p in found[:5])
    raise ToolError(
        f"No place called {city!r} was found." + (f" There are: {others}" * bool(found))
    )


def _describe(values: dict[str, Any], forms: dict[str, str]) -> str:
    parts = [form.format(values[key]) for key, form in forms.items() if values.get(key) is not None]
    sky = _SKIES.get(values.get("weather_code", -1))
    return ", ".join([sky, *parts] if sky else parts) or "no readings"
