"""A game as a Stable-Baselines3 environment."""

from __future__ import annotations

from typing import Unpack

from gdrl.bridge.spec import Autoreset
from gdrl.wrappers._hybrid import HybridPolicy
from gdrl.wrappers._options import EnvPath, GameOptions, open_pool
from gdrl.wrappers._slots import Slots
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
        self, env_path: EnvPath = None, *, instances: int = 1, **options: Unpack[GameOptions]
    ) -> None:
        super().__init__(Slots(open_pool(env_path, options, Autoreset.SAME_STEP, instances)))
