"""Checks a caller's actions, and converts them to the arrays that are sent to the game."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from gdrl.bridge.ahead import Ahead
from gdrl.bridge.errors import ConfigError
from gdrl.bridge.spec import PolicySpec, Space


class ActionPacker:
    """Packs one policy's actions. It clips continuous values, and refuses invalid ones."""

    def __init__(self, policy: PolicySpec) -> None:
        self._spaces = [(space, *_clip_bounds(space)) for space in policy.actions]

    def pack(self, actions: Mapping[str, Any], rows: int) -> list[np.ndarray]:
        packed = []
        for space, low, high in self._spaces:
            values = _checked_values(space, actions, rows)
            if space.choices:
                valid = (values >= 0) & (values < space.choices)
                if values.dtype.kind == "f":
                    valid &= values == np.floor(values)
                if np.count_nonzero(valid) != rows:
                    raise ConfigError(
                        f'Action "{space.key}" must be a whole number from 0 to '
                        f"{space.choices - 1}, not {values[np.argmin(valid)]}."
                    )
                packed.append(values.astype("<i4"))
            else:
                if np.count_nonzero(np.isnan(values)):
                    raise ConfigError(
                        f'Action "{space.key}" is NaN.\n'
                        "If a learner chose it, the learner has diverged: lower its learning_rate."
                    )
                packed.append(np.minimum(np.maximum(values, low), high).astype("<f4", copy=False))
        return packed

    def pack_ahead(self, ahead: Ahead) -> dict[str, Any]:
        (steps, agents), rows = ahead.given.shape, ahead.given.size
        actions = {key: own.reshape(rows, *own.shape[2:]) for key, own in ahead.actions.items()}
        plan = {"actions": self.pack(actions, rows), "given": ahead.given.astype(np.uint8)}
        policy = {} if ahead.policy is None else {"policy": ahead.policy}
        return {"steps": steps, "agents": agents, **plan, **policy}


def _clip_bounds(space: Space) -> tuple[np.ndarray, np.ndarray]:
    """Returns scalars where it can, since NumPy applies those faster than a row of bounds."""
    if len(space.low) == len(space.high) == 1:
        return np.array(space.low[0], np.float32), np.array(space.high[0], np.float32)
    return space.bounds()


def _checked_values(space: Space, actions: Mapping[str, Any], rows: int) -> np.ndarray:
    if space.key not in actions:
        raise ConfigError(f'The actions lack the key "{space.key}".')
    values = np.asarray(actions[space.key])
    shape = (rows, *space.shape)
    if values.dtype.kind not in "biuf":
        raise ConfigError(f'Action "{space.key}" must be numbers, not {actions[space.key]!r}.')
    if values.shape == shape:
        return values
    # Only axes of length 1 may differ: anything else could hand agents each other's values.
    if values.squeeze().shape != tuple(size for size in shape if size != 1):
        raise ConfigError(f'Action "{space.key}" needs the shape {shape}, not {values.shape}.')
    return values.reshape(shape)
