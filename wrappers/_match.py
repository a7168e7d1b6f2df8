"""One instance as multi-agent libraries see it: named agents, each with one episode in a match."""

from __future__ import annotations

import copy
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from gdrl.bridge.batch import Arrays, Batch, Reason, Rows
from gdrl.bridge.errors import ConfigError, GameError
from gdrl.bridge.pool import Pool
from gdrl.wrappers import _slots, _spaces
from gdrl.wrappers._slots import Info


@dataclass
class Turn:
    """What one step gave, by the agent's name."""

    obs: dict[str, Arrays] = field(default_factory=dict)
    rewards: dict[str, float] = field(default_factory=dict)
    terminated: dict[str, bool] = field(default_factory=dict)
    truncated: dict[str, bool] = field(default_factory=dict)
    infos: dict[str, Info] = field(default_factory=dict)


class Match:
    """Steps agents by name. One whose episode has ended gets no actions until the next reset."""

    def __init__(self, pool: Pool) -> None:
        self.pool = pool
        policies = pool.spec.policies
        self.observation_spaces = {p.name: _spaces.dict_space(p.observations) for p in policies}
        self.action_spaces = {p.name: _spaces.action_space(p.actions) for p in policies}
        #: Those who are in this match, or were, by name: each one's policy and id.
        self.known = {
            self._name(index, agent): (index, agent)
            for index in range(len(policies))
            for agent in pool.agents(index)
        }
        #: Those whose episode is running, in the order of their arrival.
        self.live: dict[str, None] = {}
        self._finished: set[str] = set()

    @staticmethod
    def policy_of(name: str) -> str:
        return name.rpartition("_")[0]

    def reset(self, seed: int | None, options: Mapping[str, Any] | None) -> Turn:
        self.live, self._finished = {}, set()
        batches = self.pool.reset(seed, options)
        if not any(policy.on_request for policy in self.pool.spec.policies):
            self.known = {}
        return self._next_turn(batches)

    def step(self, actions: Mapping[str, Any]) -> Turn:
        if strangers := set(actions).difference(self.live):
            raise ConfigError(f"These agents are not playing: {', '.join(sorted(strangers))}.")
        by_id = {}
        for name, action in actions.items():
            policy, agent = self.known[name]
            by_id[agent] = _spaces.by_key(self.pool.spec.policies[policy].actions, action)
        self.pool.send_some(by_id)
        return self._next_turn(self.pool.receive())

    def get_state(self) -> Any:
        return self.pool.get_state(), copy.deepcopy((self.known, self.live, self._finished))

    def set_state(self, state: Any) -> Turn:
        """Gives the observations of those who are to act."""
        snapshot, (known, live, finished) = state[0], copy.deepcopy(state[1])
        batches, turn = self.pool.set_state(snapshot), Turn()
        present = {agent for at in range(len(batches)) for agent in self.pool.agents(at)}
        if any(known[name][1] not in present for name in live):
            raise GameError("Agents have come or gone since this state was saved.\nCall reset().")
        self.known, self.live, self._finished = known, dict.fromkeys(live), finished
        for index, batch in enumerate(batches):
            self._take(turn, index, batch.decisions, [None] * len(batch.decisions))
        return turn

    def _next_turn(self, batches: list[Batch]) -> Turn:
        turn = Turn()
        for index, batch in enumerate(batches):
            if batch.endings:
                self._take(turn, index, batch.endings, batch.endings.reasons.tolist())
            self._take(turn, index, batch.decisions, [None] * len(batch.decisions))
        return turn

    def _take(self, turn: Turn, policy: int, part: Rows, reasons: list[Any]) -> None:
        rows = zip(part.ids.tolist(), reasons, _slots.infos_of(part), strict=True)
        for row, (agent, reason, info) in enumerate(rows):
            name = self._name(policy, agent)
            if name in self._finished or (reason is not None and name not in self.live):
                continue
            if reason is not None:
                del self.live[name]
                self._finished.add(name)
            elif name not in self.live:
                self.live[name] = None
                self.known[name] = policy, agent
            turn.obs[name], turn.infos[name] = _slots.row_of(part.obs, row), info
            turn.rewards[name] = float(part.rewards[row])
            turn.terminated[name] = reason == Reason.TERMINATED
            turn.truncated[name] = reason in (Reason.TRUNCATED, Reason.LOST)

    def _name(self, policy: int, agent: int) -> str:
        return f"{self.pool.spec.policies[policy].name}_{agent}"
