"""Turns an action into what is held during each frame of its step, and back."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from gdrl.engine_plugin.emulators.machine import Pad
from gdrl.engine_plugin.emulators.profile import Hold, Profile

Action = Mapping[str, Any]

_ARROWS = {name: name for name in ("left", "right", "up", "down")}
_KEYS = _ARROWS | {"x": "a", "z": "b", "c": "c", "s": "x", "a": "y", "q": "l", "w": "r"}
_KEYS |= {"return": "start", "tab": "select", "space": "z"}
_KEYS |= {str(number): f"button {number}" for number in range(1, 10)}


class Controls:
    """Defines a profile's action space, and maps its actions to buttons and axes."""

    def __init__(self, profile: Profile, frame_skip: int) -> None:
        self._frame_skip, self._axes = frame_skip, profile.axes
        #: Each choice is a pad for the whole step, or a macro's frames.
        self._groups = {
            key: [_choice(parts) for parts in group.values()]
            for key, group in profile.actions.items()
        }
        choices: Any = [(key, spaces.Discrete(len(group))) for key, group in self._groups.items()]
        axes = [(key, spaces.Box(-1, 1, (1,))) for key in self._axes]
        self.space = spaces.Dict([*choices, *axes])
        self.width = sum(map(len, self._groups.values())) + len(self._axes)

    def frames(self, action: Action) -> list[Pad]:
        """Returns each frame's input. A macro releases other buttons, and may lengthen a step."""
        axes = {axis: float(action[key][0]) for key, axis in self._axes.items()}
        held, macros = dict(axes), []
        for key, group in self._groups.items():
            if isinstance(choice := group[action[key]], list):
                macros.append(choice)
            else:
                held |= choice
        frames: list[Pad] = [
            axes | {name: 1 for pad in pads for name in pad}
            for pads in itertools.zip_longest(*macros, fillvalue=())
        ]
        return frames + [held] * (self._frame_skip - len(frames))

    def encode(self, action: Action) -> np.ndarray:
        """Encodes an action as an observation: each choice one-hot, then the axes."""
        values, at = np.zeros(self.width, np.float32), 0
        for key, group in self._groups.items():
            values[at + action[key]] = 1
            at += len(group)
        values[at:] = [action[key][0] for key in self._axes]
        return values

    def nearest(self, wanted: Sequence[Pad]) -> Action:
        action: dict[str, Any] = {key: [wanted[0].get(axis, 0)] for key, axis in self._axes.items()}

        def similarity(choice: Pad | list[Pad]) -> int:
            if isinstance(choice, list):
                return 1000 if choice == list(wanted[: len(choice)]) else -2
            return len(choice) if choice.keys() <= wanted[0].keys() else -1

        for key, group in self._groups.items():
            action[key] = int(np.argmax(list(map(similarity, group))))
        return action

    def from_keyboard(self, keys: set[str]) -> Action:
        """Returns the action for the keys that are held. Arrow keys also tilt the axes."""
        pad: dict[str, float] = {_KEYS[key]: 1 for key in keys & _KEYS.keys()}
        for axis in self._axes.values():
            more, less = ("up", "down") if axis.endswith("y") else ("right", "left")
            pad[axis] = (more in keys) - (less in keys)
        return self.nearest([pad])


def _choice(parts: Sequence[Hold]) -> Pad | list[Pad]:
    if parts[0].frames is None:
        return dict.fromkeys(parts[0].hold, 1)
    return [dict.fromkeys(part.hold, 1) for part in parts for _ in range(part.frames or 0)]
