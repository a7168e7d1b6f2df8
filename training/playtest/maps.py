"""Lays out the report's drawings: a map of a level, and the curve of coverage."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from gdrl.training.playtest.coverage import Level
from gdrl.training.playtest.setup import Position, Setup

SHADES = 4
#: Left, top, width and height. A 3D level is seen from above.
Rect = tuple[float, float, float, float]


@dataclass(frozen=True)
class Map:
    """Its shapes are SVG paths."""

    name: str
    places: int
    is_3d: bool
    view: Rect
    walls: str
    #: From the seldom visited to the often visited.
    visited: list[str]
    unreached: str
    unreached_names: list[str]
    #: Each is a finding's number, and its place as shares of the map's width and height.
    pins: list[tuple[int, float, float]]


def map_of(name: str, level: Level, setup: Setup, pins: Iterable[tuple[int, Position]]) -> Map:
    is_3d = len(next(iter(level.visits))) == 3
    size, up = setup.place_size(2 + is_3d), 2 if is_3d else 1

    def flat(box: Sequence[float]) -> Rect:
        return box[0], box[up], box[3], box[3 + up]

    walls, areas = (
        list(map(flat, own)) for own in (level.survey.get("walls", ()), level.unreached.values())
    )
    visits: dict[Rect, int] = {}
    for place, count in level.visits.items():
        rect = place[0] * size, place[min(up, len(place) - 1)] * size, size, size
        visits[rect] = max(count, visits.get(rect, 0))
    view = _view(walls, list(visits), areas, size)
    shown = {rect: count for rect, count in visits.items() if _overlaps(rect, view)}
    most = math.log(max(shown.values(), default=1) + 1)
    shades = {rect: int(SHADES * math.log(count) / most) for rect, count in shown.items()}
    visited = [
        _path(rect for rect, own in shades.items() if own == shade) for shade in range(SHADES)
    ]
    placed = [
        (number, _share(at[0], view[0], view[2]), _share(at[up], view[1], view[3]))
        for number, at in pins
        if len(at) == 2 + is_3d
    ]
    marks = _path(_at_least(own, size / 2) for own in areas)
    return Map(
        name,
        len(level.visits),
        is_3d,
        view,
        _path(walls),
        visited,
        marks,
        list(level.unreached),
        placed,
    )


def _view(walls: list[Rect], visited: list[Rect], areas: list[Rect], size: float) -> Rect:
    """Frames the level, unless its walls are vast. A fall may lead anywhere, and is cut off."""
    reached = _around(visited)
    level = _around([*walls, *areas]) if walls else reached
    if level[2] * level[3] > 50 * reached[2] * reached[3] and max(level[2:]) > 200 * size:
        level = reached
    near = _grown(level, max(level[2:]) / 8)
    inside = [own for own in visited if _overlaps(own, near)]
    return _grown(
        _around([level, *inside] if 2 * len(inside) > len(visited) or walls else visited), size
    )


def _around(rects: Sequence[Rect]) -> Rect:
    left, top = (min(own[axis] for own in rects) for axis in (0, 1))
    right, bottom = (max(own[axis] + own[axis + 2] for own in rects) for axis in (0, 1))
    return left, top, right - left, bottom - top


def _grown(rect: Rect, by: float) -> Rect:
    return rect[0] - by, rect[1] - by, rect[2] + 2 * by, rect[3] + 2 * by


def _at_least(rect: Rect, side: float) -> Rect:
    return _grown(rect, max(side - min(rect[2:]), 0) / 2)


def _overlaps(one: Rect, other: Rect) -> bool:
    return all(-one[axis + 2] < one[axis] - other[axis] < other[axis + 2] for axis in (0, 1))


def _share(value: float, start: float, length: float) -> float:
    return min(max((value - start) / length, 0), 1)


def _path(rects: Iterable[Rect]) -> str:
    return "".join(
        f"M{x:g} {y:g}h{width:g}v{height:g}h{-width:g}z" for x, y, width, height in rects
    )


def curve(points: Sequence[tuple[float, int]]) -> str:
    """The points of a polyline that rises from 0 in a square of 100."""
    seconds, most = max(points[-1][0], 1e-9), max(max(count for _, count in points), 1)
    return " ".join(
        f"{100 * at / seconds:.2f},{100 - 100 * own / most:.2f}" for at, own in [(0, 0), *points]
    )
