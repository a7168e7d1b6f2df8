"""Random play that can be repeated exactly, and compared."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from gdrl.bridge.batch import Arrays, Batch, Decisions
from gdrl.bridge.compare import difference
from gdrl.bridge.pool import Pool
from gdrl.bridge.spec import PolicySpec
from gdrl.training.rollout.collector import Collector
from gdrl.training.rollout.players import Player, ScriptedPlayer, random_actions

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
        """Plays on from the batches of that step. Actions depend on the seed and the step alone."""

        def player(policy: PolicySpec) -> Player:
            return ScriptedPlayer(lambda decisions: self._actions(policy, decisions, step))

        for seen in Collector(pool, list(map(player, pool.spec.policies))).play_from(batches):
            yield seen
            step += 1
            if seconds := self.pause(step):
                time.sleep(seconds)

    def _actions(self, policy: PolicySpec, asked: Decisions, step: int) -> Arrays:
        actions = random_actions(policy, asked, np.random.default_rng([self.seed, step]))
        if self.varied and self.varied[0] == policy.name:
            others = random_actions(policy, asked, np.random.default_rng([self.seed, step, 1]))
            actions[self.varied[1]] = others[self.varied[1]]
        return actions


def divergence(
    pool: Pool, now: Iterator[list[Batch]], before: Sequence[list[Batch]], first: int = 0
) -> str | None:
    for step, (theirs, ours) in enumerate(zip(before, now, strict=False), first):
        if found := difference(ours, theirs, lambda agent: pool.member(agent).name):
            return f"At step {step}, {found}."
    return None
