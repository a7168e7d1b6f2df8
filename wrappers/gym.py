"""A game as a Gymnasium environment."""

from __future__ import annotations

from typing import Any, Self, Unpack

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from gdrl.bridge.batch import Arrays, Batch, Reason, Rows
from gdrl.bridge.errors import ConfigError
from gdrl.bridge.spec import Autoreset
from gdrl.wrappers import _slots, _spaces
from gdrl.wrappers._options import RENDER_MODES, EnvPath, GameOptions, open_pool, render_metadata
from gdrl.wrappers._slots import Info, Slots

__all__ = ["GameEnv", "GameVectorEnv"]


class GameEnv(gymnasium.Env[Any, Any]):
    """One agent. In a scene of many it drives the first, and the others get no actions.

    Args:
        env_path: An exported build, a Godot project folder or one of its scenes, a Python game's
            script or an emulator's profile. None waits for Play in the editor.
        seed: The game's seed from its launch on. None draws one.
        scene: The scene to start in, such as "res://train.tscn". None is the main scene.
        args: What the game reads from `OS.get_cmdline_user_args()`.
        user_data: A folder whose files each episode finds in `user://`. It is only read. With
            None, `user://` is empty.
        action_repeat: Physics ticks in a step. None keeps the scene's value.
        params: What the game reads as `params`.
        watch: Shows the game's window, in real time.
        render_mode: With "rgb_array", `render()` returns the game's window. The game is then
            drawn at every tick, which is much slower.
        timeout: Seconds that the game may take to start, or to answer.
        max_restarts: How often in a row a crashed or frozen game is replaced. Its episodes are
            then truncated, with `info["lost"]`. With 0 it raises a `GameError` instead.
        host, port: Where to wait for Play. Launched games get loopback ports of their own.
        token: What a game must show there. Any host but loopback needs one.
    """

    metadata = {"render_modes": RENDER_MODES}  # noqa: RUF012

    def __init__(self, env_path: EnvPath = None, **options: Unpack[GameOptions]) -> None:
        # Under next-step autoreset, the episode after an ending begins only with `reset`.
        params = {"arenas": 1, **(options.get("params") or {})}
        self._pool = open_pool(env_path, options | {"params": params}, Autoreset.NEXT_STEP)
        self._game_spec = self._pool.spec
        self.render_mode, self.metadata = options.get("render_mode"), render_metadata(self._pool)
        self._policy = self._pool.spec.policies[0]
        _slots.require_steady(self._pool, self._policy)
        self._agent = self._pool.agents(0)[0]
        self._name = self._pool.member(self._agent).name
        self._running = False
        self.observation_space = _spaces.dict_space(self._policy.observations)
        self.action_space = _spaces.action_space(self._policy.actions)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Arrays, Info]:
        """`options` overlay the game's `params` until the next reset."""
        super().reset(seed=seed)
        decisions = self._pool.reset(seed, options)[0].decisions
        row = self._own_row(decisions)
        self._running = True
        return _slots.row_of(decisions.obs, row), _slots.infos_of(decisions)[row]

    def step(self, action: Any) -> tuple[Arrays, float, bool, bool, Info]:
        if not self._running:
            raise gymnasium.error.ResetNeeded("No episode is running: call reset() first.")
        self._pool.send_some({self._agent: _spaces.by_key(self._policy.actions, action)})
        return self._outcome(self._pool.receive()[0])

    def get_state(self) -> Any:
        """The game as it is now. The result can be pickled, and used any number of times."""
        return self._pool.get_state()

    def set_state(self, state: Any) -> tuple[Arrays, Info]:
        """Goes back to a state. Returns the observation and info that it had."""
        obs, *_, info = self._outcome(self._pool.set_state(state)[0])
        return obs, info

    def render(self) -> Any:
        return self._pool.render()[0] if self.render_mode else None

    def close(self) -> None:
        self._pool.close()

    def _outcome(self, batch: Batch) -> tuple[Arrays, float, bool, bool, Info]:
        self._running = True
        part: Rows = batch.decisions
        terminated = truncated = False
        if batch.endings and self._agent in batch.endings.ids:
            part, self._running = batch.endings, False
            terminated = int(batch.endings.reasons[self._own_row(part)]) == Reason.TERMINATED
            truncated = not terminated
        row = self._own_row(part)
        obs, info = _slots.row_of(part.obs, row), _slots.infos_of(part)[row]
        return obs, float(part.rewards[row]), terminated, truncated, info

    def _own_row(self, part: Rows) -> int:
        if self._agent not in (ids := part.ids.tolist()):
            raise _slots.agents_changed(self._name, "left")
        return int(ids.index(self._agent))


