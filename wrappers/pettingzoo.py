"""A game as a PettingZoo environment."""

from __future__ import annotations

from typing import Any, Self, Unpack

from gymnasium import Space
from pettingzoo import ParallelEnv

from gdrl.bridge.batch import Arrays
from gdrl.bridge.spec import Autoreset
from gdrl.wrappers._match import Match
from gdrl.wrappers._options import RENDER_MODES, EnvPath, GameOptions, open_pool, render_metadata
from gdrl.wrappers._slots import Info, require_steady

__all__ = ["GameParallelEnv"]


class GameParallelEnv(ParallelEnv[str, Arrays, Any]):
    """Agents of any policies, named POLICY_ID. One whose episode ends is out until the next reset.

    Takes the arguments of `gdrl.wrappers.gym.GameEnv`.
    """

    metadata = {"name": "gdrl", "render_modes": RENDER_MODES}  # noqa: RUF012

    def __init__(self, env_path: EnvPath = None, **options: Unpack[GameOptions]) -> None:
        self._match = Match(open_pool(env_path, options, Autoreset.NEXT_STEP, fixed_agents=False))
        self._game_spec = self._match.pool.spec
        self.render_mode = options.get("render_mode")
        self.metadata = self.metadata | render_metadata(self._match.pool)
        for policy in self._game_spec.policies:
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

    def get_state(self) -> Any:
        return self._match.get_state()

    def set_state(self, state: Any) -> tuple[dict[str, Arrays], dict[str, Info]]:
        turn = self._match.set_state(state)
        self._update_names()
        return turn.obs, turn.infos

    def render(self) -> Any:
        return self._match.pool.render()[0] if self.render_mode else None

    def close(self) -> None:
        self._match.pool.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _update_names(self) -> None:
        self.agents, self.possible_agents = list(self._match.live), list(self._match.known)
