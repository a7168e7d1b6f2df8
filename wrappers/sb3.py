"""A game as a Stable-Baselines3 environment."""

from __future__ import annotations

import dataclasses
import time
from collections.abc import Sequence
from typing import Any, Self, Unpack

import gymnasium
import numpy as np
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn
from torch import nn

from gdrl.bridge.batch import Arrays
from gdrl.bridge.errors import ConfigError
from gdrl.bridge.spec import Autoreset
from gdrl.wrappers import _spaces
from gdrl.wrappers._hybrid import HybridPolicy
from gdrl.wrappers._options import EnvPath, GameOptions, open_pool, render_metadata
from gdrl.wrappers._slots import Slots

__all__ = ["GameVecEnv", "HybridPolicy"]


class GameVecEnv(VecEnv):
    """Every agent of every instance is a sub-environment. Observations are dicts by key.

    Actions are one array, with the keys side by side in declared order. If they mix continuous
    and discrete keys, train with `HybridPolicy`.

    As under SB3's `Monitor`, an episode's last info has its return and length in "episode".

    Takes the arguments of `gdrl.wrappers.gym.GameEnv`, and:
        instances: How many copies of the game run in parallel.
    """

    def __init__(
        self, env_path: EnvPath = None, *, instances: int = 1, **options: Unpack[GameOptions]
    ) -> None:
        self._slots = slots = Slots(open_pool(env_path, options, Autoreset.SAME_STEP, instances))
        self._game_spec = slots.pool.spec
        self._actions = _spaces.ActionLayout(slots.policy.actions)
        keys = slots.policy.observations
        self._names = _module_names([key.key for key in keys])
        named = [(self._names[key.key], _spaces.gym_space(key)) for key in keys]
        self.render_mode = options.get("render_mode")
        super().__init__(len(slots), gymnasium.spaces.Dict(named), self._actions.space)
        self.metadata = render_metadata(slots.pool)
        #: The return and the length of each row's running episode.
        self._totals = np.zeros((2, len(slots)))
        self._began = time.monotonic()

    def reset(self) -> Any:
        options = self._options[0]
        if any(other != options for other in self._options):
            raise ConfigError("Agents of one game share its options: give set_options() one dict.")
        step = self._slots.reset(self._seeds[0], options)
        self._reset_seeds()
        self._reset_options()
        self.reset_infos = step.infos
        self._totals[:] = 0
        return self._present(step.obs)

    def step_async(self, actions: np.ndarray) -> None:
        self._slots.send(self._actions.split(actions, self.num_envs))

    def step_wait(self) -> VecEnvStepReturn:
        step = self._slots.receive()
        self._totals[0] += step.rewards
        self._totals[1] += 1
        for row, (obs, info) in step.finals.items():
            self.reset_infos[row], step.infos[row] = step.infos[row], info
            info["terminal_observation"] = self._present(obs)
            info["TimeLimit.truncated"] = bool(step.truncated[row])
            self._end_episode(row, info)
        dones = step.terminated | step.truncated
        return self._present(step.obs), step.rewards.astype(np.float32), dones, step.infos

    def get_state(self) -> Any:
        return dataclasses.replace(self._slots.pool.get_state(), totals=self._totals.copy())

    def set_state(self, state: Any) -> Any:
        """Returns the observations, as `reset` does."""
        obs = self._present(self._slots.set_state(state).obs)
        self._totals[:] = 0 if state.totals is None else state.totals
        return obs

    def get_images(self) -> Sequence[np.ndarray | None]:
        """One for each instance, since its agents share a window."""
        return self._slots.pool.render() if self.render_mode else [None] * self.num_envs

    def action_masks(self) -> np.ndarray:
        """For MaskablePPO: a row for each agent, with every key's choices side by side."""
        return self._actions.join_masks(self._slots.masks, self.num_envs)

    def close(self) -> None:
        self._slots.pool.close()

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        if attr_name == "action_masks" and not self._slots.policy.masked:
            raise AttributeError("This game's agents have no get_action_mask().")
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise AttributeError(f"Cannot set {attr_name} in a game: use set_options() and reset().")

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        if method_name == "action_masks":
            return list(self.action_masks()[list(self._get_indices(indices))])
        raise AttributeError(f"A game's agents have no Python method {method_name}.")

    def env_is_wrapped(
        self,
        wrapper_class: type[gymnasium.Wrapper[Any, Any, Any, Any]],
        indices: VecEnvIndices = None,
    ) -> list[bool]:
        return [wrapper_class is Monitor for _ in self._get_indices(indices)]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _end_episode(self, row: int, info: dict[str, Any]) -> None:
        total, length = self._totals[:, row].tolist()
        self._totals[:, row] = 0
        if not info.get("lost"):
            seconds = round(time.monotonic() - self._began, 6)
            info.setdefault("episode", {"r": total, "l": int(length), "t": seconds})

    def _present(self, obs: Arrays) -> Any:
        """Gives one row or many the keys that SB3 knows them by."""
        return {self._names[key]: values for key, values in obs.items()}


def _module_names(keys: Sequence[str]) -> dict[str, str]:
    """Renames keys that SB3 could not make a torch module of: those with dots, "type" and more."""
    names: dict[str, str] = {}
    module = nn.ModuleDict()
    for key in keys:
        name, taken = key.replace(".", "_"), {*names.values(), *keys, ""} - ({key} - {""})
        while name in taken or hasattr(module, name):
            name += "_"
        names[key] = name
    return names
