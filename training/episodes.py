"""Follows batches episode by episode, and keeps recent averages for the metrics."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from gdrl.bridge.batch import Batch, Reason, Rows, Stats

WINDOW = 100

#: Values by the name that their average has in the metrics.
Tallies = dict[str, list[float]]


@dataclass(slots=True)
class Episode:
    policy: str
    agent: int
    total: float = 0.0
    length: int = 0


class Follower:
    """An episode is followed from its first decision. Subclasses fill in the hooks."""

    def __init__(self) -> None:
        self.running: dict[int, Episode] = {}

    def add(self, policy: str, batch: Batch, counts: Callable[[int], bool] | None = None) -> None:
        if endings := batch.endings:
            self._advance(endings)
            columns = endings.ids.tolist(), endings.reasons.tolist(), endings.rewards.tolist()
            for agent, reason, reward in zip(*columns, strict=True):
                episode = self.running.pop(agent, None)
                if episode and reason == Reason.LOST:
                    self.lost(episode)
                elif episode:
                    self.ended(episode, reason, reward)
        decisions = batch.decisions
        for agent in decisions.ids[decisions.began].tolist():
            if counts is None or counts(agent):
                # The first decision is no step yet.
                self.running[agent] = Episode(policy, agent, length=-1)
                self.began(self.running[agent])
        self._advance(decisions)

    def began(self, episode: Episode) -> None:
        pass

    def recorded(self, episode: Episode, stats: Stats) -> None:
        pass

    def ended(self, episode: Episode, reason: int, last_reward: float) -> None:
        pass

    def lost(self, episode: Episode) -> None:
        pass

    def _advance(self, part: Rows) -> None:
        episodes = list(map(self.running.get, part.ids.tolist()))
        for episode, reward in zip(episodes, part.rewards.tolist(), strict=True):
            if episode:
                episode.total += reward
                episode.length += 1
        for episode, stats in zip(episodes, part.stats or (), strict=False):
            if episode and stats:
                self.recorded(episode, stats)


class Tally(Follower):
    def __init__(self, by_policy: bool = False) -> None:
        super().__init__()
        self._by_policy = by_policy
        self._values: Tallies = defaultdict(list)

    def recorded(self, episode: Episode, stats: Stats) -> None:
        for name, values in stats.items():
            self._values[f"stats/{name}"] += values

    def ended(self, episode: Episode, reason: int, last_reward: float) -> None:
        for prefix in ("", f"policies/{episode.policy}/")[: 1 + self._by_policy]:
            self._values[f"{prefix}episode_return"].append(episode.total)
            self._values[f"{prefix}episode_length"].append(episode.length)

    def lost(self, episode: Episode) -> None:
        self._values["episodes_lost"].append(1)

    def take(self) -> Tallies:
        values, self._values = dict(self._values), defaultdict(list)
        return values


class EpisodeLog:
    def __init__(self, state: dict[str, Any] | None = None) -> None:
        #: Each gives what is new since it was last called.
        self.sources: list[Callable[[], Tallies]] = []
        self._count: int = state["count"] if state else 0
        self._lost: int = state.get("lost", 0) if state else 0
        self._recent: Tallies = dict(state["recent"]) if state else {}

    def averages(self) -> dict[str, float]:
        """Of each quantity's last 100 values, or of all since the last call if they are more."""
        for source in self.sources:
            news = source()
            self._count += len(news.get("episode_return", ()))
            self._lost += len(news.pop("episodes_lost", ()))
            for name, values in news.items():
                joined = self._recent.get(name, []) + values
                self._recent[name] = joined[-max(WINDOW, len(values)) :]
        result = {name: fmean(values) for name, values in self._recent.items()}
        self._recent = {name: values[-WINDOW:] for name, values in self._recent.items()}
        lost = {"episodes_lost": self._lost} if self._lost else {}
        return {"episodes": self._count, **lost, **result}

    def state(self) -> dict[str, Any]:
        return {"count": self._count, "lost": self._lost, "recent": self._recent}
