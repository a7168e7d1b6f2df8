"""What a playtest knows of a game before it searches: its pace, its player and its controls."""

from __future__ import annotations

import math
from typing import Annotated, Any

from pydantic import Field

from gdrl.settings.fields import Count, NonNegative, Positive, Section

#: In a 2D game, this many places lie side by side on the screen.
PLACES_ACROSS = 24
#: In metres.
PLACE_IN_3D = 1.5

Position = tuple[float, ...]
Place = tuple[int, ...]


class Controls(Section):
    #: Of each group, at most one is held at a time.
    held: list[Annotated[list[str], Field(min_length=1)]] = Field(default_factory=list)
    tapped: list[str] = Field(default_factory=list)
    #: Inputs that did nothing as play began, and may later on.
    other: list[str] = Field(default_factory=list)
    #: Those that pause, restart or open a menu.
    rare: list[str] = Field(default_factory=list)
    pointer: bool = False
    #: Pixels that mouse look moves in a tick, at the most.
    look: NonNegative = 0
    #: For each agent that the game has itself: its action spaces, as the protocol has them.
    agents: list[list[dict[str, Any]]] = Field(default_factory=list)


class Setup(Section):
    tick_rate: Annotated[Count, Field(le=1000)] = 60
    #: The ticks from one look at the game to the next.
    step: Annotated[Count, Field(le=10_000)] = 6
    player: str = ""
    player_kind: str = ""
    #: How many of a 2D world's pixels the screen is wide.
    view_width: Positive = 1152
    controls: Controls = Controls()

    def ticks(self, seconds: float) -> int:
        """Rounds up to whole steps."""
        return self.whole_steps(round(seconds * self.tick_rate))

    def whole_steps(self, ticks: int) -> int:
        return math.ceil(ticks / self.step) * self.step

    def place_size(self, dimensions: int) -> float:
        return PLACE_IN_3D if dimensions == 3 else self.view_width / PLACES_ACROSS

    def place(self, position: Position, scale: float = 1) -> Place:
        size = self.place_size(len(position)) * scale
        return tuple(int(value // size) for value in position)

    def places_between(self, one: Position, other: Position) -> float:
        if len(one) != len(other) or not one:
            return math.inf
        return math.dist(one, other) / self.place_size(len(one))
