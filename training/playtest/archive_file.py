"""Saves a search's progress as msgpack, and loads it for a later run."""

from __future__ import annotations

import dataclasses
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgpack

from gdrl.bridge.errors import ConfigError
from gdrl.training.playtest.archive import Archive, Cell
from gdrl.training.playtest.coverage import Coverage, Level
from gdrl.training.playtest.rollouts import Facts
from gdrl.training.playtest.routes import Route
from gdrl.training.playtest.search import Progress
from gdrl.training.playtest.setup import Setup
from gdrl.training.playtest.states import States
from gdrl.training.run.files import atomic_write

FORMAT = 1


def save(path: Path, progress: Progress, version: str) -> None:
    """`version` names the game, and all else that the progress holds only for."""
    cells, coverage = progress.archive.cells, progress.coverage
    levels = {
        name: [level.survey, list(level.visits.items()), level.unreached, level.fence]
        for name, level in coverage.levels.items()
    }
    content = {
        "format": FORMAT,
        "version": version,
        "setup": progress.setup.model_dump(),
        **{name: getattr(progress, name) for name in ("start", "rollouts", "steps", "seconds")},
        "noise": sorted(progress.states.noise),
        "refinement": progress.states.refinement,
        "cells": _packed(cells),
        "inherited": _packed(progress.inherited),
        "levels": levels,
        "scenes": coverage.scenes,
        "history": coverage.history,
    }
    with atomic_write(path) as file:
        file.write(msgpack.packb(content))


def load(path: Path) -> tuple[Progress, str]:
    try:
        said = msgpack.unpackb(path.read_bytes())
        if said["format"] > FORMAT:
            raise ConfigError(f"{path} was written by a newer gdrl.\nUpgrade gdrl to open it.")
        setup = Setup.model_validate(said["setup"])
        states = States(setup, said["noise"], said["refinement"])
        levels = {
            name: Level(survey, Counter({tuple(place): count for place, count in visits}), *rest)
            for name, (survey, visits, *rest) in said["levels"].items()
        }
        coverage = Coverage(levels, said["scenes"], list(map(tuple, said["history"])))
        archive, inherited = Archive(states, _cells(said["cells"])), _cells(said["inherited"])
        counts = said["rollouts"], said["steps"], said["seconds"]
        progress = Progress(setup, said["start"], states, archive, coverage, inherited, *counts)
        return progress, said["version"]
    except ConfigError:
        raise
    except (ValueError, TypeError, LookupError, AttributeError):
        raise ConfigError(
            f"{path} is damaged.\nDelete it to search anew. The findings beside it are kept."
        ) from None


def _packed(cells: Sequence[Cell]) -> dict[str, Any]:
    """Lists each route and each set of facts once. A route comes after its parent."""
    numbers: dict[Route | None, int] = {None: -1}
    for cell in cells:
        line: list[Route] = []
        route: Route | None = cell.route
        while route and route not in numbers:
            line.append(route)
            route = route.parent
        for route in reversed(line):
            numbers[route] = len(numbers) - 1
    facts = {id(cell.facts): cell.facts for cell in cells}
    rows = {key: row for row, key in enumerate(facts)}
    fields = [field.name for field in dataclasses.fields(Facts)]
    return {
        "routes": [
            [own.seed, numbers[own.parent], own.branches_at, own.packed_moves]
            for own in filter(None, numbers)
        ],
        "facts": [{name: getattr(own, name) for name in fields} for own in facts.values()],
        "cells": [
            [
                numbers[own.route],
                own.tick,
                own.position,
                rows[id(own.facts)],
                own.is_doomed,
                own.visits,
            ]
            for own in cells
        ],
    }


def _cells(packed: dict[str, Any]) -> list[Cell]:
    routes: list[Route] = []
    for seed, parent, branches_at, moves in packed["routes"]:
        routes.append(Route(seed, routes[parent] if parent >= 0 else None, branches_at, moves))
    facts = [
        Facts(**own | {name: tuple(own[name]) for name in ("screen", "buttons")})
        for own in packed["facts"]
    ]
    return [
        Cell(routes[route], tick, tuple(position), facts[row], *rest)
        for route, tick, position, row, *rest in packed["cells"]
    ]
