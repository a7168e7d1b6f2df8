"""Keeps checkpoints from all stages of a run, from which weaker bots can be exported."""

from __future__ import annotations

import dataclasses

from gdrl.training.run.checkpoints import Checkpoint
from gdrl.training.run.files import discard
from gdrl.training.run.folder import RunFolder

KEPT = 16


class Milestones:
    """Their steps are spread evenly on a log scale, as learning tends to be."""

    def __init__(self, run: RunFolder) -> None:
        self._run = run
        #: By step. Those that are on disk already have None.
        self._kept: dict[int, Checkpoint | None] = dict.fromkeys(run.milestone_steps())

    def offer(self, checkpoint: Checkpoint) -> None:
        self._kept[checkpoint.step] = dataclasses.replace(checkpoint, opponents=())
        if len(steps := sorted(self._kept)) > KEPT:
            closest = min(range(1, len(steps) - 1), key=lambda at: steps[at + 1] / steps[at - 1])
            del self._kept[steps[closest]]

    def save(self) -> None:
        for step, checkpoint in self._kept.items():
            if checkpoint:
                checkpoint.write(self._run.milestone_at(step))
                self._kept[step] = None
        for step in set(self._run.milestone_steps()).difference(self._kept):
            discard(self._run.milestone_at(step))
