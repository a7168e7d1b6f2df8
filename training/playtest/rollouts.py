"""What a rollout asks of the game, and the journal that the game writes of it."""

from __future__ import annotations

import bisect
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from gdrl.bridge.wire import godot_json
from gdrl.training.playtest import routes
from gdrl.training.playtest.routes import Move
from gdrl.training.playtest.setup import Position, Setup


@dataclass(frozen=True)
class Rollout:
    """A fresh start, a `route` that is replayed unseen, and `moves` that are watched."""

    setup: Setup
    seed: int
    route: Sequence[Move]
    moves: Sequence[Move]
    rules: Sequence[str] = ()
    #: More of the request, in place of `_DEFAULTS`.
    options: Mapping[str, Any] = field(default_factory=dict)

    @property
    def watch_from(self) -> int:
        return routes.ticks_in(self.route)

    def request(self, journal: str) -> str:
        own = self.setup.model_dump(include={"step", "player", "player_kind"})
        own |= {"moves": [*self.route, *self.moves], "watch_from": self.watch_from}
        return json.dumps(
            {**_DEFAULTS, **own, **self.options, "rules": self.rules, "journal": journal}
        )


_DEFAULTS = {
    # Variables not to read, and how finely to read the places of things.
    "ignored": [],
    "grid": 0,
    # What need not be reported again, and by level the areas whose entering must be.
    "surveyed": [],
    "known_scenes": [],
    "sought": {},
    # Ends it once the scene is loaded anew, or the player leaves for a menu or its level's box.
    "stops_early": False,
    "menus": [],
    "fences": {},
    "surveys_end": False,
    "describes": False,
    "census_ticks": 0,
}


class Frame(NamedTuple):
    file: str
    line: int
    function: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}, in {self.function}()"


@dataclass(frozen=True, slots=True)
class Facts:
    """All of a state but the player's position. Samples share it while it lasts."""

    level: str = ""
    #: Counts the scenes that the game has loaded since the watching began.
    loads: int = 0
    paused: bool = False
    #: The player is hidden.
    unseen: bool = False
    off_screen: bool = False
    #: The texts of the interface without their numbers, and the paths of its buttons.
    screen: tuple[str, ...] = ()
    buttons: tuple[str, ...] = ()
    #: It lacks those that are zero, false or empty.
    variables: Mapping[str, int | str] = field(default_factory=dict)

    def changed(self, changes: Mapping[str, Any]) -> Facts:
        own = {name[1:]: value for name, value in changes.items() if name.startswith("@")}
        own = {name: tuple(one) if isinstance(one, list) else one for name, one in own.items()}
        if len(own) < len(changes):
            merged = {**self.variables, **changes}.items()
            own["variables"] = {n: v for n, v in merged if v is not None and n[0] != "@"}
        return replace(self, **own)


class Sample(NamedTuple):
    tick: int
    #: Empty while there is no player.
    position: Position
    nodes: int
    facts: Facts


class Journal:
    def __init__(self, rollout: Rollout, content: bytes) -> None:
        self.rollout = rollout
        #: time, quit, round or nodes, or if the process was lost, crash or hang.
        self.cause = ""
        #: For a process that was lost: how it ended, and where its scripts were.
        self.ending, self.backtrace = "", list[Frame]()
        self.samples: list[Sample] = []
        #: The watched moves, with the choices that the game's side has made.
        self.moves = list(rollout.moves)
        self.ticks = 0
        self._entries: dict[str, list[tuple[int, Any]]] = {}
        facts = Facts()
        # A crash may cut the last line short.
        lines = content.decode(errors="replace").split("\n")[:-1]
        for kind, self.ticks, said in godot_json.loads(f"[{','.join(lines)}]"):
            if kind == "sample":
                facts = facts.changed(said[2]) if said[2] else facts
                self.samples.append(Sample(self.ticks, tuple(said[0]), said[1], facts))
            elif kind == "move":
                at = said[0] - len(rollout.route)
                self.moves[at] = self.moves[at] | said[1]
            else:
                self._entries.setdefault(kind, []).append((self.ticks, said))
        for cause, _ in self.all("end"):
            self.cause = cause

    def timed(self, kind: str) -> list[tuple[int, Any]]:
        return self._entries.get(kind, [])

    def all(self, kind: str) -> list[Any]:
        return [said for _, said in self.timed(kind)]

    def played(self) -> list[Move]:
        """The watched moves, as a later rollout can replay them."""
        return routes.merged(map(_as_written, self.moves))

    def moves_until(self, tick: int) -> list[Move]:
        """Those from the fresh start, to the end of the step that has this tick."""
        moves = [*self.rollout.route, *self.played()]
        return routes.merged(routes.until(moves, self.rollout.setup.whole_steps(tick)))

    def sample_at(self, tick: int) -> Sample | None:
        """The last one up to then."""
        index = bisect.bisect_right(self.samples, tick, key=lambda sample: sample.tick)
        return self.samples[index - 1] if index else None

    def last_level(self) -> list[Sample]:
        """The samples since the game last loaded a scene or changed its level."""
        last = self.samples[-1].facts
        stay = [
            (own.facts.level, own.facts.loads) == (last.level, last.loads) for own in self.samples
        ]
        return self.samples[len(stay) - [*reversed(stay), False].index(False) :]


def _as_written(move: Move) -> Move:
    """Leaves out what the game's side was to choose."""
    return {key: own for key, own in move.items() if own and key not in ("any_click", "guide")}
