"""Counts where the search has been, and keeps what it has yet to reach."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from gdrl.training.playtest.rollouts import Journal, Sample
from gdrl.training.playtest.setup import PLACES_ACROSS, Place, Position, Setup

#: An endless world has endless places, and an endless game endless levels.
MOST_PLACES, MOST_LEVELS = 200_000, 200
MOST_POINTS = 600


def sinks(old: Position, new: Position) -> bool:
    """In 2D, y grows downwards."""
    return (
        bool(old)
        and len(old) == len(new)
        and (new[1] < old[1] if len(new) == 3 else new[1] > old[1])
    )


def depth_below(survey: Mapping[str, Any], position: Position) -> float:
    """How far that is below all that a level has. In a level with no walls, nothing is."""
    if not survey.get("walls"):
        return -math.inf
    top, height = survey["bounds"][1::3]
    return float(top - position[1] if len(position) == 3 else position[1] - top - height)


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
            "menus": [name for name, level in self.levels.items() if not level.visits],
            "fences": {name: level.fence for name, level in surveyed.items() if level.fence},
            "known_scenes": [scene for scene, is_reached in self.scenes.items() if is_reached],
        }

    def encloses(self, level: str, position: Position) -> bool:
        return level not in self.levels or self.levels[level].encloses(position)

    def in_world(self, samples: Sequence[Sample]) -> list[Sample]:
        """Leaves out those beyond a fence, and those of a last fall below all that a level has."""
        kept, is_falling = [], True
        for sample, later in reversed(list(zip(samples, [*samples[1:], None], strict=False))):
            position, level = sample.position, self.levels.get(sample.facts.level, Level())
            is_last = later is None or later.facts.loads != sample.facts.loads
            is_falling = is_last or bool(is_falling and later and sinks(position, later.position))
            is_below = is_falling and bool(position) and depth_below(level.survey, position) > 0
            if level.encloses(position) and not is_below:
                kept.append(sample)
        return kept[::-1]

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
        inside = self.in_world(journal.samples)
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
