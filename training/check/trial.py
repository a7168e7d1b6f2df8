"""Random play that can be repeated exactly, and compared."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from gdrl.bridge.batch import Arrays, Batch
from gdrl.bridge.compare import difference
from gdrl.bridge.pool import Pool
from gdrl.bridge.spec import PolicySpec
from gdrl.training.bench import random_actions

Steps = list[list[Batch]]


@dataclass(frozen=True)
class Trial:
    seed: int
    #: Seconds to think for, before the step of this number.
    pause: Callable[[int], float] = lambda _: 0
    #: A policy's name and one of its actions, which is drawn otherwise.
    varied: tuple[str, str] | None = None

    def play(self, pool: Pool) -> Iterator[list[Batch]]:
        return self.go_on(pool, pool.reset(self.seed), 0)

    def go_on(self, pool: Pool, batches: list[Batch], step: int) -> Iterator[list[Batch]]:
        while True:
            yield batches
            step += 1
            if seconds := self.pause(step):
                time.sleep(seconds)
            pool.send(
                [
                    self._actions(*pair, step)
                    for pair in zip(pool.spec.policies, batches, strict=True)
                ]
            )
            batches = pool.receive()

    def _actions(self, policy: PolicySpec, batch: Batch, step: int) -> Arrays:
        actions = random_actions(policy, batch.decisions, np.random.default_rng([self.seed, step]))
        if self.varied and self.varied[0] == policy.name:
            others = random_actions(
                policy, batch.decisions, np.random.default_rng([self.seed, step, 1])
            )
            actions[self.varied[1]] = others[self.varied[1]]
        return actions


def divergence(
    pool: Pool, now: Iterator[list[Batch]], before: Sequence[list[Batch]], first: int = 0
) -> str | None:
    for step, (theirs, ours) in enumerate(zip(before, now, strict=False), first):
        if found := difference(ours, theirs, lambda agent: pool.member(agent).name):
            return f"At step {step}, {found}."
    return None
