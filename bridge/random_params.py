"""Checks and samples random params such as {"uniform": [5, 15]}, which vary by episode."""

from __future__ import annotations

import math
import random
from collections.abc import Iterator, Mapping
from typing import Any

from gdrl.bridge.errors import ConfigError

MAX_INTEGER = 2**31 - 1

_USAGE = {
    "uniform": "two numbers, the lower first",
    "integers": f"two whole numbers within {MAX_INTEGER:,} of 0, the lower first",
    "choice": "a list of one or more values",
}


def check(params: Mapping[str, Any]) -> None:
    for name, kind, values in _distributions(params):
        if not (isinstance(values, list | tuple) and _is_valid(kind, values)):
            raise ConfigError(f"The param {name} needs {_USAGE[kind]}, not {values!r}.")


def resolve(params: Mapping[str, Any], seed_key: str) -> dict[str, Any]:
    """Samples the random params. Each has its own generator, so adding one changes no other."""
    drawn = dict(params)
    for name, kind, values in _distributions(params):
        rng = random.Random(f"{seed_key}/{name}")
        if kind == "choice":
            drawn[name] = rng.choice(values)
        else:
            drawn[name] = rng.uniform(*values) if kind == "uniform" else rng.randint(*values)
    return drawn


def _distributions(params: Mapping[str, Any]) -> Iterator[tuple[str, str, Any]]:
    for name, rule in params.items():
        if isinstance(rule, Mapping) and len(rule) == 1 and (kind := next(iter(rule))) in _USAGE:
            yield name, kind, rule[kind]


def _is_valid(kind: str, values: list[Any] | tuple[Any, ...]) -> bool:
    if kind == "choice":
        return len(values) > 0
    types, most = (int, MAX_INTEGER) if kind == "integers" else (int | float, math.inf)
    numbers = all(isinstance(value, types) and abs(value) < most + 1 for value in values)
    return len(values) == 2 and numbers and values[0] <= values[1]
