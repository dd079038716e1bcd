"""The units and currencies that may stand beside a number, so that 7 kg is not 7 g."""

import re
from decimal import Decimal
from typing import NamedTuple

from react_cli.files.numbers import CURRENCY, Number


class Unit(NamedTuple):
    measures: str  # units convert only where this is the same
    size: Decimal = Decimal(1)


_SIZES = {
    "length": {
        "mm": "0.001",
        "cm": "0.01",
        "m metre meter": "1",
        "km kilometre kilometer": "1000",
        "inch inches": "0.0254",
        "ft foot feet": "0.3048",
        "mi mile": "1609.344",
    },
    "mass": {
        "mg": "0.001",
        "g gram": "1",
        "kg kilo kilogram": "1000",
        "tonne": "1e6",
        "oz ounce": "28.349523125",
        "lb": "453.59237",
    },
    "time": {
        "ms millisecond": "0.001",
        "s sec second": "1",
        "min minute": "60",
        "h hr hour": "3600",
        "d day": "86400",
        "week": "604800",
        "month": "2629800",
        "year": "31557600",
    },
    "data": {"byte": "1", "kb": "1e3", "mb": "1e6", "gb": "1e9", "tb": "1e12"},
    "speed": {"km/h kph": "1", "mph": "1.609344", "m/s": "3.6"},
    "volume": {"ml": "0.001", "l litre liter": "1"},
    "energy": {"wh": "1", "kwh": "1e3", "mwh": "1e6", "gwh": "1e9"},
    "celsius": {"°c celsius": "1"},
    "fahrenheit": {"°f fahrenheit": "1"},
    "$": {"$ usd cad aud nzd sgd hkd mxn brl dollar": "1", "cent": "0.01"},
    "€": {"€ eur euro": "1"},
    "£": {"£ gbp": "1"},
    "¥": {"¥ jpy cny yen": "1"},
    "₹": {"₹ inr rupee": "1"},
}
UNITS = {
    name + plural: Unit(measures, Decimal(size))
    for measures, sizes in _SIZES.items()
    for names, size in sizes.items()
    for name in names.split()
    for plural in ("", "s")[: 1 + (len(name) > 2 or name in ("lb", "hr"))]
}
PER_CENT = Unit("%")
_BEFORE = re.compile(rf"({CURRENCY}) ?[-−]?$")
_AFTER = re.compile(r"[-  \u00a0\u202f]?(°?[A-Za-z]++(?:/[hs]\b)?+(?!\w)|[$€£¥₹](?!\d))")


def unit_of(number: Number, text: str) -> Unit | None:
    if before := _BEFORE.search(text, max(0, number.start - 5), number.start):
        return UNITS.get(before[1].lower())
    after = _AFTER.match(text, number.end)
    # With no space, these are as likely 5 million and the 1990s.
    return UNITS.get(after[1].lower()) if after and after[0] not in ("m", "s") else None
