"""What an input does: the difference between the same moment with it and without it."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gdrl.training.discovery.records import (
    ANGLES,
    AT,
    LOOK,
    POINTER,
    SHAPES,
    THERE,
    Input,
    Node,
    Record,
    Steps,
    Trial,
)
from gdrl.training.discovery.trials import Trials

#: Seconds: until the input comes, for how long it is held, and from then until the trial ends.
LEAD, HOLD, AFTER = 0.3, 0.4, 0.4
LOOK_PIXELS = 10
#: Where a click is tried, in shares of the view.
CLICK_PLACES = [(0.5, 0.5), (0.3, 0.35), (0.65, 0.7), (0.4, 0.85)]


@dataclass(eq=False)
class Effect:
    name: str
    record: Record
    #: By path: how much further it got, and how much further it turned.
    moved: dict[str, np.ndarray] = field(default_factory=dict)
    turned: dict[str, np.ndarray] = field(default_factory=dict)
    #: Nodes of the world that came or went.
    exchanged: list[Node] = field(default_factory=list)
    #: Each is a path and a variable.
    variables: list[tuple[str, str]] = field(default_factory=list)
    #: What it does to the game as a whole, as the end of a sentence.
    leads_away: str = ""

    @property
    def changes_world(self) -> bool:
        return bool(self.moved or self.turned or self.exchanged)

    @property
    def is_play(self) -> bool:
        return self.changes_world and not self.leads_away


def candidates(project: Mapping[str, Any]) -> list[str]:
    """The inputs that the game may read. Godot's own actions count only if a script names them."""
    code, actions = project["code"], project["actions"]
    names = [name for name in actions if not name.startswith("ui_") or name in code]
    keys = list(project["keys"])
    if "InputEventKey" in code:
        keys += [*(actions[name][0] for name in names if actions[name]), "Space"]
    names += [f"key:{key}" for key in dict.fromkeys(keys) if key != "Escape"]
    if re.search("InputEventMouseButton|MOUSE_BUTTON|input_event|InputEventScreenTouch", code):
        names += ["mouse:left", *["mouse:right"] * ("BUTTON_RIGHT" in code)]
    if "InputEventMouseMotion" in code and "relative" in code:
        return [*names, LOOK]
    return [*names, *[POINTER] * reads_pointer(project)]


def reads_pointer(project: Mapping[str, Any]) -> bool:
    return bool(re.search("mouse_position|InputEvent(Mouse|Screen)|input_event", project["code"]))


def holding(name: str, at: float = LEAD, seconds: float = HOLD) -> list[Input]:
    if name == LOOK:
        return [(at + seconds * share / 10, LOOK, (LOOK_PIXELS, 0)) for share in range(10)]
    if name == POINTER:
        return [(at, POINTER, (0.7, 0.7))]
    return [(at, name, 1), (at + seconds, name, 0)]


def measure(
    trials: Trials,
    start: Steps,
    names: Sequence[str],
    before: Sequence[Input] = (),
    at: float = LEAD,
) -> tuple[Record, list[Effect]]:
    """Plays `before`, and then nothing or each of the inputs. Returns the first and the effects."""
    inputs = [before, *([*before, *holding(name, at)] for name in names)]
    idle, *records = trials.play(Trial(start, at + HOLD + AFTER, own) for own in inputs)
    return idle, [compare(name, own, idle, at) for name, own in zip(names, records, strict=True)]


def measure_all(trials: Trials, start: Steps, names: Sequence[str]) -> tuple[Record, list[Effect]]:
    """As `measure`, and a click that does nothing in the middle is tried in other places."""
    idle, found = measure(
        trials, start, names, [(0, POINTER, CLICK_PLACES[0])] * (LOOK not in names)
    )
    effects = {effect.name: effect for effect in found}
    for place in CLICK_PLACES[1:] if POINTER in names else ():
        if not any(effect.is_play for effect in effects.values()):
            again = measure(trials, start, names, [(0, POINTER, place)])[1]
            effects |= {effect.name: effect for effect in again if effect.is_play}
    return idle, list(effects.values())


def compare(name: str, record: Record, idle: Record, at: float = LEAD) -> Effect:
    effect = Effect(name, record, leads_away=_leads_away(record, idle, record.time_of(at + HOLD)))
    if not len(record) or not len(idle):
        return effect
    times = {
        key: time
        for key in dict.fromkeys([*record.changes, *idle.changes])
        if (time := first_difference(record, idle, *key)) is not None
    }
    nodes = idle.nodes | record.nodes
    in_world = [key for key in times if key[1] in (AT, ANGLES, THERE) and nodes[key[0]].dimensions]
    seen = [
        key for key in in_world if any(r.value(key[0], THERE, times[key]) for r in (record, idle))
    ]
    # Later differences follow from the first, or from other random numbers.
    first = min((times[key] for key in seen), default=0)
    late = min(first + record.time_of(HOLD) - 1, len(record) - 1, len(idle) - 1)
    for path, own in (key for key in seen if times[key] <= first + (key[1] == THERE)):
        ours, theirs = (one.value(path, own, late) for one in (record, idle))
        if own == THERE or (own == AT and idle.born.get(path, 0) >= first):
            effect.exchanged.append(nodes[path])
        elif ours is not None and theirs is not None and idle.born[path] < first:
            (effect.moved if own == AT else effect.turned)[path] = np.subtract(ours, theirs)
    effect.variables = [key for key in times if key[1] in (*nodes[key[0]].variables, SHAPES)]
    return effect


def first_difference(one: Record, other: Record, path: str, own: str) -> int | None:
    key = path, own
    is_gone_alike = one.gone.get(path) == other.gone.get(path)
    if is_gone_alike and one.changes.get(key) == other.changes.get(key):
        return None
    times = range(min(len(one), len(other)))
    return next((t for t in times if one.value(path, own, t) != other.value(path, own, t)), None)


def _leads_away(record: Record, idle: Record, time: int) -> str:
    if len(record) <= time < len(idle):
        return "quits"
    if len(idle) <= time:
        return ""
    if record.scenes[time] != idle.scenes[time]:
        return "changes the scene"
    if record.is_first_scene[time] != idle.is_first_scene[time]:
        return "restarts"
    if record.is_paused[time] != idle.is_paused[time]:
        return "pauses"
    ours, theirs = ({node.path for node in one.buttons(time)} for one in (record, idle))
    return "works the menus" if ours != theirs else ""
