"""Sets of levels, as people write them: 0-199, or a list of numbers and such ranges."""

from __future__ import annotations

import itertools
import re
from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import AfterValidator, model_validator

from gdrl.bridge.random_params import MAX_INTEGER
from gdrl.settings.fields import Count, Section

MAX_LISTED = 100_000
_FORM = "should be a range such as 0-199, or a list of numbers and ranges"


def parse(given: Any) -> Sequence[int]:
    """The levels that a config or a flag names. Raises ValueError if it is no set of levels."""
    if isinstance(given, int):
        raise ValueError(f"could mean one level or that many. Write [{given}] or 0-{given - 1}")
    parts = given.split(",") if isinstance(given, str) else given
    if not isinstance(parts, list) or not parts:
        raise ValueError(_FORM)
    ranges = list(map(_range, parts))
    if len(ranges) == 1:
        return ranges[0]
    if sum(map(len, ranges)) > MAX_LISTED:
        raise ValueError(f"should be one range, or list at most {MAX_LISTED:,} levels")
    return list(dict.fromkeys(itertools.chain(*ranges)))


def as_draw(levels: Sequence[int]) -> dict[str, list[int]]:
    if isinstance(levels, range):
        return {"integers": [levels[0], levels[-1]]}
    return {"choice": list(levels)}


def _range(part: Any) -> range:
    found = re.fullmatch(
        r"\s*(\d+)\s*(?:(?:-|\u2013|\.\.)\s*(\d+)\s*)?", str(part).replace("_", "")
    )
    if not found or not int(found[1]) <= int(found[2] or found[1]) <= MAX_INTEGER:
        raise ValueError(f"{_FORM}, rising and up to {MAX_INTEGER}")
    return range(int(found[1]), int(found[2] or found[1]) + 1)


def _checked(given: Any) -> Any:
    return parse(given) and given


LevelSet = Annotated[Any, AfterValidator(_checked)]


class Levels(Section):
    train: LevelSet
    test: LevelSet = None
    #: Steps between evaluations, and how many levels of each set one plays.
    evaluate_steps: Count = 50_000
    evaluate_levels: Count = 100
    #: A best action can leave a young policy standing still for good.
    sample: bool = False

    @property
    def sets(self) -> dict[str, Sequence[int]]:
        given = {"train": self.train, "test": self.test}
        return {name: parse(own) for name, own in given.items() if own is not None}

    @model_validator(mode="after")
    def _apart(self) -> Levels:
        if len(sets := sorted(self.sets.values(), key=len)) == 2 and _overlap(*sets):
            raise ValueError("train and test should have no level in common")
        return self


def _overlap(few: Sequence[int], many: Sequence[int]) -> bool:
    if isinstance(few, range) and isinstance(many, range):
        return few[0] <= many[-1] and many[0] <= few[-1]
    return any(map((many if isinstance(many, range) else set(many)).__contains__, few))
