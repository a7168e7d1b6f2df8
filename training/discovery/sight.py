"""Chooses what a bot observes: variables, the things around it, walls, and a board."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gdrl.training.config.bot_file import Line
from gdrl.training.discovery.controls import Controls
from gdrl.training.discovery.records import AT, THERE, Node, Record, is_number

RANGE_3D = 20.0
MOST_VARIABLES, MOST_TEXTS, MOST_KINDS = 12, 6, 10
#: Of one kind that moves, of one that does not, and of all together.
MOST_MOVING, MOST_RESTING, MOST_THINGS = 6, 4, 24
MOST_CELLS = 400
BRIEF_SECONDS = 10


@dataclass(eq=False)
class _Kind:
    node: Node
    most: int = 0
    moves: bool = False
    comes_or_goes: bool = False
    #: None of them has stayed for long.
    is_brief: bool = True
    #: By variable: the values that it has had.
    values: dict[str, set[Any]] = field(default_factory=dict)
    places: set[tuple[float, float]] = field(default_factory=set)

    @property
    def varying(self) -> list[str]:
        def is_state(own: set[Any]) -> bool:
            return 1 < len(own) <= 30 and all(type(value) in (int, bool) for value in own)

        return [name for name, own in self.values.items() if is_state(own)]


def find(
    records: Sequence[Record], controls: Controls, view: Sequence[float], scored: Sequence[str]
) -> dict[str, Line | list[Line]]:
    """`scored` has the paths of the score and of the endings."""
    player, kinds = controls.player, _kinds(records, controls.player)
    counts = Counter(node.dimensions for node in records[0].nodes.values() if node.dimensions)
    dimensions = player.dimensions if player else max(counts, key=counts.__getitem__, default=2)
    kinds = {name: kind for name, kind in kinds.items() if kind.node.dimensions == dimensions}
    sees: dict[str, Line | list[Line]] = {"dimensions": Line(dimensions)}
    sees["range"] = (
        Line(RANGE_3D, "metres") if dimensions == 3 else Line(round(max(view)), "pixels")
    )
    if controls.turns:
        sees["turns"] = Line(True, "the controls turn the player, so it sees ahead of itself")
    board = _board(kinds) if controls.takes_turns else None
    if player and not board and any(record.has_walls for record in records):
        sees["walls"] = Line(True, "rays to bodies and tile maps")
    if variables := list(_variables(records, player, scored))[:MOST_VARIABLES]:
        sees["variables"] = variables
    if player or not board:
        sees["things"] = list(_things(kinds, controls, scored))
    return sees | ({"board": board} if board else {})


def _kinds(records: Sequence[Record], player: Node | None) -> dict[str, _Kind]:
    kinds: dict[str, _Kind] = {}
    for record in records:
        nodes = _wholes(record, player)
        for node in nodes:
            kind = kinds.setdefault(node.kind, _Kind(node))
            kind.moves |= record.moves(node)
            has_gone = record.gone.get(node.path, len(record)) < record.in_scene
            age = record.gone.get(node.path, record.in_scene) - record.born[node.path]
            kind.is_brief &= age <= record.time_of(BRIEF_SECONDS)
            was_hidden = any(True for _ in record.steps_of(node.path, THERE))
            kind.comes_or_goes |= bool(record.born[node.path]) or has_gone or was_hidden
            for name in node.variables:
                own = (value for _, value in record.changes[node.path, name])
                kind.values.setdefault(name, set()).update(own)
            ground = (0, 1 if node.dimensions == 2 else 2)
            places = (at for _, at in record.changes[node.path, AT][:50] if at)
            kind.places.update((round(at[ground[0]], 1), round(at[ground[1]], 1)) for at in places)
        for time in range(0, record.in_scene, max(1, record.in_scene // 8)):
            there = Counter(node.kind for node in nodes if record.value(node.path, THERE, time))
            for name, count in there.items():
                kinds[name].most = max(kinds[name].most, count)
    return {name: kind for name, kind in kinds.items() if kind.most or kind.comes_or_goes}


def _wholes(record: Record, player: Node | None) -> list[Node]:
    """The things of the world, without their parts and without the levels that hold them."""
    nodes = [node for node in record.in_first_scene() if node.dimensions and node.kind]
    held: Counter[tuple[str, str]] = Counter()
    for node in nodes:
        held.update(
            (above, node.kind) for above in _above(node.path) if node.kind.startswith("res:")
        )
    holders = {path for (path, _), count in held.items() if count >= 3} | {
        *(_above(player.path) if player else ()),
        *(node.path for node in nodes if node.path.count("/") == 2 and not record.born[node.path]),
    }
    things = {node.path for node in nodes} - (holders - {player.path if player else ""})

    def is_part(node: Node) -> bool:
        is_attached = node.is_owned or not node.is_touchable
        return is_attached and not things.isdisjoint(_above(node.path))

    return [node for node in nodes if node.path in things and not is_part(node)]


def _above(path: str) -> Iterator[str]:
    while (path := path.rpartition("/")[0]).count("/") > 1:
        yield path


def _things(
    kinds: Mapping[str, _Kind], controls: Controls, scored: Sequence[str]
) -> Iterator[Line]:
    player = controls.player

    def is_scored(name: str) -> bool:
        return any(path.startswith(f"{name}:") for path in scored)

    others = {n: k for n, k in kinds.items() if not (player and n == player.kind and k.most < 2)}
    has_bodies = any(kind.node.is_touchable for kind in others.values())
    chosen = [
        (name, kind)
        for name, kind in others.items()
        if is_scored(name) or kind.node.is_touchable or (not has_bodies and kind.most)
        if kind.moves or kind.comes_or_goes or not (kind.node.is_wall and kind.node.is_owned)
    ]
    chosen.sort(key=lambda one: (not is_scored(one[0]), not one[1].moves, not one[1].comes_or_goes))
    # Of the player's own shots, the nearest says enough.
    is_shot = {name: name in controls.spawned and not is_scored(name) for name in others}
    crowds = sum(kind.most > 2 and not is_shot[name] for name, kind in chosen[:MOST_KINDS])
    share = max(2, MOST_THINGS // max(1, crowds))
    for name, kind in chosen[:MOST_KINDS]:
        there = kind.most - (player is not None and name == player.kind)
        count = min(max(there, 1), MOST_MOVING if kind.moves else MOST_RESTING, share)
        count = 1 if is_shot[name] and kind.is_brief else count
        variables = {"variables": kind.varying[:2]} if kind.varying else {}
        yield Line({"kind": name, "count": count, **variables}, f"up to {max(there, 1)} at once")
    yield Line({"kind": "other", "count": 1}, "what discovery has not met")


def _variables(
    records: Sequence[Record], player: Node | None, scored: Sequence[str]
) -> Iterator[Line]:
    """Those that go both ways, the player's first. What only grows tells the time at the most."""
    values: dict[tuple[str, str], set[Any]] = {}
    signs: dict[tuple[str, str], set[bool]] = {}
    for record in records:
        nodes = record.in_first_scene()
        kinds = Counter(node.kind for node in nodes)
        for node in (one for one in nodes if one.is_stable and not record.born[one.path]):
            is_own = player is not None and node.path == player.path
            for name in node.variables if is_own or kinds[node.kind] == 1 else ():
                for _, old, new in record.steps_of(node.path, name):
                    values.setdefault((node.path, name), set()).update((old, new))
                    rises = is_number(old) and is_number(new) and new > old
                    signs.setdefault((node.path, name), set()).add(rises)
    for key in sorted(values, key=lambda key: not (player and key[0] == player.path)):
        path, own = ":".join(key), values[key]
        is_flag = all(type(value) is bool for value in own)
        if signs[key] == {True} or (is_flag and path in scored):
            continue
        if not any(isinstance(value, str) for value in own):
            yield Line(path)
        elif len(own) <= MOST_TEXTS:
            yield Line({"path": path, "values": sorted(map(str, own))})


