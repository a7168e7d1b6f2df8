"""Says how runs differ, which did better, and whether that is more than noise."""

from __future__ import annotations

import logging
import math
from collections.abc import Sequence
from statistics import fmean, median, variance
from typing import Any

from gdrl.training.evaluation.episodes import interval_of, t_value
from gdrl.training.experiments.runs import GAME_VERSION, Group
from gdrl.training.rollout.scorer import under

log = logging.getLogger("gdrl")


def compare(groups: Sequence[Group]) -> dict[str, Any]:
    """What `gdrl compare --json` prints. The best group comes first."""
    _warn_of_other_tasks(groups)
    groups = sorted(groups, key=lambda group: -fmean(group.samples))
    settings = [group.runs[0].settings() for group in groups]
    keys = dict.fromkeys(key for own in settings for key in own)
    differing = [key for key in keys if any(o.get(key) != settings[0].get(key) for o in settings)]
    goal = min(run.final for group in groups for run in group.runs)
    rows = [
        {
            "name": group.name,
            "runs": [str(run.path) for run in group.runs],
            "settings": {key: own.get(key) for key in differing},
            **_scores(group, goal),
            "verdict": "best" if group is groups[0] else _verdict(groups[0], group),
        }
        for group, own in zip(groups, settings, strict=True)
    ]
    return {"common_return": goal, "groups": rows}


def _scores(group: Group, goal: float) -> dict[str, Any]:
    reached = [run.first_at(goal) for run in group.runs]
    stats = [under("stats/", run.lines[-1]) for run in group.runs]
    shared = [name for name in stats[0] if all(name in own for own in stats)]
    return {
        "final_return": fmean(group.samples),
        "return_interval": interval_of(group.samples),
        "stats": {name: fmean(own[name] for own in stats) for name in shared},
        "steps_to_common_return": median(line["step"] for line in reached),
        "seconds_to_common_return": median(line["seconds"] for line in reached),
    }


def _verdict(best: Group, other: Group) -> str:
    """By Welch's t-test at 95%. Where only one side has seeds, their spread stands for both."""
    if best.runs[0].config.weights() != other.runs[0].config.weights():
        return "has other rewards"
    pair, gap = (best, other), fmean(best.samples) - fmean(other.samples)
    seeded = [group for group in pair if group.runs[1:]]
    if len(seeded) == 1:
        count = len(seeded[0].runs)
        margin = t_value(count - 1) * math.sqrt(variance(seeded[0].samples) * (1 + 1 / count))
    elif min(len(group.samples) for group in pair) < 2:
        margin = math.inf
    else:
        errors = [(variance(g.samples) / len(g.samples), len(g.samples) - 1) for g in pair]
        total = sum(error for error, _ in errors)
        freedom = total**2 / sum(error**2 / count for error, count in errors) if total else 1
        margin = t_value(max(1, round(freedom))) * math.sqrt(total)
    if gap <= margin:
        return "within the noise"
    return "worse" if seeded else "worse on this seed"


def _warn_of_other_tasks(groups: Sequence[Group]) -> None:
    configs = [group.runs[0].config for group in groups]
    if len(games := sorted({config.env.name for config in configs})) > 1:
        log.warning("These runs are of different games: %s.", ", ".join(games))
    elif len({group.runs[0].settings()[GAME_VERSION] for group in groups}) > 1:
        log.warning("The game was edited between these runs. If its rewards were, judge by a stat.")
    if any(config.weights() != configs[0].weights() for config in configs):
        log.warning("These runs weigh their rewards differently, so judge them by a stat.")
    if any(config.self_play for config in configs):
        log.warning("In self-play, returns say little. Use gdrl eval --opponent.")
