"""Validates settings, and says where each mistake was made and what was probably meant."""

from __future__ import annotations

import difflib
import typing
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, ValidationError

from gdrl.bridge.errors import ConfigError

Keys = tuple[Any, ...]


@dataclass(frozen=True)
class Source:
    """Holds the settings from one file or flag, and can name the place of each in an error."""

    values: Mapping[str, Any]
    place_of: Callable[[Keys], str]
    #: Set for another tool's config. It collects unknown settings, which are then no mistake.
    dropped: list[str] | None = None


_Model = typing.TypeVar("_Model", bound=BaseModel)


def validated(
    model: type[_Model],
    values: Any,
    under: Keys,
    sources: Sequence[Source],
    homes: Mapping[str, str] | None = None,
) -> _Model:
    """Validates `values`, or raises ConfigError. `homes` maps misplaced keys to their place."""
    try:
        return model.model_validate(values)
    except ValidationError as failure:
        problems: dict[Keys, str] = {}
        for error in failure.errors():
            keys = under + _present_keys(values, error["loc"])
            name = ".".join(map(str, keys))
            if error["type"] == "extra_forbidden":
                meant = _suggestion(model, keys[len(under) :], homes or {})
                problem = f"{name} is not a setting. {meant}"
            elif error["type"] == "missing":
                problem = f"{name or 'it'} also needs {error['loc'][-1]}."
            elif error["type"] in ("model_type", "dict_type"):
                problem = f"{name} should hold `key: value` lines, not {error['input']!r}."
            else:
                rule = error["msg"].removeprefix("Value error, ").removeprefix("Input ")
                rule, given = rule.removeprefix("String "), error["input"]
                long_list = isinstance(given, list) and len(str(given)) > 40
                too_long = long_list or isinstance(given, dict)
                problem = f"{name}: {rule}." if too_long else f"{name} is {given!r}, but {rule}."
            problem = problem.removeprefix(": ")
            problems.setdefault(keys, f"{place_of(keys, sources)}: {problem}")
        raise ConfigError("\n".join(problems.values())) from None


def place_of(keys: Keys, sources: Sequence[Source]) -> str:
    return setter_of(keys, sources).place_of(keys)


def setter_of(keys: Keys, sources: Sequence[Source]) -> Source:
    """Returns the last source that sets these keys, whose value is the one that counts."""
    setters = (one for one in reversed(sources) if _present_keys(one.values, keys) == keys)
    return next(setters, sources[-1])


def unknown_keys(model: type[BaseModel], values: Any) -> list[Keys]:
    try:
        model.model_validate(values)
    except ValidationError as failure:
        unknown = (error for error in failure.errors() if error["type"] == "extra_forbidden")
        return [_present_keys(values, error["loc"]) for error in unknown]
    return []


def _present_keys(values: Any, keys: Keys) -> Keys:
    """Returns the keys that exist in `values`, without pydantic's names for union branches."""
    found = []
    for key in keys:
        in_list = isinstance(values, list) and key in range(len(values))
        in_map = isinstance(values, Mapping) and key in values
        if in_map or (in_list and isinstance(values[key], dict)):
            values = values[key]
            found.append(key)
    return tuple(found)


def suggestion(given: object, valid: Iterable[str], homes: Mapping[str, str] | None = None) -> str:
    own = {name: name for name in valid}
    known = {**(homes or {}), **own}
    if close := difflib.get_close_matches(str(given).lower(), known, n=1, cutoff=0.7):
        return f"Did you mean {known[close[0]]}?"
    return f"Choose from: {', '.join(own)}." if own else "There is none."


def _suggestion(model: type[BaseModel], keys: Keys, homes: Mapping[str, str]) -> str:
    for key in keys[:-1]:
        if key in model.model_fields:
            model = next(_models_in(model.model_fields[key].annotation), model)
    valid = [name for name in model.model_fields if name not in ("format", "versions")]
    return suggestion(keys[-1], valid, homes if len(keys) == 1 else None)


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for part in typing.get_args(annotation):
        yield from _models_in(part)
