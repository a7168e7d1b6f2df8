"""A game as a Stable-Baselines3 environment."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from gdrl.bridge.options import EDITOR_PORT, PoolOptions
from gdrl.bridge.pool import Pool
from gdrl.bridge.spec import Autoreset
from gdrl.wrappers._hybrid import HybridPolicy
from gdrl.wrappers._slots import EnvPath, Slots
from gdrl.wrappers._vec_env import SlotsVecEnv

__all__ = ["GameVecEnv", "HybridPolicy"]


class GameVecEnv(SlotsVecEnv):
    """Every agent of every instance is a sub-environment. Observations are dicts by key.

    Actions are one array, with the keys side by side in declared order. If they mix continuous
    and discrete keys, train with `HybridPolicy`.

    Takes the arguments of `gdrl.wrappers.gym.GameEnv`, and:
        instances: How many copies of the game run in parallel.
    """

    def __init__(
        self,
        env_path: EnvPath = None,
        *,
        instances: int = 1,
        seed: int | None = None,
        action_repeat: int | None = None,
        params: Mapping[str, Any] | None = None,
        watch: bool = False,
        timeout: float = 60.0,
        port: int = EDITOR_PORT,
    ) -> None:
        options = PoolOptions(
            instances, seed, action_repeat, params or {}, Autoreset.SAME_STEP, watch, timeout, port
        )
        super().__init__(Slots(Pool(env_path, options)))
