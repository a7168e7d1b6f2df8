"""Serves a Python game, or any Gymnasium environment, to gdrl."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Any

from gdrl.engine_plugin.python.session import EnvSettings, ServedEnv, run

__all__ = ["serve"]


def serve(env: Any, *, tick_rate: int | None = None) -> None:
    """Plays `env` for a trainer until that is done, and then closes it.

    Args:
        env: Has Gymnasium's `observation_space`, `action_space`, `reset` and `step`.
            docs/plugins.md lists what else it may have.
        tick_rate: Its steps in a second of game time. None takes its `render_fps`, or else 60.
    """
    rate = tick_rate or getattr(env, "metadata", {}).get("render_fps") or 60

    def make_env(settings: EnvSettings) -> ServedEnv:
        repeat = settings.action_repeat or 1
        return ServedEnv(env, max(1, round(rate)), repeat, calls=repeat)

    name = getattr(getattr(env, "spec", None), "id", None) or Path(sys.argv[0]).stem
    run(name, "Python", make_env)
