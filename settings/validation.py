"""Validates settings, and says where each mistake was made and what was probably meant."""

from __future__ import annotations

import difflib
import itertools
import typing
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, ValidationError

from gdrl.bridge.errors import ConfigError

Keys = tuple[Any, ...]

#: An error names no more mistakes than this.
MOST_PROBLEMS = 8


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
        errors: dict[Keys, Any] = {}
        for error in failure.errors(include_url=False):
            errors.setdefault(_present_keys(values, error["loc"]), error)
        lines = [
            f"{place_of(under + keys, sources)}: {_problem(model, under, keys, error, homes or {})}"
            for keys, error in itertools.islice(errors.items(), MOST_PROBLEMS)
        ]
        if (more := len(errors) - len(lines)) > 0:
            lines.append(f"There are {more:,} more mistakes.")
        raise ConfigError("\n".join(lines)) from None


def _problem(
    model: type[BaseModel], under: Keys, keys: Keys, error: Any, homes: Mapping[str, str]
) -> str:
    name, given = shortened(".".join(map(str, under + keys)), 100), error["input"]
    if error["type"] == "extra_forbidden":
        return f"{name} is not a setting. {_suggestion(model, keys, homes)}"
    if error["type"] == "missing":
        return f"{name or 'it'} also needs {error['loc'][-1]}."
    if error["type"] in ("model_type", "dict_type"):
        return f"{name} should hold `key: value` lines, not {shortened(repr(given))}."
    rule = error["msg"].removeprefix("Value error, ").removeprefix("Input ").removeprefix("String ")
    if isinstance(given, dict) or (isinstance(given, list) and len(str(given)) > 40):
        return f"{name}: {rule}.".removeprefix(": ")
    return f"{name} is {shortened(repr(given))}, but {rule}."


def shortened(text: str, length: int = 60) -> str:
    return text if len(text) <= length else f"{text[: length - 3]}..."


def listed(names: Sequence[object], most: int = 20) -> str:
    """Joins the first few with commas, and counts the rest."""
    more = len(names) - most
    shown = ", ".join(shortened(str(name)) for name in names[:most])
    return f"{shown} and {more:,} more" if more > 0 else shown


def place_of(keys: Keys, sources: Sequence[Source]) -> str:
    return setter_of(keys, sources).place_of(keys)


def setter_of(keys: Keys, sources: Sequence[Source]) -> Source:
    """Returns the last source that sets these keys, whose value is the one that counts."""
    setters = (one for one in reversed(sources) if _present_keys(one.values, keys) == keys)
    return next(setters, sources[-1])


def count_mistakes(model: type[BaseModel], values: Any) -> int:
    try:
        model.model_validate(values)
    except ValidationError as failure:
        return failure.error_count()
    return 0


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
