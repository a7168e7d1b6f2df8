"""Draws the returns of several runs in one picture."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from gdrl.training.experiments.runs import Group
from gdrl.training.run.files import atomic_write

POINTS = 200


def draw(groups: Sequence[Group], goal: float, path: Path) -> None:
    """A group is its mean, in a band from its lowest seed to its highest."""
    figure = Figure(figsize=(11, 4.5), dpi=110, layout="constrained")
    panels = figure.subplots(1, 2, sharey=True)
    for panel, axis, label in zip(
        panels, ("step", "seconds"), ("agent steps", "seconds"), strict=True
    ):
        for group in groups:
            curves = [
                np.array([(o[axis], o["episode_return"]) for o in run.lines]).T
                for run in group.runs
            ]
            grid = np.linspace(max(x[0] for x, _ in curves), min(x[-1] for x, _ in curves), POINTS)
            returns = np.array([np.interp(grid, x, y) for x, y in curves])
            (line,) = panel.plot(grid, returns.mean(0), marker="o", markevery=[-1])
            panel.fill_between(
                grid, returns.min(0), returns.max(0), color=line.get_color(), alpha=0.2, linewidth=0
            )
        panel.axhline(goal, color="grey", linestyle=":")
        panel.set_xlabel(label)
        panel.grid(alpha=0.3)
        panel.spines[["top", "right"]].set_visible(False)
    panels[0].set_ylabel("episode return")
    panels[0].xaxis.set_major_formatter(EngFormatter(sep=""))
    names = [*(group.name[:40] for group in groups), "common return"]
    for text in figure.legend(
        panels[0].lines, names, loc="outside right center", frameon=False
    ).get_texts():
        text.set_parse_math(False)
    # A name may have letters that the font lacks.
    with atomic_write(path) as file, warnings.catch_warnings(action="ignore"):
        figure.savefig(file, format="png")
