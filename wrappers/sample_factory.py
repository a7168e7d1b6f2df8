"""A game as an environment of Sample Factory, with all its agents at once.

Sample Factory pins an older Gymnasium and NumPy, so this must work with those too.
"""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from typing import Any, Unpack

import gymnasium
import numpy as np
from gymnasium import spaces

from gdrl.bridge.batch import Arrays
from gdrl.bridge.errors import ConfigError
from gdrl.bridge.options import EDITOR_PORT, instance_seed
from gdrl.bridge.spec import Autoreset, Space
from gdrl.wrappers import _spaces
from gdrl.wrappers._options import EnvPath, GameOptions, open_pool
from gdrl.wrappers._slots import Slots, row_of

__all__ = ["register_game"]


def register_game(name: str, env_path: EnvPath, **options: Unpack[GameOptions]) -> None:
    """Registers the game for Sample Factory's `--env NAME`.

    Each of its environments is an instance of the game, with its own port and seed. This takes
    the arguments of `gdrl.wrappers.gym.GameEnv`.
    """
    from sample_factory.envs.env_utils import register_env

    register_env(name, functools.partial(_make, env_path, dict(options)))


def _make(
    env_path: EnvPath,
    options: Mapping[str, Any],
    _name: str,
    config: Any = None,
    place: Any = None,
    render_mode: str | None = None,
) -> _GameEnv:
    number = place.env_id if place else 0
    seed = options.get("seed") or getattr(config, "seed", None) or 0
    own = {**options, "seed": instance_seed(seed, number)}
    if env_path is None:  # A launched game gets a free port by itself.
        own["port"] = (options.get("port") or EDITOR_PORT) + number
    if render_mode:
        own |= {"watch": True} if render_mode == "human" else {"render_mode": render_mode}
    return _GameEnv(Slots(open_pool(env_path, own, Autoreset.SAME_STEP)), config)


class _GameEnv(gymnasium.Env[Any, Any]):
    """Its observations have all numbers under "obs", and each picture with its channels first."""

    is_multiagent = True

    def __init__(self, slots: Slots, config: Any) -> None:
        self._slots, self.num_agents = slots, len(slots)
        if slots.policy.masked:
            self.close()
            raise ConfigError("Sample Factory cannot honour this game's masks.\nUse gdrl train.")
        self._is_batched = getattr(config, "batched_sampling", False)
        self._layout = _spaces.ActionLayout(slots.policy.actions, unit=True)
        keys = [_action_space(key) for key in slots.policy.actions]
        self.action_space = spaces.Tuple(keys) if keys[1:] else keys[0]
        blank = {key.key: np.zeros((1, *key.shape), key.dtype) for key in slots.policy.observations}
        rows = row_of(self._present(blank), 0)
        self.observation_space = spaces.Dict({key: _box_like(own) for key, own in rows.items()})

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        step = self._slots.reset(seed, options)
        return self._by_agent(step.obs), step.infos

    def step(self, action: Any) -> Any:
        self._slots.send(self._layout.split(self._flat(action), self.num_agents))
        step = self._slots.receive()
        for row, (_, info) in step.finals.items():
            step.infos[row] = {**info, "episode_extra_stats": info.get("stats", {})}
        ends = step.terminated, step.truncated
        return self._by_agent(step.obs), step.rewards.astype(np.float32), *ends, step.infos

    def render(self) -> Any:
        return self._slots.pool.render()[0] if self._slots.pool.options.renders else None

    def close(self) -> None:
        self._slots.pool.close()

    def _flat(self, action: Any) -> np.ndarray:
        """Its two samplers give a tuple's parts by agent or by key."""
        if not isinstance(self.action_space, spaces.Tuple) or isinstance(action, np.ndarray):
            return np.asarray(action, np.float32).reshape(self.num_agents, -1)
        if self._is_batched:
            return np.hstack([np.reshape(part, (self.num_agents, -1)) for part in action])
        return np.array([np.hstack(parts) for parts in action])

    def _by_agent(self, obs: Arrays) -> Sequence[Arrays]:
        presented = self._present(obs)
        return [row_of(presented, row) for row in range(self.num_agents)]

    def _present(self, obs: Arrays) -> Arrays:
        numbers = []
        presented: Arrays = {}
        for key in self._slots.policy.observations:
            values = obs[key.key]
            if key.is_picture:
                layers = np.moveaxis(values, -1, -3).reshape(len(values), -1, *key.shape[-3:-1])
                presented[f"picture_{len(presented)}"] = layers
            elif key.choices:
                numbers.append(values[:, None] == np.arange(key.choices))
            else:
                numbers.append(values.reshape(len(values), -1))
        return presented | ({"obs": np.hstack(numbers).astype(np.float32)} if numbers else {})


def _action_space(key: Space) -> spaces.Space[Any]:
    return spaces.Discrete(key.choices) if key.choices else spaces.Box(-1, 1, (key.width,))


def _box_like(values: np.ndarray) -> spaces.Box:
    low, high = (0, 255) if values.dtype == np.uint8 else (-np.inf, np.inf)
    return spaces.Box(low, high, values.shape, values.dtype.type)
