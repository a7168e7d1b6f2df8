"""Samples which actions are taken and how rewards are paid, for advice on a run."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from gdrl.bridge.batch import Arrays, Batch, Reason
from gdrl.bridge.rewards import OTHER
from gdrl.bridge.spec import PolicySpec, Space
from gdrl.training.rollout.scorer import Scores

#: Scores under these names are no metrics. Each is a list of shares.
USAGE = "usage/"
REWARDED, FAILED, PAID = f"{USAGE}rewarded", f"{USAGE}failed", f"{USAGE}paid/"
#: One step in this many is looked at. A prime keeps out of step with a game's rhythms.
EVERY = 7
#: With more choices or values than this, a rare one is no surprise.
MOST_COLUMNS = 16


def chosen(policy: int, key: Space, choice: int) -> str:
    return f"{USAGE}chosen/{policy}/{key.key}/{choice}"


def at_bound(policy: int, key: Space, index: int, side: str) -> str:
    return f"{USAGE}{side}/{policy}/{key.key}/{index}"


class UsageMonitor:
    def __init__(self, policies: Sequence[PolicySpec]) -> None:
        self._policies = policies
        self._steps, self._was_rewarded = 0, False
        self._start_afresh()

    def add(self, batches: Sequence[Batch], actions: Sequence[Arrays]) -> None:
        self._steps += 1
        is_sampled = self._steps % EVERY == 0
        for batch in batches:
            decisions, endings = batch.decisions, batch.endings
            if not self._was_rewarded and any(p.rewards.any() for p in (decisions, endings) if p):
                self._was_rewarded, self._scores[REWARDED] = True, [1.0]
            if endings:
                failed = (endings.reasons == Reason.TERMINATED) & (endings.rewards <= 0)
                self._scores[FAILED] += failed.tolist()
            if is_sampled:
                self._count_payments(decisions.rewards.tolist(), decisions.terms)
        if is_sampled:
            self._actions.append(actions)

    def take(self) -> Scores:
        scores = dict(self._scores)
        scores |= {PAID + name: [count / self._rows] for name, count in self._payments.items()}
        for at, policy in enumerate(self._policies):
            for key in policy.actions:
                taken = [step[at][key.key] for step in self._actions if step]
                if sum(map(len, taken)) and (key.choices or key.width) <= MOST_COLUMNS:
                    scores |= _shares(at, key, np.concatenate(taken))
        self._start_afresh()
        return scores

    def _count_payments(self, rewards: list[float], terms: list[dict[str, float]] | None) -> None:
        self._rows += len(rewards)
        for reward, own in zip(rewards, terms or [{}] * len(rewards), strict=True):
            for name, value in {**own, OTHER: reward - sum(own.values())}.items():
                self._payments[name] += abs(value) > 1e-9

    def _start_afresh(self) -> None:
        self._scores: Scores = defaultdict(list)
        self._actions: list[Sequence[Arrays]] = []
        self._payments: dict[str, int] = defaultdict(int)
        self._rows = 0


def _shares(policy: int, key: Space, taken: np.ndarray) -> Scores:
    if key.choices:
        shares = np.bincount(taken.astype(int), minlength=key.choices) / len(taken)
        return {chosen(policy, key, choice): [float(own)] for choice, own in enumerate(shares)}
    unit = key.to_unit(taken).reshape(len(taken), -1)
    return {
        at_bound(policy, key, index, side): [float(share)]
        for side, sign in (("low", -1), ("high", 1))
        for index, share in enumerate((sign * unit > 0.98).mean(0))
    }
