"""Keeps the policy that has scored best so far, as best.pt."""

from __future__ import annotations

import contextlib
import math

from gdrl.bridge.errors import ConfigError
from gdrl.training.run.checkpoints import Checkpoint
from gdrl.training.run.folder import RunFolder

#: A mean of fewer episodes is mostly luck, and yields to any mean of more.
ENOUGH_EPISODES = 20

Rank = tuple[int, bool, float]


class BestCheckpoint:
    def __init__(self, run: RunFolder) -> None:
        self._path = run.best
        self._unsaved: Checkpoint | None = None
        self._rank: Rank = 0, False, -math.inf
        with contextlib.suppress(ConfigError):
            self._rank = _rank_of(Checkpoint.load(run.best))

    def offer(self, scored: Checkpoint) -> None:
        if scored.score is not None and (rank := _rank_of(scored)) >= self._rank:
            self._unsaved, self._rank = scored, rank

    def save(self) -> None:
        if self._unsaved:
            self._unsaved.write(self._path)
            self._unsaved = None


def _rank_of(checkpoint: Checkpoint) -> Rank:
    """An easier lesson's return says nothing of a harder one's, so the lesson comes first."""
    episodes = len(checkpoint.episodes.get("recent", {}).get("episode_return", ()))
    score = -math.inf if checkpoint.score is None else checkpoint.score
    return checkpoint.lesson, episodes >= ENOUGH_EPISODES, score