def _board(kinds: Mapping[str, _Kind]) -> Line | None:
    movers = [kind for kind in kinds.values() if kind.moves or kind.comes_or_goes]
    if not (places := [at for kind in movers for at in kind.places]):
        return None
    gaps = np.concatenate([np.diff(np.unique(own)) for own in np.transpose(places)])
    if not len(gaps):
        return None
    spacing, origin = float(gaps.min()), np.array(places[0])

    def is_on_grid(kind: _Kind) -> bool:
        cells = (np.array(list(kind.places)) - origin) / spacing
        return bool(np.abs(cells - cells.round()).max() < 0.1)

    if not all(map(is_on_grid, movers)):
        return None
    pieces = {name: kind for name, kind in kinds.items() if kind.places and is_on_grid(kind)}
    everywhere = np.array([at for kind in pieces.values() for at in kind.places])
    first = everywhere.min(axis=0)
    cells = ((everywhere.max(axis=0) - first) / spacing).round().astype(int) + 1
    if cells.prod() > MOST_CELLS or cells.max() > 64:
        return None
    entries = [
        _pieces(name, kind)
        for name, kind in pieces.items()
        if kind in movers
        or (kind.most < cells.prod() and (kind.node.is_touchable or kind.most > 1))
    ]
    board = {
        "first_cell": first.tolist(),
        "spacing": [round(spacing, 2)] * 2,
        "cells": cells.tolist(),
    }
    return Line(board | {"pieces": entries[:16]}, "all that moves stands on this grid")


def _pieces(name: str, kind: _Kind) -> Any:
    if not kind.varying:
        return name
    variable = kind.varying[0]
    highest = max(kind.values[variable])
    # A good bot gets further than random play.
    count = 2 if highest is True else min(highest + 5, 16)
    return {"kind": name, "variable": variable, "values": count}
