"""Inputs over time: a move, a list of moves, and the tree of routes that share their beginnings."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import msgpack

#: Has `ticks`, and what is pressed meanwhile. finding_file.py lists its keys. It is never changed.
Move = dict[str, Any]
#: What a move does only as it begins.
_AT_ITS_START = ("tap", "click", "pointer")


def ticks_in(moves: Iterable[Move]) -> int:
    return sum(move["ticks"] for move in moves)


def wait(ticks: int) -> list[Move]:
    return [{"ticks": ticks}] if ticks > 0 else []


def until(moves: Sequence[Move], tick: int) -> list[Move]:
    kept = []
    for move in moves:
        if tick <= 0:
            break
        kept.append(move if move["ticks"] <= tick else {**move, "ticks": tick})
        tick -= move["ticks"]
    return kept


def since(moves: Sequence[Move], tick: int) -> list[Move]:
    for at, move in enumerate(moves):
        if tick < move["ticks"]:
            rest = {**_held(move), "ticks": move["ticks"] - tick} if tick else move
            return [rest, *moves[at + 1 :]]
        tick -= move["ticks"]
    return []


def merged(moves: Iterable[Move]) -> list[Move]:
    """The same inputs in as few moves as they take."""
    joined: list[Move] = []
    for move in moves:
        if joined and not move.keys() & _AT_ITS_START and _held(move) == _held(joined[-1]):
            joined[-1] = {**joined[-1], "ticks": joined[-1]["ticks"] + move["ticks"]}
        else:
            joined.append(move)
    return joined


def _held(move: Move) -> Move:
    return {key: value for key, value in move.items() if key not in ("ticks", *_AT_ITS_START)}


@dataclass(frozen=True, eq=False, slots=True)
class Route:
    """Follows its parent up to a tick, and then plays moves of its own."""

    #: That of the game's random numbers.
    seed: int
    parent: Route | None = None
    branches_at: int = 0
    packed_moves: bytes = msgpack.packb([])
    #: Some of the states that its own moves pass, each of which begins with its tick.
    waypoints: Sequence[Any] = ()

    def branch(self, tick: int, moves: Sequence[Move], waypoints: Sequence[Any]) -> Route:
        return Route(self.seed, self if tick else None, tick, msgpack.packb(moves), waypoints)

    def waypoints_until(self, tick: int) -> Iterator[Any]:
        """The latest first."""
        route: Route | None = self
        while route:
            yield from (own for own in reversed(route.waypoints) if own[0] < tick)
            tick, route = min(tick, route.branches_at), route.parent

    def moves(self, tick: int) -> list[Move]:
        """Those from a fresh start up to that tick."""
        parts, route = [], self
        while True:
            parts.append(until(msgpack.unpackb(route.packed_moves), tick - route.branches_at))
            if route.parent is None:
                return [move for part in reversed(parts) for move in part]
            route, tick = route.parent, min(tick, route.branches_at)
