"""Writes a playtest's report, as one page that needs no other file."""

from __future__ import annotations

import base64
from importlib import resources

import jinja2

from gdrl.bridge.text import printable
from gdrl.training.playtest import maps
from gdrl.training.playtest.outcome import Outcome
from gdrl.training.playtest.routes import Move

MOST_MAPS = 30
#: If the last quarter of the search added more than this share of the places, longer would help.
STILL_RISING = 0.02
TITLES = {
    "crash": "Crash",
    "hang": "Hang",
    "error": "Error",
    "rule": "Broken rule",
    "stuck": "Stuck",
    "out_of_bounds": "Out of bounds",
    "leak": "Leak",
    "slow": "Slow tick",
}


def as_html(outcome: Outcome) -> str:
    progress, coverage = outcome.progress, outcome.progress.coverage
    levels = [(name, level) for name, level in coverage.levels.items() if level.visits]
    pins = [
        (own.finding.level, (at, own.finding.position))
        for at, own in enumerate(outcome.findings, 1)
    ]
    drawn = [
        maps.map_of(name, level, progress.setup, (pin for own, pin in pins if own == name))
        for name, level in levels[:MOST_MAPS]
    ]
    # A game with no player has no places.
    unit, column = ("places", 1) if coverage.places else ("states", 2)
    points = [(row[0], int(row[column])) for row in coverage.history] or [(0, 0)]
    earlier = max((count for at, count in points if at <= 0.75 * points[-1][0]), default=0)
    added = max(points[-1][1] - earlier, 0)
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {"number": "{:,}".format, "duration": _duration, "described": _described}
    environment.filters["base64"] = lambda content: base64.b64encode(content).decode()
    template = resources.files(__package__).joinpath("report.html").read_text(encoding="utf-8")
    page = environment.from_string(template).render(
        outcome=outcome,
        progress=progress,
        coverage=coverage,
        titles=TITLES,
        maps=drawn,
        undrawn=len(levels) - len(drawn),
        curve=maps.curve(points),
        unit=unit,
        points=points,
        added=added,
        is_rising=added > STILL_RISING * points[-1][1],
    )
    return printable(page)


def _duration(seconds: float) -> str:
    if seconds >= 5400:
        return f"{seconds / 3600:.1f} h"
    return (
        f"{seconds / 60:.1f} min"
        if seconds >= 90
        else f"{round(seconds, 1 if seconds < 10 else None)} s"
    )


def _described(move: Move) -> str:
    verbs = {
        "hold": "hold",
        "tap": "tap",
        "click": "click",
        "pointer": "point at",
        "look": "look by",
    }
    parts = [
        f"{verb} {', '.join(map(str, move[key])) if isinstance(move[key], list) else move[key]}"
        for key, verb in (verbs | {"act": "act"}).items()
        if key in move
    ]
    return "; ".join(parts) or "wait"
