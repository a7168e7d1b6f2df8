"""Builds the agent's observations from an emulator's screen and memory."""

from __future__ import annotations

import numpy as np
from gymnasium import spaces
from PIL.Image import Resampling

from gdrl.bridge.batch import Arrays
from gdrl.bridge.errors import ConfigError
from gdrl.engine_plugin.emulators.conditions import Values
from gdrl.engine_plugin.emulators.machine import Machine
from gdrl.engine_plugin.emulators.profile import Observations, Screen


class ObservationBuilder:
    """Defines a profile's observation space, and fills it at each step."""

    def __init__(self, settings: Observations, machine: Machine, action_width: int) -> None:
        self._settings, self._machine = settings, machine
        self._frames = (settings.frame_stack,) if settings.frame_stack > 1 else ()
        self.space = spaces.Dict()
        if screen := settings.screen:
            shape = (*self._frames, screen.height, screen.width, 1 if screen.grey else 3)
            self.space["screen"] = spaces.Box(0, 255, shape, np.uint8)
        if settings.memory:
            memory_shape = (*self._frames, len(settings.memory))
            self.space["memory"] = spaces.Box(-np.inf, np.inf, memory_shape)
        if settings.last_action:
            self.space["last_action"] = spaces.Box(-1, 1, (*self._frames, action_width))

    def observe(self, values: Values, action: np.ndarray, before: Arrays | None) -> Arrays:
        """Returns the next observation. With nothing `before`, it fills every stacked frame."""
        settings, now = self._settings, {}
        if settings.screen:
            now["screen"] = self._picture(settings.screen)
        if settings.memory:
            scaled = [values[name] / size for name, size in settings.memory.items()]
            now["memory"] = np.array(scaled, np.float32)
        if settings.last_action:
            now["last_action"] = action
        if not self._frames:
            return now
        if before is None:
            return {key: np.stack([own] * settings.frame_stack) for key, own in now.items()}
        return {key: np.concatenate([before[key][1:], own[None]]) for key, own in now.items()}

    def _picture(self, screen: Screen) -> np.ndarray:
        picture, (left, top, right, bottom) = self._machine.screen(), screen.crop
        box = left, top, picture.width - right, picture.height - bottom
        if box[0] >= box[2] or box[1] >= box[3]:
            raise ConfigError(
                f"observations.screen.crop leaves nothing of {picture.width}x{picture.height} "
                "pixels.\nIt says how many to cut from the left, top, right and bottom."
            )
        picture = picture.convert("L") if screen.grey else picture
        size, whole = (screen.width, screen.height), (0, 0, *picture.size)
        if (box, size) != (whole, picture.size):
            picture = picture.resize(size, Resampling.BOX, box)
        return np.asarray(picture).reshape(screen.height, screen.width, -1)
