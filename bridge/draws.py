"""Params such as {"uniform": [5, 15]}, which the game draws anew for each episode."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

from gdrl.bridge.errors import ConfigError

MAX_INTEGER = 2**31 - 1

_NEEDS = {
    "uniform": "two numbers, the lower first",
    "integers": f"two whole numbers within {MAX_INTEGER:,} of 0, the lower first",
    "choice": "a list of one or more values",
}


def check(params: Mapping[str, Any]) -> None:
    for name, rule in params.items():
        if isinstance(rule, Mapping) and len(rule) == 1 and (kind := next(iter(rule))) in _NEEDS:
            values = rule[kind]
            if not (isinstance(values, list | tuple) and _is_sound(kind, values)):
                raise ConfigError(f"The param {name} needs {_NEEDS[kind]}, not {values!r}.")


def _is_sound(kind: str, values: list[Any] | tuple[Any, ...]) -> bool:
    if kind == "choice":
        return len(values) > 0
    types, most = (int, MAX_INTEGER) if kind == "integers" else (int | float, math.inf)
    numbers = all(isinstance(value, types) and abs(value) < most + 1 for value in values)
    return len(values) == 2 and numbers and values[0] <= values[1]
