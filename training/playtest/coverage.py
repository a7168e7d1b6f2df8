"""Counts where the search has been, and keeps what it has yet to reach."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from gdrl.training.playtest.rollouts import Journal
from gdrl.training.playtest.setup import PLACES_ACROSS, Place, Position, Setup

#: An endless world has endless places, and an endless game endless levels.
MOST_PLACES, MOST_LEVELS = 200_000, 200
MOST_POINTS = 600


@dataclass
class Level:
    #: What link/playtest/survey.gd says of it. It is empty for a level with no player.
    survey: dict[str, Any] = field(default_factory=dict)
    #: By place: the rollouts that came by.
    visits: Counter[Place] = field(default_factory=Counter)
    #: By name: the box of each area that the player has never entered.
    unreached: dict[str, list[float]] = field(default_factory=dict)
    #: Set once the player is known to get out of the world. The void beyond this box is no news.
    fence: list[float] = field(default_factory=list)

    def encloses(self, position: Position) -> bool:
        box = self.fence
        return not box or all(0 <= at - box[i] <= box[3 + i] for i, at in enumerate(position))


@dataclass
class Coverage:
    levels: dict[str, Level] = field(default_factory=dict)
    #: By each scene of the project: whether the game has used it.
    scenes: dict[str, bool] = field(default_factory=dict)
    #: Each has the seconds of search, and the places and states by then.
    history: list[tuple[float, int, int]] = field(default_factory=list)

    @property
    def places(self) -> int:
        return sum(len(level.visits) for level in self.levels.values())

    @property
    def unreached_scenes(self) -> list[str]:
        return [scene for scene, is_reached in self.scenes.items() if not is_reached]

    def options(self, seeks_all_areas: bool) -> dict[str, Any]:
        """What a rollout needs, to report only what is new."""
        surveyed = {name: level for name, level in self.levels.items() if level.survey}
        return {
            "surveyed": list(surveyed),
            "sought": {
                name: list(dict(level.survey["areas"]) if seeks_all_areas else level.unreached)
                for name, level in surveyed.items()
            },
            "fences": {name: level.fence for name, level in surveyed.items() if level.fence},
            "known_scenes": [scene for scene, is_reached in self.scenes.items() if is_reached],
        }

    def encloses(self, level: str, position: Position) -> bool:
        return level not in self.levels or self.levels[level].encloses(position)

    def fence(self, name: str, setup: Setup) -> None:
        """Leaves as much room around the level as it takes to find another way out."""
        if (level := self.levels.get(name)) and level.survey and not level.fence:
            size, bounds = setup.place_size(2 + level.survey["is_3d"]), level.survey["bounds"]
            if not any(bounds):  # It has no walls, so the player has left the screen.
                bounds = [0, 0, 0, *level.survey["view"], 0]
            room = PLACES_ACROSS * size
            level.fence = [at - room for at in bounds[:3]] + [own + 2 * room for own in bounds[3:]]
            inside = (own for own in level.visits if level.encloses(tuple(at * size for at in own)))
            level.visits = Counter({place: level.visits[place] for place in inside})

    def add(self, journal: Journal, setup: Setup) -> None:
        has_room = self.places < MOST_PLACES
        inside = (own for own in journal.samples if self.encloses(own.facts.level, own.position))
        visited = ((own.facts.level, setup.place(own.position)) for own in inside)
        for name, place in dict.fromkeys(visited):
            if len(self.levels) < MOST_LEVELS:
                self.levels.setdefault(name, Level())
            if place and (level := self.levels.get(name)) and (has_room or place in level.visits):
                level.visits[place] += 1
        for survey in journal.all("survey"):
            if (level := self.levels.get(survey["level"])) and not level.survey:
                level.survey, level.unreached = survey, dict(survey["areas"])
        for name, area in journal.all("reached"):
            self.levels.get(name, Level()).unreached.pop(area, None)
        self.scenes |= dict.fromkeys(journal.all("scene"), True)

    def note(self, seconds: float, states: int) -> None:
        """The points of the history grow further apart as the search goes on."""
        if len(self.history) > 1 and seconds - self.history[-2][0] < seconds / MOST_POINTS * 4:
            self.history.pop()
        self.history.append((round(seconds, 2), self.places, states))
        if len(self.history) > MOST_POINTS:
            del self.history[1:-1:2]
