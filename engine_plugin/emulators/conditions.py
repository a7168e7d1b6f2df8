"""Parses a profile's conditions, such as `health <= 0 and lives == 0`, without using eval()."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import PlainValidator

Values = Mapping[str, float]

_COMPARISONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<=": operator.le,
    ">=": operator.ge,
    "<": operator.lt,
    ">": operator.gt,
}
_VERBS = {"rises": operator.gt, "falls": operator.lt, "changes": operator.ne}
NAME = r"[^\W\d]\w*"
_NUMBER = r"0[xX][0-9a-fA-F]+|-?\d+(?:\.\d+)?"
_CLAUSE = re.compile(
    rf"({NAME})(?:\s+({'|'.join(_VERBS)})|\s*({'|'.join(_COMPARISONS)})\s*(?:({_NUMBER})|({NAME})))"
)
_FORM = "should be like `lives == 0`, `score rises` or `x > y and mode != 2`"


@dataclass(frozen=True)
class _Clause:
    """Compares a value with `other`: a number, another value's name, or if None its own past."""

    name: str
    compare: Callable[[float, float], bool]
    other: float | str | None

    def holds(self, now: Values, before: Values) -> bool:
        if self.other is None:
            return self.compare(now[self.name], before[self.name])
        other = now[self.other] if isinstance(self.other, str) else self.other
        return self.compare(now[self.name], other)


@dataclass(frozen=True)
class Condition:
    """Holds a parsed condition, which is true if all clauses of one alternative are."""

    text: str
    _any_of: tuple[tuple[_Clause, ...], ...]

    @classmethod
    def parse(cls, text: Any) -> Condition:
        if not isinstance(text, str):
            raise ValueError(_FORM)
        any_of = (re.split(r"\s+and\s+", all_of) for all_of in re.split(r"\s+or\s+", text.strip()))
        return cls(text, tuple(tuple(map(_clause, all_of)) for all_of in any_of))

    @property
    def names(self) -> list[str]:
        sides = ((clause.name, clause.other) for all_of in self._any_of for clause in all_of)
        return [side for pair in sides for side in pair if isinstance(side, str)]

    def holds(self, now: Values, before: Values) -> bool:
        return any(all(clause.holds(now, before) for clause in all_of) for all_of in self._any_of)


def _clause(text: str) -> _Clause:
    if not (found := _CLAUSE.fullmatch(text)):
        raise ValueError(_FORM)
    name, verb, sign, number, other = found.groups()
    if verb:
        return _Clause(name, _VERBS[verb], None)
    if number:
        other = int(number, 16) if "x" in number.lower() else float(number)
    return _Clause(name, _COMPARISONS[sign], other)


def _name_or_condition(text: Any) -> str | Condition:
    return text if isinstance(text, str) and re.fullmatch(NAME, text) else Condition.parse(text)


When = Annotated[Condition, PlainValidator(Condition.parse)]
NameOrWhen = Annotated[str | Condition, PlainValidator(_name_or_condition)]
