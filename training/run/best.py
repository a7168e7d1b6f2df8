"""Keeps the policy that has scored best so far, as best.pt."""

from __future__ import annotations

import contextlib
import dataclasses
import math

from gdrl.bridge.errors import ConfigError
from gdrl.bridge.rewards import OTHER
from gdrl.training.config.schema import Config
from gdrl.training.rollout.scorer import TERM, means, under, weigh_alike
from gdrl.training.run.checkpoints import Checkpoint
from gdrl.training.run.folder import RunFolder

#: A mean of fewer episodes is mostly luck, and yields to any mean of more.
ENOUGH_EPISODES = 20

Rank = tuple[int, bool, float]


class BestCheckpoint:
    def __init__(self, run: RunFolder, config: Config) -> None:
        self._path = run.best
        self._unsaved: Checkpoint | None = None
        self._rank: Rank = 0, False, -math.inf
        with contextlib.suppress(ConfigError):
            self._rank = _rank_of(_scored_under(config, Checkpoint.load(run.best)))

    def offer(self, scored: Checkpoint) -> None:
        if scored.score is not None and (rank := _rank_of(scored)) >= self._rank:
            self._unsaved, self._rank = scored, rank

    def save(self) -> None:
        if self._unsaved:
            self._unsaved.write(self._path)
            self._unsaved = None


def _scored_under(config: Config, best: Checkpoint) -> Checkpoint:
    """With the score that its episodes would have had under this config's reward weights."""
    before, now = best.reward_weights, config.weights(best.lesson)
    if best.score is None or best.config.self_play or weigh_alike(before, now):
        return best
    averages = means(best.episodes.get("recent", {}))
    terms = {name: own for name, own in under(TERM, averages).items() if name != OTHER}
    terms[OTHER] = averages.get("episode_return", 0.0) - sum(terms.values())
    score = best.score
    for name in {*before, *now}:
        old, new = before.get(name, 1.0), now.get(name, 1.0)
        if old == 0 != new:  # Nobody knows what it would have earned, so it yields to any other.
            return dataclasses.replace(best, score=None, episodes={})
        score += (new / old - 1) * terms.get(name, 0.0) if old else 0.0
    return dataclasses.replace(best, score=score)


def _rank_of(checkpoint: Checkpoint) -> Rank:
    """An easier lesson's return says nothing of a harder one's, so the lesson comes first."""
    episodes = len(checkpoint.episodes.get("recent", {}).get("episode_return", ()))
    score = -math.inf if checkpoint.score is None else checkpoint.score
    return checkpoint.lesson, episodes >= ENOUGH_EPISODES, score
