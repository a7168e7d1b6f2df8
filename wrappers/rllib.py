"""A game as an RLlib environment, for RLlib scripts of your own."""

from __future__ import annotations

import functools
import uuid
from typing import Any, TypeVar

from gymnasium import Space, spaces
from ray.rllib.algorithms.algorithm_config import AlgorithmConfig
from ray.rllib.connectors.env_to_module import FlattenObservations
from ray.rllib.env.multi_agent_env import MultiAgentEnv
from ray.tune.registry import register_env

from gdrl.bridge.spec import Autoreset
from gdrl.wrappers._match import Match, Turn
from gdrl.wrappers._options import EnvPath, open_pool
from gdrl.wrappers.gym import GameVectorEnv

__all__ = ["GameMultiAgentEnv", "use_game"]

_Config = TypeVar("_Config", bound=AlgorithmConfig)


def use_game(config: _Config, env_path: EnvPath, **arguments: Any) -> _Config:
    """Points a config at a game of one policy. Each env runner gets a game and all its agents.

    Takes the arguments of `gdrl.wrappers.gym.GameVectorEnv`, except `autoreset_mode`: RLlib is
    right only under next-step autoreset. The game is started once here, to count its agents.
    """
    with GameVectorEnv(env_path, autoreset_mode="next_step", **arguments) as probe:
        agents = probe.num_envs
    name = f"gdrl-{uuid.uuid4().hex}"
    register_env(name, functools.partial(_vector_env, env_path, arguments))
    config.environment(name)
    config.env_runners(
        num_envs_per_env_runner=agents,
        gym_env_vectorize_mode="vector_entry_point",
        env_to_module_connector=_flattening,
    )
    return config


def _vector_env(env_path: EnvPath, arguments: dict[str, Any], _context: Any) -> GameVectorEnv:
    return GameVectorEnv(env_path, **arguments)


def _flattening(_env: Any, _spaces: Any = None, _device: Any = None) -> FlattenObservations:
    return FlattenObservations()


def _flat_box(space: Space[Any]) -> spaces.Box:
    flat: Any = spaces.flatten_space(space)
    return spaces.Box(flat.low.astype("float32"), flat.high.astype("float32"))


class GameMultiAgentEnv(MultiAgentEnv):
    """Agents of any policies, which may come, go and take turns. They are named POLICY_ID.

    An agent whose episode ends is out, and the game is reset once all are. Observations are flat.
    `config` has `env_path`, and any arguments of `gdrl.wrappers.gym.GameEnv`.
    """

    def __init__(self, config: dict[str, Any]) -> None:
        super().__init__()
        options = dict(config)
        path = options.pop("env_path", None)
        self._match = Match(open_pool(path, options, Autoreset.NEXT_STEP, fixed_agents=False))
        self._flat = {name: _flat_box(own) for name, own in self._match.observation_spaces.items()}
        self._update_names()

    @staticmethod
    def policy_mapping_fn(agent_id: str, *_: Any, **__: Any) -> str:
        """Gives an agent's `policy_name`."""
        return Match.policy_of(agent_id)

    def get_observation_space(self, agent_id: Any) -> Space[Any]:
        return self._flat[Match.policy_of(agent_id)]

    def get_action_space(self, agent_id: Any) -> Space[Any]:
        return self._match.action_spaces[Match.policy_of(agent_id)]

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, Any]:
        turn = self._until_observed(self._match.reset(seed, options))
        return turn.obs, turn.infos

    def step(self, action_dict: dict[Any, Any]) -> tuple[Any, Any, Any, Any, Any]:
        turn = self._until_observed(self._match.step(action_dict))
        over, cut_short = not self._match.live, any(turn.truncated.values())
        turn.terminated["__all__"] = over and not cut_short
        turn.truncated["__all__"] = over and cut_short
        return turn.obs, turn.rewards, turn.terminated, turn.truncated, turn.infos

    def close(self) -> None:
        self._match.pool.close()

    def _until_observed(self, turn: Turn) -> Turn:
        while not turn.obs:
            turn = self._match.step({})
        for name, obs in turn.obs.items():
            flat: Any = spaces.flatten(self._match.observation_spaces[Match.policy_of(name)], obs)
            turn.obs[name] = flat.astype("float32")
        self._update_names(turn)
        return turn

    def _update_names(self, turn: Turn | None = None) -> None:
        self.possible_agents = list(self._match.known)
        self.agents = list(
            dict.fromkeys([*self._match.live, *(turn.obs if turn else self.possible_agents)])
        )
        self.observation_spaces = {
            name: self.get_observation_space(name) for name in self.possible_agents
        }
        self.action_spaces = {name: self.get_action_space(name) for name in self.possible_agents}
