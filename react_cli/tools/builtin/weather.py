"""Weather from Open-Meteo.com (CC BY 4.0; free for non-commercial use)."""

import os
from typing import Any

from react_cli.errors import ToolError
from react_cli.files.words import stems
from react_cli.messages import with_notes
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
_MOST_DAYS = 15
_COUNTRY_NAMES = {"US": ["USA", "United States of America"], "GB": ["UK"], "AE": ["UAE"]}
_STATES = {  # the service knows them only by their full names
    "US": "Alabama=AL,Alaska=AK,Arizona=AZ,Arkansas=AR,California=CA,Colorado=CO,Connecticut=CT,"
    "Delaware=DE,District of Columbia=DC,Washington DC=DC,Florida=FL,Georgia=GA,Hawaii=HI,Idaho=ID,"
    "Illinois=IL,Indiana=IN,Iowa=IA,Kansas=KS,Kentucky=KY,Louisiana=LA,Maine=ME,Maryland=MD,"
    "Massachusetts=MA,Michigan=MI,Minnesota=MN,Mississippi=MS,Missouri=MO,Montana=MT,Nebraska=NE,"
    "Nevada=NV,New Hampshire=NH,New Jersey=NJ,New Mexico=NM,New York=NY,North Carolina=NC,"
    "North Dakota=ND,Ohio=OH,Oklahoma=OK,Oregon=OR,Pennsylvania=PA,Rhode Island=RI,"
    "South Carolina=SC,South Dakota=SD,Tennessee=TN,Texas=TX,Utah=UT,Vermont=VT,Virginia=VA,"
    "Washington=WA,West Virginia=WV,Wisconsin=WI,Wyoming=WY",
    "CA": "Alberta=AB,British Columbia=BC,Manitoba=MB,New Brunswick=NB,Nova Scotia=NS,Nunavut=NU,"
    "Newfoundland and Labrador=NL,Northwest Territories=NT,Ontario=ON,Prince Edward Island=PE,"
    "Quebec=QC,Saskatchewan=SK,Yukon=YT",
    "AU": "Australian Capital Territory=ACT,New South Wales=NSW,Northern Territory=NT,"
    "Queensland=QLD,South Australia=SA,Tasmania=TAS,Victoria=VIC,Western Australia=WA",
}


@tool(hint="The weather outdoors in a city.", web=True)
def get_weather(city: str, days: int = 0) -> str:
    """Weather now, or a forecast."""
    place, notes = _find_place(city)
    if days > _MOST_DAYS:
        days = _MOST_DAYS
        notes.append(f"The forecast reaches only {days} days ahead.")
    query = {key: place.get(key, 0) for key in ("latitude", "longitude")}  # zeros are left out
    query |= {"timezone": "auto", "current": ",".join([*_NOW, "weather_code"])}
    if days > 0:  # today is the first of the service's days
        query |= {"daily": ",".join([*_DAILY, "weather_code"]), "forecast_days": days + 1}
    url = os.environ.get("REACT_WEATHER_URL", "https://api.open-meteo.com/v1/forecast")
    weather = request_json("Open-Meteo", url, params=query)
    lines = [f"{_full_name(place)}: {_describe(weather.get('current', {}), _NOW)} (Open-Meteo.com)"]
    daily = weather.get("daily", {}) if days > 0 else {}
    for index, date in enumerate(daily.get("time", ())):
        lines.append(f"{date}: {_describe({k: v[index] for k, v in daily.items()}, _DAILY)}")
    return with_notes("\n".join(lines), notes)


def _find_place(city: str) -> tuple[Any, list[str]]:
    """The likeliest place, and a note if its region could be read another way."""
    name, *regions = (part.strip() for part in city.split(","))
    url = os.environ.get("REACT_GEOCODING_URL", "https://geocoding-api.open-meteo.com/v1/search")
    # The service filters by region only after cutting to `count`, so we ask for many and choose.
    found = request_json("Open-Meteo", url, params={"name": name, "count": 100}).get("results", [])
    asked = {_folded(region) for region in regions if region}
    fitting = [place for place in found if asked <= _labels(place)]
    if not fitting:
        others = f"There are: {'; '.join(map(_full_name, found[:5]))}"
        advice = others if found else "Write it as: City, Region."
        raise ToolError(f"No place called {city!r} was found. {advice}")
    # CA is California or Canada. People mostly mean a state, unless its town is far the smaller.
    best = max(fitting, key=lambda p: p.get("population", 1) * (10 if _state(p) in asked else 1))
    rival = next((p for p in fitting if (_state(p) in asked) != (_state(best) in asked)), None)
    if not rival:
        return fitting[0], []
    return best, [f"{city} was taken as {_full_name(best)}, not {_full_name(rival)}."]


def _labels(place: Any) -> set[str]:
    """All that people write after its name."""
    names = [str(place.get(key, "")) for key in ("admin1", "admin2", "country", "country_code")]
    names += _COUNTRY_NAMES.get(place.get("country_code"), ())
    return {*map(_folded, names), _state(place)}


def _state(place: Any) -> str:
    codes = dict(pair.split("=") for pair in _STATES.get(place.get("country_code"), "=").split(","))
    state = _folded(place.get("admin1", ""))
    return next((_folded(code) for name, code in codes.items() if _folded(name) == state), "")


def _folded(name: str) -> str:
    return " ".join(stems(name.replace(".", "").lower()))


def _full_name(place: Any) -> str:
    return ", ".join(dict.fromkeys(place[k] for k in ("name", "admin1", "country") if k in place))


def _describe(values: dict[str, Any], forms: dict[str, str]) -> str:
    parts = [form.format(values[key]) for key, form in forms.items() if values.get(key) is not None]
    sky = _SKIES.get(values.get("weather_code", -1))
    return ", ".join([sky, *parts] if sky else parts) or "no readings"
