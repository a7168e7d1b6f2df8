"""The arguments that every environment takes."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

from gdrl.bridge.errors import ConfigError
from gdrl.bridge.options import PoolOptions
from gdrl.bridge.pool import Pool
from gdrl.bridge.spec import Autoreset

EnvPath = str | os.PathLike[str] | None
RENDER_MODES = ["rgb_array"]


class GameOptions(TypedDict, total=False):
    """`GameEnv` describes each. None stands for the default."""

    seed: int | None
    scene: str | None
    args: Sequence[str] | None
    user_data: str | os.PathLike[str] | None
    action_repeat: int | None
    params: Mapping[str, Any] | None
    watch: bool
    render_mode: str | None
    timeout: float
    max_restarts: int
    host: str
    port: int
    token: str | None


def render_metadata(pool: Pool) -> dict[str, Any]:
    """What Gymnasium's video recorders read. A frame stands for one step."""
    spec = pool.spec
    return {"render_modes": RENDER_MODES, "render_fps": spec.tick_rate / (spec.action_repeat or 1)}


def open_pool(
    env_path: EnvPath,
    options: Mapping[str, Any],
    autoreset: Autoreset,
    instances: int = 1,
    *,
    fixed_agents: bool = True,
) -> Pool:
    known = GameOptions.__annotations__
    for name in options.keys() - known:
        raise TypeError(f"{name} is not an argument. Choose from: {', '.join(known)}.")
    given = {name: value for name, value in options.items() if value is not None}
    if isinstance(given.get("scene"), os.PathLike):
        given["scene"] = os.fspath(given["scene"])
    if (mode := given.pop("render_mode", None)) not in (None, *RENDER_MODES):
        raise ConfigError(
            f'render_mode must be "rgb_array" or None, not {mode!r}.\nFor a window, use watch=True.'
        )
    given["renders"] = mode is not None
    fixed: dict[str, Any] = {"autoreset": autoreset, "journal": True, "fixed_agents": fixed_agents}
    return Pool(env_path, PoolOptions(instances, **fixed, **given))
