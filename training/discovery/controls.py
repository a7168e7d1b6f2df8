"""Works out the player and its controls from what each input does."""

from __future__ import annotations

import itertools
import math
import random
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from gdrl.training.config.bot_file import Line
from gdrl.training.discovery import effects
from gdrl.training.discovery.effects import AFTER, HOLD, LEAD, Effect, compare, holding
from gdrl.training.discovery.errors import UndiscoveredError
from gdrl.training.discovery.records import LOOK, POINTER, Input, Node, Record, Trial, words_of
from gdrl.training.discovery.trials import Trials
from gdrl.training.discovery.way_in import Play

#: About as fast as a person reacts.
DECISION_SECONDS = 0.1
_USUAL_PACE = Line(DECISION_SECONDS, "about as fast as a person reacts")
#: Between two taps: those that are tried, in seconds.
GAPS = (0.05, 0.1, 0.2, 0.35, 0.5, 0.7, 1.0)
POINTER_PLACES = 12
#: Radians a second, at the most.
TURNING_SPEED = 2.0
#: An input that does nothing at first is tried again after this many presses of others.
PRESSES_BEFORE = (1, 1, 3)
_NOT_PLAY = {
    *("cheat", "console", "debug", "exit", "fullscreen", "god", "menu", "noclip", "pause"),
    *("quit", "reset", "restart", "retry", "screenshot", "skip"),
}
_OPPOSITE_WORDS = [{"left", "right"}, {"up", "down"}, {"forward", "back"}, {"forward", "backward"}]


@dataclass(frozen=True)
class Controls:
    lines: list[Line]
    #: By name: why it is no control.
    left_out: dict[str, str]
    player: Node | None
    player_line: Line
    #: Whether the controls turn the player.
    turns: bool
    #: The kinds of things that they spawn, such as bullets.
    spawned: set[str]
    #: Nothing moves unless a control is tapped, and then only for a moment.
    takes_turns: bool
    decision_seconds: Line


def find(trials: Trials, play: Play, project: Mapping[str, Any]) -> Controls:
    actions = [(one.name, project["actions"].get(one.name, ())) for one in play.effects]
    keys = {f"key:{key}" for name, own in actions if words_of(name) & _NOT_PLAY for key in own}
    named = [one for one in play.effects if not words_of(one.name) & _NOT_PLAY]
    named = [one for one in named if one.name not in keys]
    left_out = {one.name: "by its name" for one in play.effects if one not in named}
    found = _tried_later(trials, play, named)
    player, player_line = _player(found, play.idle)
    left_out |= {one.name: why for one in found if (why := _why_not(one, player))}
    found = [one for one in found if one.name not in left_out]
    left_out |= _doubles(found, player, project)
    found = [one for one in found if one.name not in left_out]
    buttons = [one for one in found if one.name not in (LOOK, POINTER)]
    taps = _taps(trials, buttons)
    lines = _grouped(buttons, taps, player)
    look = next((one for one in found if one.name == LOOK), None)
    if look:
        lines.append(_mouse_look(look))
    elif effects.reads_pointer(project):
        lines += _pointers(trials, play, buttons)
    if not lines:
        raise UndiscoveredError(
            f"gdrl found no controls: {'; '.join(f'{n} {why}' for n, why in left_out.items())}.",
            "controls:\n  - [move_left, move_right]\n  - tap: jump",
        )
    are_all_taps = len(taps) == len(buttons) and not look and bool(buttons)
    takes_turns = are_all_taps and not any(map(_keeps_moving, [play.idle, *taps.values()]))
    # Where the world moves by itself, the moment of a tap matters too.
    is_patient = not _keeps_moving(play.idle)
    return Controls(
        lines,
        left_out,
        player,
        player_line,
        player is not None and any(_only_turns(one, player) for one in found),
        {node.kind for one in found for node in one.exchanged if _is_spawned_in(one, node)},
        takes_turns,
        _pace(trials, buttons, player, takes_turns) if are_all_taps and is_patient else _USUAL_PACE,
    )


def _tried_later(trials: Trials, play: Play, found: list[Effect]) -> list[Effect]:
    """An input may do nothing at first, as against a wall. So the others are played before it."""
    rng, by_name = random.Random(0), {one.name: one for one in found}
    working = [one.name for one in found if one.is_play and one.name not in (LOOK, POINTER)]
    for moment, count in enumerate(PRESSES_BEFORE if working else ()):
        idle = [n for n, one in by_name.items() if not one.changes_world and not one.leads_away]
        others = [working[moment % len(working)], *rng.choices(working, k=count - 1)]
        before = [own for at, name in enumerate(others) for own in holding(name, at * 0.3, 0.2)]
        at = round(0.3 * count + 0.1, 1)
        again = effects.measure(trials, play.start, idle, before, at)[1] if idle else []
        by_name |= {one.name: one for one in again if one.is_play}
    return list(by_name.values())


