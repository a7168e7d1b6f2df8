"""Moves a run from lesson to lesson."""

from __future__ import annotations

import logging
from collections.abc import Mapping

from gdrl.bridge.pool import Pool
from gdrl.training.config.schema import Config
from gdrl.training.run.metrics import WINDOW, EpisodeAverages

log = logging.getLogger("gdrl")


class Curriculum:
    """The averages that it judges are restarted with each lesson, so they hold only its own."""

    def __init__(self, config: Config, pool: Pool, episodes: EpisodeAverages, lesson: int) -> None:
        self._config, self._pool, self._episodes = config, pool, episodes
        self._lessons = config.curriculum or []
        self._unknown: set[str] = set()
        self._begin(min(lesson, max(0, len(self._lessons) - 1)))

    def metrics(self) -> dict[str, float]:
        return {"lesson": self.lesson + 1} if self._lessons else {}

    def follow(self, averages: Mapping[str, float]) -> None:
        """Moves on if these averages meet the lesson's goals."""
        if self.lesson + 1 < len(self._lessons) and self._episodes.scored >= WINDOW:
            goals = self._lessons[self.lesson].until.items()
            if all(self._has_reached(averages, name, least) for name, least in goals):
                self._begin(self.lesson + 1)
                self._episodes.restart()
                params = self._lessons[self.lesson].params
                log.info("Lesson %d of %d: %s", self.lesson + 1, len(self._lessons), params)

    def _begin(self, lesson: int) -> None:
        self.lesson = lesson
        self._pool.set_params(self._config.params(lesson))

    def _has_reached(self, averages: Mapping[str, float], name: str, least: float) -> bool:
        value = averages.get(f"stats/{name}", averages.get(name))
        if value is None and name not in self._unknown:
            self._unknown.add(name)
            log.warning('The lesson waits for "%s", which its episodes have not recorded.', name)
        return value is not None and value >= least
