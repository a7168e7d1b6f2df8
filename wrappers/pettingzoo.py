"""A game as a PettingZoo environment."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Self

from gymnasium import Space
from pettingzoo import ParallelEnv

from gdrl.bridge.batch import Arrays
from gdrl.bridge.options import EDITOR_PORT, PoolOptions
from gdrl.bridge.pool import Pool
from gdrl.bridge.spec import Autoreset
from gdrl.wrappers._match import Match
from gdrl.wrappers._slots import EnvPath, Info, require_steady

__all__ = ["GameParallelEnv"]


class GameParallelEnv(ParallelEnv[str, Arrays, Any]):
    """Agents of any policies, named POLICY_ID. One whose episode ends is out until the next reset.

    Takes the arguments of `gdrl.wrappers.gym.GameEnv`.
    """

    metadata = {"name": "gdrl", "render_modes": []}  # noqa: RUF012
    render_mode = None

    def __init__(
        self,
        env_path: EnvPath = None,
        *,
        seed: int | None = None,
        action_repeat: int | None = None,
        params: Mapping[str, Any] | None = None,
        watch: bool = False,
        timeout: float = 60.0,
        port: int = EDITOR_PORT,
    ) -> None:
        options = PoolOptions(
            1, seed, action_repeat, params or {}, Autoreset.NEXT_STEP, watch, timeout, port
        )
        self._match = Match(Pool(env_path, options))
        for policy in self._match.pool.spec.policies:
            require_steady(self._match.pool, policy)
        self._update_names()

    def observation_space(self, agent: str) -> Space[Any]:
        return self._match.observation_spaces[Match.policy_of(agent)]

    def action_space(self, agent: str) -> Space[Any]:
        return self._match.action_spaces[Match.policy_of(agent)]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Arrays], dict[str, Info]]:
        turn = self._match.reset(seed, options)
        self._update_names()
        return turn.obs, turn.infos

    def step(self, actions: dict[str, Any]) -> tuple[Any, Any, Any, Any, Any]:
        turn = self._match.step(actions)
        self._update_names()
        return turn.obs, turn.rewards, turn.terminated, turn.truncated, turn.infos

    def close(self) -> None:
        self._match.pool.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _update_names(self) -> None:
        self.agents, self.possible_agents = list(self._match.live), list(self._match.known)
