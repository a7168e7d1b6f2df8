"""Defines the pydantic types of the values in configs and profiles."""

from __future__ import annotations

import contextlib
import math
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PlainValidator, model_validator


class Section(BaseModel):
    """Is the base of every section of a settings file. It refuses unknown keys."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _empty_is_default(cls, given: Any) -> Any:
        """Gives the default to a key with no value, such as a heading with no lines under it."""
        if not isinstance(given, dict):
            return {} if given is None else given
        known = cls.model_fields
        return {key: value for key, value in given.items() if value is not None or key not in known}


def _number(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("should be a number")
    if isinstance(value, str) and not value.isdecimal():
        with contextlib.suppress(ValueError):
            return float(value)
    return value


def _schedule(value: Any, kinds: tuple[str, ...] = ("lin_",)) -> float | str:
    falling = isinstance(value, str) and value.startswith(kinds)
    with contextlib.suppress(TypeError, ValueError):
        if 0 < (start := float(_number(value.partition("_")[2] if falling else value))) < math.inf:
            return value if falling else start
    raise ValueError("should be a number above 0, or lin_3e-4 for one that falls to 0")


def _lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


Whole = Annotated[int, BeforeValidator(_number)]
Count = Annotated[Whole, Field(ge=1)]
Real = Annotated[float, BeforeValidator(_number)]
Positive = Annotated[Real, Field(gt=0)]
NonNegative = Annotated[Real, Field(ge=0)]
Fraction = Annotated[Real, Field(ge=0, le=1)]
Schedule = Annotated[float | str, PlainValidator(_schedule)]
LearningRate = Annotated[
    float | str, PlainValidator(lambda value: _schedule(value, ("lin_", "invsqrt_")))
]
AnyCase = BeforeValidator(_lower)
