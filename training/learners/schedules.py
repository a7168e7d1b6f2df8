"""Settings that change over a run, such as a learning rate of `lin_3e-4`."""

from __future__ import annotations

import math
from collections.abc import Callable

#: An `invsqrt_` learning rate has halved after three times this many steps.
INVSQRT_STEPS = 30_000
#: Over this last share of a run it also falls in a straight line, down to the lowest share.
COOLDOWN, LOWEST_SHARE = 0.3, 0.05


def of(setting: float | str, timesteps: int) -> Callable[[float], float]:
    """Gives the setting's value from the share of the run that is left, as SB3 asks for it."""
    kind, _, number = str(setting).partition("_")
    start = float(number or setting)

    def value(left: float) -> float:
        if kind == "invsqrt":
            cooled = min(max(left / COOLDOWN, LOWEST_SHARE), 1.0)
            return cooled * start / math.sqrt(1 + (1 - left) * timesteps / INVSQRT_STEPS)
        return max(start - (1 - left) * start, 0.0) if kind == "lin" else start

    return value
