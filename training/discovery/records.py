"""What a trial asks of the game, and what the game reports of it."""

from __future__ import annotations

import functools
import itertools
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from gdrl.bridge.wire import godot_json

#: The fields that each node has before its variables.
AT, ANGLES, THERE, RUNNING, VISIBLE = "@at", "@angles", "@there", "@running", "visible"
#: A number that differs when other collision shapes are turned on, as in a crouch.
SHAPES = "@shapes"
#: The names of inputs that are no button.
POINTER, LOOK = "@pointer", "@look"

#: A second of game time, the name of an input, and its value.
Input = tuple[float, str, Any]
Steps = Sequence[Mapping[str, Any]]


@dataclass(frozen=True)
class Trial:
    """A fresh start, the steps of `start`, and then `seconds` of play that are recorded."""

    start: Steps = ()
    seconds: float = 0
    inputs: Sequence[Input] = ()
    seed: int = 0
    sample_seconds: float = 0.1
    #: It takes choices in a pause, and stops at a new scene, a new button or a lasting pause.
    stops_at_end: bool = False
    describes: bool = False


@dataclass(frozen=True, eq=False)
class Node:
    path: str
    #: Its scene, or else its script, or else its class.
    kind: str
    type: str
    fields: list[str]
    #: 2 or 3 for a node in the world, and otherwise 0.
    dimensions: int
    is_body: bool
    is_wall: bool
    is_touchable: bool
    is_scripted: bool
    #: It came as a part of a scene, and was not spawned by itself.
    is_owned: bool
    #: Set if it takes clicks.
    caption: str

    @property
    def is_stable(self) -> bool:
        """Whether its path finds it in every episode."""
        return "@" not in self.path

    @property
    def is_camera(self) -> bool:
        return self.type.startswith("Camera")

    @property
    def shows(self) -> str | None:
        """The field that a person reads, if it is a label or a bar."""
        is_display = re.search("Label|Bar|Progress", self.type) and "Scroll" not in self.type
        return self.fields[-1] if is_display and self.fields[-1] in ("text", "value") else None

    @property
    def variables(self) -> list[str]:
        return (
            self.fields[self.fields.index(SHAPES) + 1 : -1 if self.shows else None]
            if self.is_scripted
            else []
        )

    def contains(self, path: str) -> bool:
        return path.startswith(f"{self.path}/")


class Record:
    """What changed in a trial. Its times count samples."""

    def __init__(self, text: str, trial: Trial) -> None:
        said = godot_json.loads(text)
        self.trial = trial
        #: time, scene, button, pause, quit or no_way_in.
        self.cause: str = said["cause"]
        self.choices: int = said["choices"]
        self.has_walls: bool = said.get("has_walls", False)
        self.project: dict[str, Any] = said.get("project", {})
        self.scenes: list[str] = [moment[0] for moment in said["moments"]]
        self.is_first_scene: list[bool] = [moment[1] for moment in said["moments"]]
        self.is_paused: list[bool] = [moment[2] for moment in said["moments"]]
        nodes = [Node(**facts) for facts in said.get("nodes", ())]
        self.nodes = {node.path: node for node in nodes}
        self.born: dict[str, int] = {}
        self.gone: dict[str, int] = {}
        #: By a node's path and a field: each time that it changed, and its new value.
        self.changes: dict[tuple[str, str], list[tuple[int, Any]]] = {}
        for time, number, field, value in said.get("changes", ()):
            node = nodes[number]
            if field < 0:
                self.gone[node.path] = time
            else:
                self.born.setdefault(node.path, time)
                self.changes.setdefault((node.path, node.fields[field]), []).append((time, value))

    def __len__(self) -> int:
        return len(self.scenes)

    @functools.cached_property
    def in_scene(self) -> int:
        """For how many samples the first scene lasted."""
        return sum(self.is_first_scene)

    @property
    def seconds(self) -> float:
        return self.in_scene * self.trial.sample_seconds

    def time_of(self, seconds: float) -> int:
        return round(seconds / self.trial.sample_seconds)

    def value(self, path: str, field: str, time: int) -> Any:
        """None while the node is not there."""
        if time < self.gone.get(path, time + 1):
            for since, value in reversed(self.changes.get((path, field), ())):
                if since <= time:
                    return value
        return None

    def series(self, path: str, field: str) -> list[Any]:
        """Its value at each sample of the first scene."""
        values: list[Any] = [None] * self.in_scene
        changes = [*self.changes.get((path, field), ()), (self.gone.get(path, len(self)), None)]
        for (since, value), (until, _) in itertools.pairwise(changes):
            values[since:until] = [value] * len(values[since:until])
        return values

    def steps_of(self, path: str, field: str) -> Iterator[tuple[int, Any, Any]]:
        """Each change in the first scene, as its time, the old value and the new."""
        changes = self.changes.get((path, field), ())
        for (_, old), (time, new) in itertools.pairwise(changes):
            if time < self.in_scene and old is not None and new is not None:
                yield time, old, new

    def in_first_scene(self) -> list[Node]:
        return [one for one in self.nodes.values() if self.born[one.path] < self.in_scene]

    def buttons(self, time: int) -> list[Node]:
        """Those that a person could click then."""
        return [n for n in self.nodes.values() if n.caption and self.value(n.path, THERE, time)]

    def ends_moving(self, nodes: Iterable[Node]) -> bool:
        """Whether any of them moves as the trial ends, by more than a body at rest trembles."""
        steps = (step for node in nodes for step in self.steps_of(node.path, AT))
        return any(time >= len(self) - 2 and math.dist(old, new) > 0.1 for time, old, new in steps)

    def moves(self, node: Node) -> bool:
        return any(True for _ in self.steps_of(node.path, AT))


def words_of(name: str) -> set[str]:
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", name)}


def is_number(value: Any) -> bool:
    return type(value) in (int, float)
