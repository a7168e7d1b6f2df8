"""Follows episodes step by step, to tell which repeat another and in which the bot is stuck."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from gdrl.bridge.batch import Arrays, Decisions
from gdrl.training.rollout.players import ActionInfo, Episode, Player

#: A bot is stuck after this many steps in which it earns nothing, and either sees nothing new or
#: keeps one action. They must also be a quarter of its episode.
STUCK_STEPS = 50


@dataclass
class Trace:
    """What one episode has been so far."""

    episode: Episode
    #: The same for two episodes with the same observations, actions and rewards.
    fingerprint: int = 0
    _steps: int = 0
    _seen: set[int] = field(default_factory=set)
    _action: int | None = None
    #: The last step with a gain, with a new observation, and with another action.
    _earned_at: int = 0
    _discovered_at: int = 0
    _changed_at: int = 0

    def add(self, observation: int, action: int, reward: float) -> None:
        """Takes the hashes of a decision's observation and action, and the reward before it."""
        self.fingerprint = hash((self.fingerprint, observation, action, reward))
        if reward > 0:
            self._earned_at = self._steps
        if observation not in self._seen:
            self._seen.add(observation)
            self._discovered_at = self._steps
        if action != self._action:
            self._action, self._changed_at = action, self._steps
        self._steps += 1

    def stuck_since(self, is_terminated: bool = False) -> int | None:
        """The step from which the bot has been stuck, if it is now."""
        # One that holds a key until it wins, or falls, has got somewhere.
        moved_at = self._steps if is_terminated else self._changed_at
        since = max(self._earned_at, min(self._discovered_at, moved_at))
        return since if self._steps - since >= max(STUCK_STEPS, self._steps / 4) else None


@dataclass(eq=False)
class TracedPlayer:
    """Adds another player's decisions to the traces of the agents that have one."""

    player: Player
    traces: dict[int, Trace]

    def act(self, decisions: Decisions, episodes: Sequence[Episode]) -> ActionInfo:
        info = self.player.act(decisions, episodes)
        for row, episode in enumerate(episodes):
            if trace := self.traces.get(episode.agent):
                hashes = _hash_of(decisions.obs, row), _hash_of(info.actions, row)
                trace.add(*hashes, float(decisions.rewards[row]))
        return info


def _hash_of(arrays: Arrays, row: int) -> int:
    return hash(tuple([values[row].tobytes() for values in arrays.values()]))
