"""Plays an .onnx file of Godot RL Agents. It holds no spaces, so the game's give it its meaning."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from gdrl.bridge.batch import Arrays
from gdrl.bridge.spec import PolicySpec, Space
from gdrl.training.export.policy_file import Playable, choose, other_spaces

STATE, OUTPUT = "state_ins", "output"

#: How many of the outputs each action has. The total tells the layouts apart.
_LAYOUTS: tuple[Callable[[Space], int], ...] = (
    lambda space: space.choices or space.width,  # SB3: means or logits.
    lambda space: space.choices or 2 * space.width,  # RLlib: a spread after each key's means.
    lambda space: 1 if space.choices == 2 else space.choices or space.width,  # SB3, mixed.
)


def recognises(session: Any) -> bool:
    names = {end.name for end in (*session.get_inputs(), *session.get_outputs())}
    return {
        STATE,
        OUTPUT,
    } <= names and "gdrl_format" not in session.get_modelmeta().custom_metadata_map


class OldPolicy:
    action_repeat = None
    reaction_delay = 0
    bot: dict[str, Any] | None = None
    _layout: list[tuple[Space, int]]

    def __init__(self, session: Any, path: Path) -> None:
        self._session, self._path = session, path
        self._shapes = {
            end.name: end.shape[1:] for end in session.get_inputs() if end.name != STATE
        }

    def is_named_for(self, policy: PolicySpec) -> bool:
        """Goes by the file's name or its folder's, since RLlib exports each policy to a folder."""
        return bool(
            {policy.name, f"{policy.name}_onnx"} & {self._path.stem, self._path.parent.name}
        )

    def playing(self, policy: PolicySpec) -> Playable:
        sizes = {key: math.prod(shape) for key, shape in self._shapes.items()}
        offered = {space.key: space.width for space in policy.observations if not space.is_picture}
        for key, size in sizes.items():
            if offered.get(key) != size:
                raise other_spaces([f'it needs {size} values as the observation "{key}"'])
        width = self._run({key: np.zeros((1, size)) for key, size in sizes.items()}).shape[1]
        for share in _LAYOUTS:
            if sum(map(share, policy.actions)) == width:
                player = copy.copy(self)
                player._layout = [(space, share(space)) for space in policy.actions]
                return player
        raise other_spaces(
            [f"its {width} outputs do not fit {', '.join(map(str, policy.actions))}"]
        )

    def empty_memory(self, rows: int) -> np.ndarray:
        return np.zeros((rows, 0), np.float32)

    def decide(
        self, obs: Arrays, memory: np.ndarray, rng: np.random.Generator | None, masks: Arrays
    ) -> tuple[Arrays, np.ndarray]:
        """Chooses actions. Continuous ones are never drawn, as in that tool's own inference."""
        actions, rest = {}, self._run(obs)
        for space, share in self._layout:
            own, rest = rest[:, :share], rest[:, share:]
            if not space.choices:
                actions[space.key] = own[:, : space.width].clip(-1, 1)
            elif share == space.choices:
                actions[space.key] = choose(own, rng, masks.get(space.key))
            else:
                actions[space.key] = choose(own * [0, 1], None, masks.get(space.key))
        return actions, memory

    def _run(self, obs: Arrays) -> np.ndarray:
        feed = {
            key: obs[key].reshape(-1, *shape).astype(np.float32)
            for key, shape in self._shapes.items()
        }
        rows = len(next(iter(feed.values())))
        (output,) = self._session.run([OUTPUT], {**feed, STATE: np.zeros(rows, np.float32)})
        return np.reshape(output, (rows, -1))
