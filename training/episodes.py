"""Follows batches, and keeps recent averages of returns, lengths and recorded stats."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import Any

import numpy as np

from gdrl.bridge.batch import Batch, Reason

WINDOW = 100


class EpisodeLog:
    """For a fixed set of agents under same-step autoreset."""

    def __init__(self, agents: Sequence[int], state: dict[str, Any] | None = None) -> None:
        self.count: int = state["count"] if state else 0
        self._row_of = {agent: row for row, agent in enumerate(agents)}
        self._returns = np.zeros(len(agents))
        self._began_at = np.zeros(len(agents), np.int64)
        self._step = 0
        self._recent: dict[str, list[float]] = defaultdict(list)
        self._recent.update(
            {name: list(own) for name, own in (state or {}).get("recent", {}).items()}
        )
        self._fresh: dict[str, int] = defaultdict(int)

    def add(self, batch: Batch) -> None:
        decisions, endings = batch.decisions, batch.endings
        if len(decisions) != len(self._returns):
            return  # The environment is about to refuse this batch.
        self._step += 1
        if endings:
            for agent, reward, reason in zip(
                endings.ids.tolist(),
                endings.rewards.tolist(),
                endings.reasons.tolist(),
                strict=True,
            ):
                if reason != Reason.LOST and (row := self._row_of.get(agent)) is not None:
                    self.count += 1
                    self._note("episode_return", [float(self._returns[row]) + reward])
                    self._note("episode_length", [float(self._step - self._began_at[row])])
        self._returns += decisions.rewards
        self._returns[decisions.began] = 0
        self._began_at[decisions.began] = self._step
        for part in (endings, decisions):
            for stats in (part and part.stats) or ():
                for name, values in stats.items():
                    self._note(f"stats/{name}", values)

    def averages(self) -> dict[str, float]:
        """Of each quantity's last 100 values, or of all since the last call if they are more."""
        result = {}
        for name, values in self._recent.items():
            result[name] = fmean(values[-max(WINDOW, self._fresh[name]) :])
            del values[:-WINDOW]
        self._fresh.clear()
        return result

    def state(self) -> dict[str, Any]:
        recent = {name: values[-WINDOW:] for name, values in self._recent.items()}
        return {"count": self.count, "recent": recent}

    def _note(self, name: str, values: list[float]) -> None:
        self._recent[name] += values
        self._fresh[name] += len(values)