class GameVectorEnv(VectorEnv[Arrays, Any, np.ndarray]):
    """Every agent of every instance is a sub-environment.

    Takes the arguments of `GameEnv`, and:
        instances: How many copies of the game run in parallel.
        autoreset_mode: Gymnasium's `NEXT_STEP` or `SAME_STEP`.
    """

    def __init__(
        self,
        env_path: EnvPath = None,
        *,
        instances: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **options: Unpack[GameOptions],
    ) -> None:
        mode = _gymnasium_mode(autoreset_mode)
        self._slots = Slots(open_pool(env_path, options, Autoreset[mode.name], instances))
        self._game_spec = self._slots.pool.spec
        self.metadata = {"autoreset_mode": mode, **render_metadata(self._slots.pool)}
        self.render_mode = options.get("render_mode")
        self.num_envs = len(self._slots)
        self.single_observation_space = _spaces.dict_space(self._slots.policy.observations)
        self.single_action_space = _spaces.action_space(self._slots.policy.actions)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Arrays, Info]:
        """Resets every agent. Each draws its own randomness from the one `seed`."""
        if options and "reset_mask" in options:
            raise ConfigError("reset_mask is not supported: agents of one game reset together.")
        step = self._slots.reset(seed, options)
        super().reset(seed=seed)
        return step.obs, _columns(step.infos)

    def step(self, actions: Any) -> tuple[Arrays, np.ndarray, np.ndarray, np.ndarray, Info]:
        self._slots.send(_spaces.by_key(self._slots.policy.actions, actions))
        step = self._slots.receive()
        for row, (obs, info) in step.finals.items():
            step.infos[row].update(final_obs=obs, final_info=info)
        return step.obs, step.rewards, step.terminated, step.truncated, _columns(step.infos)

    def get_state(self) -> Any:
        return self._slots.pool.get_state()

    def set_state(self, state: Any) -> tuple[Arrays, Info]:
        step = self._slots.set_state(state)
        return step.obs, _columns(step.infos)

    def render(self) -> Any:
        return tuple(self._slots.render()) if self.render_mode else None

    def close_extras(self, **kwargs: Any) -> None:
        if hasattr(self, "_slots"):  # Gymnasium also closes an env whose __init__ failed.
            self._slots.pool.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _gymnasium_mode(given: AutoresetMode | str) -> AutoresetMode:
    for mode in (AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP):
        if given in (mode, mode.value, mode.name.lower()):
            return mode
    raise ConfigError(f'autoreset_mode must be "next_step" or "same_step", not {given!r}.')


def _columns(infos: list[Info]) -> Info:
    """Gymnasium's vector infos. Its own `_add_info` would cut a float that follows an int."""
    columns: Info = {}
    for key in dict.fromkeys(key for info in infos for key in info):
        present = np.array([key in info for info in infos])
        values = [info[key] for info in infos if key in info]
        if key != "final_obs" and all(isinstance(value, dict) for value in values):
            columns[key] = _columns([info.get(key, {}) for info in infos])
        elif all(isinstance(value, int | float | np.ndarray) for value in values):
            stacked = np.array(values)
            columns[key] = np.zeros((len(infos), *stacked.shape[1:]), stacked.dtype)
            columns[key][present] = values
        else:
            columns[key] = np.fromiter((info.get(key) for info in infos), object)
        columns[f"_{key}"] = present
    return columns
