"""Fits a replay buffer into this machine's memory."""

from __future__ import annotations

import contextlib
from pathlib import Path

import psutil

from gdrl.bridge.errors import ConfigError

#: The shares of memory that a buffer takes by default, and that a user may ask for.
DEFAULT_SHARE, LARGEST_SHARE = 0.25, 0.8
LARGEST_DEFAULT = 4e9
#: Where Linux tells a container its limit, in either version of cgroups.
_LIMITS = "/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"


def total() -> int:
    """Not what is free now, so that the same command always trains the same."""
    sizes = [psutil.virtual_memory().total]
    for file in _LIMITS:
        with contextlib.suppress(OSError, ValueError):
            sizes.append(int(Path(file).read_text()))
    return int(min(sizes))


def default_replay_size(steps: int, observation_bytes: int) -> int:
    room = min(LARGEST_DEFAULT, DEFAULT_SHARE * total())
    return min(steps, _steps_in(room, observation_bytes))


def check_replay_size(name: str, steps: int, observation_bytes: int) -> None:
    if steps > _steps_in(LARGEST_SHARE * total(), observation_bytes):
        needed = 2 * steps * observation_bytes
        raise ConfigError(
            f"A replay buffer of {steps:,} steps needs {needed / 1e9:.1f} GB "
            f"for this game, and this machine has {total() / 1e9:.1f} GB.\n"
            f"Try --set hyperparameters.{name}={default_replay_size(steps, observation_bytes)}"
        )


def _steps_in(room: float, observation_bytes: int) -> int:
    # Each step is stored with the observation after it.
    return max(1, int(room / (2 * observation_bytes)))
