"""Draws a run's learning curves as curve.png."""

from __future__ import annotations

import gc
import math
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from gdrl.bridge.rewards import OTHER
from gdrl.training.rollout.scorer import TERM
from gdrl.training.run.files import atomic_write

MOST_POLICIES, MOST_STATS, MOST_TERMS = 6, 12, 10
#: With more panels than this, they stand in two columns.
ONE_COLUMN = 4


def draw(lines: Sequence[Mapping[str, float]], title: str, path: Path) -> None:
    # A name may have letters that the font lacks.
    with atomic_write(path) as file, warnings.catch_warnings(action="ignore"):
        _figure(lines, title).savefig(file, format="png")
    # A figure is megabytes in cycles, and among torch's objects the collector seldom gets to them.
    gc.collect()


def _figure(lines: Sequence[Mapping[str, float]], title: str) -> Figure:
    known = sorted({name for line in lines for name in line})
    stats = [name for name in known if name.startswith("stats/")]
    returns = [n for n in known if n.startswith("policies/") and n.endswith("/episode_return")]
    names = returns[:MOST_POLICIES] or ["episode_return"]
    terms = [name for name in known if name.startswith(TERM)]
    names += [TERM] if set(terms) - {TERM + OTHER} else []
    names += [*sorted({"elo", "lesson"} & set(known)), *stats[:MOST_STATS]]
    columns = 1 if len(names) <= ONE_COLUMN else 2
    rows = math.ceil(len(names) / columns)
    figure = Figure(figsize=(4 + 4 * columns, 2 + 2 * rows), dpi=110, layout="constrained")
    panels = figure.subplots(rows, columns, sharex=True, squeeze=False).ravel()
    panels[-1].set_visible(len(panels) == len(names))
    for panel, name in zip(panels, names, strict=False):
        series = {
            "training": name,
            **{f"{own} levels": f"eval/{own}/{name}" for own in ("train", "test")},
        }
        if name == TERM:
            series = {key.removeprefix(TERM)[:30]: key for key in terms[:MOST_TERMS]}
        for title_of, key in series.items():
            if points := [(line["step"], line[key]) for line in lines if key in line]:
                marker = "o" if len(points) < 10 or key.startswith("eval/") else ""
                if key == name:  # With gaps where it had no value.
                    points = [(line["step"], line.get(key, math.nan)) for line in lines]
                panel.plot(*zip(*points, strict=True), marker=marker, label=title_of)
        if len(panel.lines) > 1 or name == TERM:
            # Given apart, so that a label may begin with an underscore.
            labels = [str(one.get_label()) for one in panel.lines]
            for text in panel.legend(panel.lines, labels, frameon=False).get_texts():
                text.set_parse_math(False)
        elif not panel.lines:
            panel.text(0.5, 0.5, "No episode has ended yet", ha="center")
        label = name.removeprefix("stats/").removeprefix("policies/").replace("_", " ")
        panel.set_ylabel("reward terms" if name == TERM else label[:40], parse_math=False)
        panel.grid(alpha=0.3)
        panel.spines[["top", "right"]].set_visible(False)
    figure.suptitle(title[:80], parse_math=False)
    for panel in panels[len(names) - columns : len(names)]:
        panel.set_xlabel("agent steps")
        panel.tick_params(labelbottom=True)
    panels[-1].xaxis.set_major_formatter(EngFormatter(sep=""))
    return figure
