"""Runs Procgen's CoinRun through EnvPool, which takes no seed at a reset and saves no states.

So each episode has a pool of its own with one level, and a state is a level and its moves.
"""

from __future__ import annotations

import random
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from PIL import Image

from gdrl.bridge.errors import ConfigError, LaunchError
from gdrl.engine_plugin.emulators.machine import Machine, Pad, ProfileFile, import_emulator

MAX_LEVEL = 2**31 - 2
_MOVES = [[], ["left"], ["right"], ["up"], ["down"], ["left", "up"], ["right", "up"]]
_DEFAULTS = {
    "frame_skip": 1,
    "actions": {"move": {"+".join(held) or "none": held for held in _MOVES}},
    "observations": {"screen": {"width": 64, "height": 64}},
    "rewards": {"value": "reward"},
    "end": "over == 1",
    "truncate": "time_up == 1",
    "stats": {"solved": "solved"},
}


class CoinRun(Machine):
    """Presents CoinRun as a machine with four buttons and no memory to read."""

    frame_rate, buttons, defaults = 15, ("left", "right", "up", "down"), _DEFAULTS

    def __init__(self, file: ProfileFile, addresses: Sequence[int]) -> None:
        profile = file.profile
        for key in ("rom", "memory", "start"):
            if key in profile.model_fields_set:
                raise file.mistake(f"coinrun has no `{key}`. It has levels.", key)
        self._envpool = import_emulator("envpool", "coinrun")
        self._task = f"Coinrun{profile.difficulty.title()}-v0"
        try:
            self._start_level(0)
        except ImportError:
            raise LaunchError("CoinRun needs Qt 5.\nRun: sudo apt-get install libqt5gui5") from None

    def begin(self, start: bytes, params: Mapping[str, Any], rng: random.Random) -> None:
        level = params.get("level", rng.randint(0, MAX_LEVEL))
        if type(level) is not int or not 0 <= level <= MAX_LEVEL:
            raise ConfigError(f"level must be a whole number from 0 to {MAX_LEVEL}, not {level!r}.")
        self._start_level(level)

    def run(self, frames: Sequence[Pad]) -> None:
        across = (("right" in pad) - ("left" in pad) for pad in frames)
        upward = (("up" in pad) - ("down" in pad) for pad in frames)
        self._play([3 * x + y + 4 for x, y in zip(across, upward, strict=True)])

    def peek(self) -> bytes:
        return b""

    def values(self) -> dict[str, float]:
        return dict(self._values)

    def screen(self) -> Image.Image:
        return Image.fromarray(self._pixels[0])

    def save(self) -> bytes:
        return int(self._values["level"]).to_bytes(4) + self._moves

    def load(self, state: bytes) -> None:
        self._start_level(int.from_bytes(state[:4]))
        self._play(state[4:])

    def close(self) -> None:
        self._pool.close()

    def _start_level(self, level: int) -> None:
        self._pool = self._envpool.make_gymnasium(
            self._task, num_envs=1, num_levels=1, start_level=level, channel_first=False
        )
        self._pixels, self._moves = self._pool.reset()[0], bytearray()
        self._values: dict[str, float] = dict.fromkeys(("reward", "solved", "over", "time_up"), 0)
        self._values["level"] = level

    def _play(self, moves: Sequence[int]) -> None:
        values = self._values
        values["reward"] = 0
        for move in moves:
            if values["over"] or values["time_up"]:
                return
            self._pixels, reward, over, time_up, _ = self._pool.step(np.array([move], np.int32))
            self._moves.append(move)
            values["reward"] += reward.item()
            values |= {"over": int(over[0]), "time_up": int(time_up[0])}
            values["solved"] = int(values["reward"] > 0)