def _is_camera_rig(path: str, record: Record) -> bool:
    cameras = [one.path for one in record.nodes.values() if one.is_camera]
    rigs = (
        one for one in record.nodes.values() if not one.is_touchable and one.path.count("/") > 2
    )
    holders = [one for one in rigs if any(map(one.contains, cameras))]
    holders = [one for one in holders if not _holds_a_body(one, record)]
    return record.nodes[path].is_camera or any(
        one.path == path or one.contains(path) for one in holders
    )


def _holds_a_body(node: Node, record: Record) -> bool:
    return any(one.is_body and node.contains(one.path) for one in record.nodes.values())


def _movers(effect: Effect) -> list[Node]:
    """What it moves or turns, without the parts of those."""
    paths = [*(effect.moved or effect.turned)]
    nodes = [effect.record.nodes[path] for path in paths if not _is_camera_rig(path, effect.record)]
    return [one for one in nodes if not any(other.contains(one.path) for other in nodes)]


def _player(found: Sequence[Effect], idle: Record) -> tuple[Node | None, Line]:
    movers = [_movers(one) for one in found if one.is_play]
    votes = Counter(node.path for own in movers for node in own)
    if not votes:
        return None, Line(None, "the controls move nothing that was there before")
    nodes = {path: idle.nodes[path] for path in votes if path in idle.nodes}
    ranked = sorted(
        nodes.values(), key=lambda n: (-votes[n.path], not n.is_body, not n.is_scripted)
    )
    if not ranked or any(sum(n.kind == ranked[0].kind for n in own) > 1 for own in movers):
        return None, Line(None, "each control moves several things alike")
    best = ranked[0]
    rivals = [n.path for n in ranked[1:] if votes[n.path] == votes[best.path]]
    rivals = [path for path in rivals if nodes[path].is_body == best.is_body]
    doubt = f"the controls also move {', '.join(rivals[:3])}" if rivals else ""
    return best, Line(best.path, f"{votes[best.path]} of the controls move it", doubt)


def _why_not(effect: Effect, player: Node | None) -> str:
    if effect.leads_away:
        return effect.leads_away
    if player and player.path in effect.record.gone.keys() & {n.path for n in effect.exchanged}:
        return "restarts"
    changed = [*effect.moved, *effect.turned]
    is_own = player is not None and any(p == player.path or player.contains(p) for p in changed)
    if changed and not is_own and not effect.exchanged and not _movers(effect):
        return "only moves the camera"
    if effect.changes_world:
        return ""
    # Such as a shield, which is up while its button is held.
    record, last = effect.record, len(effect.record) - 1
    own = [key for key in effect.variables if player and key[0] == player.path]
    if any(record.value(*key, last) == record.value(*key, 0) for key in own):
        return ""
    return "changes nothing in the world"


def _only_turns(effect: Effect, player: Node) -> bool:
    return player.path in effect.turned and player.path not in effect.moved


def _doubles(
    found: Sequence[Effect], player: Node | None, project: Mapping[str, Any]
) -> dict[str, str]:
    """Names each input that another stands for."""
    by_name, doubles = {one.name: one for one in found}, {}
    for one, other in itertools.combinations(found, 2):
        if one.name in doubles or one.record.trial.seconds != other.record.trial.seconds:
            continue
        if one.record.changes == other.record.changes:
            doubles[other.name] = f"does the same as {one.name}"
    # A script may treat an action and its key differently. A person presses the key.
    for name, keys in project["actions"].items():
        if name in by_name and keys and f"key:{keys[0]}" in by_name.keys() - doubles.keys():
            doubles[name] = f"is pressed as key:{keys[0]}"
    for one in found if LOOK in by_name and player else ():
        aims = one.turned.keys() & by_name[LOOK].turned.keys() and not one.exchanged
        if one.name != LOOK and aims and player and player.path not in one.moved:
            doubles[one.name] = "turns, as the mouse does"
    return doubles


def _trial_with(effect: Effect, own: Sequence[Input], longer: float = 0) -> Trial:
    """The trial that showed the effect, with other inputs in place of the last press."""
    trial = effect.record.trial
    return Trial(trial.start, trial.seconds + longer, [*trial.inputs[:-2], *own])


def _pressed_at(effect: Effect) -> float:
    return effect.record.trial.seconds - HOLD - AFTER


def _tap(trials: Trials, effect: Effect, later: float = 0) -> list[Input]:
    return holding(effect.name, _pressed_at(effect) + later, 1 / trials.tick_rate)


def _is_spawned_in(effect: Effect, node: Node) -> bool:
    return effect.record.born.get(node.path, 0) > effect.record.time_of(_pressed_at(effect))


