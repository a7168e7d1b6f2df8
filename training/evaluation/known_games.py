"""Keeps a run or a recording from someone else from choosing the program that gdrl starts.

What such a file says of its game counts only if the user has given the same on this machine.
"""

from __future__ import annotations

import contextlib
import hashlib
import json
import re
from collections.abc import Sequence
from pathlib import Path

from gdrl.bridge.errors import ConfigError
from gdrl.bridge.process.godot import cache_folder
from gdrl.bridge.shell import command
from gdrl.bridge.text import one_line
from gdrl.settings.validation import Source
from gdrl.training.config.schema import Config
from gdrl.training.config.sources import overlaid_values

_FLAGS = {
    "path": "--env-path",
    "scene": "--scene",
    "args": "--game-arg",
    "user_data": "--user-data",
    "ray_address": "--ray-address",
}
_LEAVES_THE_GAME = re.compile(r"\.\.|^(?!(res|uid)://)(.*:|[/\\])")


def require(config: Config, named: Sequence[Source], origin: Path, trains: bool = False) -> None:
    """Refuses a launch that only the file at `origin` asks for. `named` are the user's settings."""
    given = overlaid_values(named)
    given |= given.get("env") or {}
    unknown = [
        word
        for key, values in _launch(config, trains).items()
        if not given.get(key) and not _marker(key, values).exists()
        for value in values
        for word in (_FLAGS[key], value)
    ]
    if unknown:
        raise ConfigError(
            f"{origin} asks for a game, or a way to start it, that you have not named on this "
            "machine. A game is a program, so gdrl has not started it.\n"
            f"If you trust it, add this once: {one_line(command(*unknown))}"
        )
    remember(config, trains)


def remember(config: Config, trains: bool = False) -> None:
    """Notes a launch that the user has asked for."""
    with contextlib.suppress(OSError):  # A container may have no cache to write to.
        for key, values in _launch(config, trains).items():
            (marker := _marker(key, values)).parent.mkdir(parents=True, exist_ok=True)
            marker.touch()


def _launch(config: Config, trains: bool) -> dict[str, list[str]]:
    """The settings that decide which code runs, and which files it is given."""
    env = config.env
    single = {
        "path": env.path,
        "scene": env.scene if _LEAVES_THE_GAME.search(env.scene or "") else None,
        "user_data": env.user_data,
        "ray_address": config.ray_address if trains else None,
    }
    launch = {key: [value] for key, value in single.items() if value}
    return launch | ({"args": env.args} if env.args else {})


def _marker(key: str, values: Sequence[str]) -> Path:
    name = hashlib.sha256(json.dumps([key, *values]).encode()).hexdigest()
    return cache_folder() / "known-games" / name
