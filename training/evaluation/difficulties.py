"""Picks weaker and stronger policies from one run, by the scores of its checkpoints."""

from __future__ import annotations

import itertools
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from gdrl.bridge.errors import ConfigError
from gdrl.settings.validation import Source
from gdrl.training.evaluation.evaluate import Evaluation, OnProgress
from gdrl.training.evaluation.levels import MAX_STEPS
from gdrl.training.evaluation.players import PlayOptions
from gdrl.training.run.checkpoints import Checkpoint
from gdrl.training.run.folder import RunFolder

#: How far each lies from the lowest score to the highest.
DIFFICULTIES = {"easy": 1 / 3, "medium": 2 / 3, "hard": 1.0}


@dataclass(frozen=True)
class Scored:
    path: Path
    step: int
    score: float


@dataclass(frozen=True)
class Candidates:
    #: From the lowest score to the highest.
    checkpoints: Sequence[Scored]
    #: What the scores are, as a phrase.
    measure: str

    def nearest(self, score: float) -> Scored:
        return min(self.checkpoints, key=lambda one: abs(one.score - score))

    def by_difficulty(self) -> dict[str, Scored]:
        """Each has a higher score than the one before. With too few scores, some are left out."""
        distinct = list({one.score: one for one in self.checkpoints}.values())
        if len(distinct) < len(DIFFICULTIES):
            return ({"easy": distinct[0]} if distinct[1:] else {}) | {"hard": distinct[-1]}
        *weaker, best = distinct
        low = distinct[0].score
        goals = [low + share * (best.score - low) for share in DIFFICULTIES.values()]

        def misfit(chosen: Sequence[Scored]) -> float:
            return sum((one.score - goal) ** 2 for one, goal in zip(chosen, goals, strict=False))

        others = min(itertools.combinations(weaker, len(DIFFICULTIES) - 1), key=misfit)
        return dict(zip(DIFFICULTIES, (*others, best), strict=True))


def score_checkpoints(
    folder: Path, flags: Sequence[Source], episodes: int, on_progress: OnProgress
) -> Candidates:
    """Plays each. Training's own scores lag and include exploring, so they are a last resort."""
    run = RunFolder(folder)
    if not (newest := run.newest_checkpoint() if folder.is_dir() else None):
        raise ConfigError(f"{folder} is not a run with a checkpoint.\nGive a run's folder.")
    paths = [*map(run.milestone_at, run.milestone_steps()), run.best]
    paths += map(run.checkpoint_at, run.checkpoint_steps())
    config, scored = Checkpoint.load(newest).config, dict[int, Scored]()
    # Against itself, a policy breaks even however good it is.
    plays = not config.self_play and bool(flags or not config.env.waits_for_play)
    paths = list(filter(Path.exists, paths))
    for done, path in enumerate(paths):
        on_progress(done, len(paths), 0)
        checkpoint = Checkpoint.load(path)
        if checkpoint.step not in scored:
            score = _played(path, flags, episodes) if plays else checkpoint.score
            if score is not None:
                scored[checkpoint.step] = Scored(path, checkpoint.step, score)
    if not scored:
        raise ConfigError("No episode of this run has ended, so it has no score.\nTrain longer.")
    recorded = "Elo rating" if config.self_play else "mean return in training"
    measure = f"mean return of {episodes} episodes" if plays else recorded
    return Candidates(sorted(scored.values(), key=lambda one: one.score), measure)


def _played(path: Path, flags: Sequence[Source], episodes: int) -> float:
    evaluation = Evaluation(path, flags, PlayOptions())
    result = evaluation.score(episodes, MAX_STEPS, False, lambda *_: None)
    parts = result.get("policies", {"": result}).values()
    return statistics.fmean(own["mean_return"] for own in parts)