def _taps(trials: Trials, buttons: Sequence[Effect]) -> dict[str, Record]:
    """By name: the record of a tap, for each button that holding does nothing more for."""
    taps = {}
    records = trials.play(_trial_with(one, _tap(trials, one)) for one in buttons)
    for held, tapped in zip(buttons, records, strict=True):
        release = tapped.time_of(_pressed_at(held) + HOLD)
        spawned = [
            [time for path, time in one.born.items() if time and one.nodes[path].is_touchable]
            for one in (held.record, tapped)
        ]
        acts_on_release = bool(all(spawned)) and min(spawned[1]) < release < min(spawned[0])
        is_alike = not compare(held.name, held.record, tapped).changes_world
        if acts_on_release or (is_alike and held.changes_world):
            taps[held.name] = tapped
    return taps


def _direction(effect: Effect, player: Node | None) -> np.ndarray:
    if player and _only_turns(effect, player):
        way = np.concatenate([np.zeros(3), effect.turned[player.path]])
    else:
        ways = [effect.moved[node.path] for node in _movers(effect) if node.path in effect.moved]
        way = np.concatenate([np.sum([np.zeros(3), *ways], axis=0), np.zeros(3)])
    return np.asarray(way / (np.linalg.norm(way) or 1))


def _are_opposite(one: Effect, other: Effect, player: Node | None) -> bool:
    if words_of(one.name) ^ words_of(other.name) in _OPPOSITE_WORDS:
        return True
    are_for_one = {n.path for n in _movers(one)} & {n.path for n in _movers(other)}
    return bool(are_for_one) and _direction(one, player) @ _direction(other, player) < -0.9


def _grouped(
    buttons: Sequence[Effect], taps: Mapping[str, Record], player: Node | None
) -> list[Line]:
    lines, rest = [], [one for one in buttons if one.name not in taps]
    while rest:
        one = rest.pop(0)
        if other := next((own for own in rest if _are_opposite(one, own, player)), None):
            rest.remove(other)
            lines.append(Line([one.name, other.name], f"opposites: each {_does(one)}"))
        else:
            lines.append(Line(one.name, f"it {_does(one)}"))
    tapped = [one for one in buttons if one.name in taps]
    moves = [one for one in tapped if one.moved]
    for group in filter(None, [moves, *([one] for one in tapped if one not in moves)]):
        names = [one.name for one in group]
        evidence = f"a press {_does(group[0])}, and holding it does no more"
        lines.append(Line({"tap": names if names[1:] else names[0]}, evidence))
    return lines


def _does(effect: Effect) -> str:
    if movers := _movers(effect):
        return f"{'moves' if effect.moved else 'turns'} {movers[0].path.rpartition('/')[2]}"
    if effect.exchanged:
        return f"adds or removes {effect.exchanged[0].kind}"
    return f"changes {effect.variables[0][1].lstrip('@')}" if effect.variables else "turns the view"


def _mouse_look(effect: Effect) -> Line:
    angles = [abs(math.remainder(own[1], math.tau)) for own in effect.turned.values()]
    per_pixel = max(angles, default=0) / (10 * effects.LOOK_PIXELS)
    speed = round(TURNING_SPEED / per_pixel, -1) if per_pixel else 600
    return Line({"mouse": int(min(max(speed, 50), 5000))}, f"mouse look {_does(effect)}")


def _pointers(trials: Trials, play: Play, buttons: Sequence[Effect]) -> list[Line]:
    presses = [own for one in buttons for own in holding(one.name)]
    places = [(0.35, 0.35), (0.65, 0.35), (0.35, 0.65)]
    first, *others = trials.play(
        Trial(play.start, LEAD + HOLD + AFTER, [(LEAD / 2, POINTER, at), *presses]) for at in places
    )
    found = {axis: compare(POINTER, own, first) for axis, own in zip("xy", others, strict=True)}
    return [
        Line({f"pointer_{axis}": POINTER_PLACES}, f"the mouse's {axis} changes what happens")
        for axis, effect in found.items()
        if effect.is_play
    ]


def _keeps_moving(record: Record) -> bool:
    return record.ends_moving(
        node for node in record.nodes.values() if node.dimensions and node.kind
    )


def _pace(
    trials: Trials, buttons: Sequence[Effect], player: Node | None, takes_turns: bool
) -> Line:
    """The shortest time after which the game takes a second tap."""
    pairs = [(one, other) for one in buttons[:2] for other in buttons[:4]]
    longer = GAPS[-1]
    alone = trials.play(_trial_with(one, _tap(trials, one), longer) for one in buttons[:2])
    # An endless runner stands still only until the first tap.
    if player and any(own.ends_moving([player]) for own in alone):
        return _USUAL_PACE
    for gap in GAPS[0 if takes_turns else 1 :]:
        both = trials.play(
            _trial_with(one, _tap(trials, one) + _second_tap(trials, one, other, gap), longer)
            for one, other in pairs
        )
        for (one, _), record in zip(pairs, both, strict=True):
            if compare("", record, alone[buttons.index(one)]).changes_world:
                return Line(gap, "the game takes a second tap that soon")
    return _USUAL_PACE


def _second_tap(trials: Trials, first: Effect, second: Effect, gap: float) -> list[Input]:
    return holding(second.name, _pressed_at(first) + gap, 1 / trials.tick_rate)
