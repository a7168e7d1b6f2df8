"""Averages that a run must reach, to end a lesson or to be complete."""

from __future__ import annotations

import logging
from collections.abc import Mapping

from gdrl.settings.validation import suggestion

#: Marks the line of metrics at which a run's stop_when was met.
STOPPED = "stop_when_met"

log = logging.getLogger("gdrl")


def value_of(name: str, line: Mapping[str, float]) -> float | None:
    """A stat of that name, or else any other metric."""
    return line.get(f"stats/{name}", line.get(name))


def names_in(line: Mapping[str, float]) -> list[str]:
    known = (n for n in line if n.startswith(("episode_", "elo", "stats/", "rewards/")))
    return [name.removeprefix("stats/") for name in known]


def are_met(least: Mapping[str, float], line: Mapping[str, float]) -> bool:
    values = ((value_of(name, line), goal) for name, goal in least.items())
    return bool(least) and all(own is not None and own >= goal for own, goal in values)


class Goals:
    def __init__(self, least: Mapping[str, float], owner: str) -> None:
        self._least, self._owner = least, owner
        self._reported: set[str] = set()

    def are_met(self, line: Mapping[str, float]) -> bool:
        """Also says, once, which of them the line lacks."""
        for name in self._least:
            if value_of(name, line) is None and name not in self._reported:
                self._reported.add(name)
                problem = f'{self._owner} waits for "{name}", which its episodes have not recorded.'
                log.warning("%s %s", problem, suggestion(name, names_in(line)))
        return are_met(self._least, line)
