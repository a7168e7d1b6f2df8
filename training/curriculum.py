"""Moves a run from lesson to lesson."""

from __future__ import annotations

import logging
from collections.abc import Mapping

from gdrl.bridge.pool import Pool
from gdrl.training.config.schema import Config
from gdrl.training.run.metrics import WINDOW

log = logging.getLogger("gdrl")


class Curriculum:
    def __init__(self, config: Config, pool: Pool, agents: int, lesson: int, episodes: int) -> None:
        self._config, self._pool, self._agents = config, pool, agents
        self._lessons = config.curriculum or []
        self._unknown: set[str] = set()
        self._begin(min(lesson, max(0, len(self._lessons) - 1)), episodes)

    def follow(self, averages: Mapping[str, float]) -> dict[str, float]:
        """Moves on if these averages meet the lesson's goals. Returns their lesson as a metric."""
        line: dict[str, float] = {"lesson": self.lesson + 1} if self._lessons else {}
        episodes = int(averages["episodes"])
        if self.lesson + 1 < len(self._lessons) and episodes >= self._judged_from:
            goals = self._lessons[self.lesson].until.items()
            if all(self._has_reached(averages, name, least) for name, least in goals):
                self._begin(self.lesson + 1, episodes)
                params = self._lessons[self.lesson].params
                log.info("Lesson %d of %d: %s", self.lesson + 1, len(self._lessons), params)
        return line

    def _begin(self, lesson: int, episodes: int) -> None:
        self.lesson = lesson
        # By then, no episode of an earlier lesson is left in the averages.
        self._judged_from = episodes + self._agents + WINDOW
        self._pool.set_params(self._config.params(lesson))

    def _has_reached(self, averages: Mapping[str, float], name: str, least: float) -> bool:
        value = averages.get(f"stats/{name}", averages.get(name))
        if value is None and name not in self._unknown:
            self._unknown.add(name)
            log.warning('The lesson waits for "%s", which the game has never recorded.', name)
        return value is not None and value >= least
