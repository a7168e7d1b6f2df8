"""How a policy with no distribution of its own draws its actions in training."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Exploration:
    """A policy's file has these fields as metadata."""

    #: The share of steps whose action is random.
    rate: float = 0.0
    #: A random action is held for n steps with a chance that falls as 1/n², up to this many.
    longest_hold: int = 1
    #: If not 0, a random continuous value is one of that many, evenly over its bounds.
    bins: int = 0
    #: The spread of the noise on continuous actions, as a share of half their range.
    noise: float = 0.0

    @classmethod
    def parse(cls, entry: dict[str, Any]) -> Exploration:
        own = cls(
            float(entry["rate"]), int(entry["longest_hold"]), int(entry["bins"]), entry["noise"]
        )
        if not (0 <= own.rate <= 1 and 1 <= own.longest_hold <= 1000 and own.noise >= 0):
            raise ValueError("the exploration is out of range")
        return own
