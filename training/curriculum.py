"""Moves a run from lesson to lesson, and says when it has reached its last goals."""

from __future__ import annotations

import logging
from collections.abc import Mapping

from gdrl.bridge.pool import Pool
from gdrl.training.config.schema import Config
from gdrl.training.goals import Goals
from gdrl.training.run.metrics import WINDOW, EpisodeAverages

log = logging.getLogger("gdrl")


class Curriculum:
    """The averages that it judges are restarted with each lesson, so they hold only its own."""

    def __init__(self, config: Config, pool: Pool, episodes: EpisodeAverages, lesson: int) -> None:
        self._config, self._pool, self._episodes = config, pool, episodes
        self._lessons = config.curriculum or []
        self.is_complete = False
        self._begin(min(lesson, max(0, len(self._lessons) - 1)))

    def metrics(self) -> dict[str, float]:
        return {"lesson": self.lesson + 1} if self._lessons else {}

    def follow(self, averages: Mapping[str, float]) -> None:
        """Moves on if these averages meet the lesson's goals. The last one's are stop_when."""
        if self._episodes.scored < WINDOW or not self._goals.are_met(averages):
            return
        self.is_complete = self._is_last()
        if not self.is_complete:
            self._begin(self.lesson + 1)
            self._episodes.restart()
            begun = self._lessons[self.lesson]
            changes = begun.params | begun.reward_weights
            log.info("Lesson %d of %d: %s", self.lesson + 1, len(self._lessons), changes)

    def _begin(self, lesson: int) -> None:
        self.lesson = lesson
        self._pool.set_params(self._config.params(lesson))
        self._pool.reward_weights = self._config.weights(lesson)
        if self._is_last():
            self._goals = Goals(self._config.stop_when, "stop_when")
        else:
            self._goals = Goals(self._lessons[lesson].until, "The lesson")

    def _is_last(self) -> bool:
        return self.lesson + 1 >= len(self._lessons)
