"""Defines what one step returns for one policy. The caller owns the arrays that it gets."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

import numpy as np

Arrays = dict[str, np.ndarray]
#: What `record_stat` was given, by name.
Stats = dict[str, list[float]]
#: The named parts of a reward.
Terms = dict[str, float]


class Reason(IntEnum):
    """Says why an episode ended. `LOST` means that its game crashed or froze."""

    TERMINATED = 0
    TRUNCATED = 1
    LOST = 2


@dataclass(slots=True)
class Rows:
    """Holds one row for each agent. `infos`, `stats` and `terms` are None when no row has any."""

    ids: np.ndarray
    obs: Arrays
    rewards: np.ndarray
    infos: list[dict[str, Any]] | None
    stats: list[Stats] | None
    terms: list[Terms] | None = field(default=None, kw_only=True)

    def __len__(self) -> int:
        return len(self.ids)


@dataclass(slots=True)
class Decisions(Rows):
    """Holds the agents that wait for an action. The reward is 0 where an episode just began."""

    began: np.ndarray
    masks: Arrays


@dataclass(slots=True)
class Endings(Rows):
    """Holds the agents whose episode ended, with its final observation and last reward."""

    reasons: np.ndarray


@dataclass(slots=True)
class Batch:
    """Holds one policy's step. An agent that ends and restarts in it is in both parts."""

    decisions: Decisions
    endings: Endings | None


def merge(batches: Sequence[Batch]) -> Batch:
    asked = [batch.decisions for batch in batches]
    began = np.concatenate([part.began for part in asked])
    masks, terms = _join([part.masks for part in asked]), _join_terms(asked)
    decisions = Decisions(*_merge_rows(asked), began, masks, terms=terms)
    ended = [batch.endings for batch in batches if batch.endings]
    if not ended:
        return Batch(decisions, None)
    reasons = np.concatenate([part.reasons for part in ended])
    return Batch(decisions, Endings(*_merge_rows(ended), reasons, terms=_join_terms(ended)))


def _merge_rows(parts: Sequence[Rows]) -> tuple[np.ndarray, Arrays, np.ndarray, Any, Any]:
    return (
        np.concatenate([part.ids for part in parts]),
        _join([part.obs for part in parts]),
        np.concatenate([part.rewards for part in parts]),
        _join_maps(parts, [part.infos for part in parts]),
        _join_maps(parts, [part.stats for part in parts]),
    )


def _join_terms(parts: Sequence[Rows]) -> list[Terms] | None:
    return _join_maps(parts, [part.terms for part in parts])


def _join(parts: Sequence[Arrays]) -> Arrays:
    return {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}


def _join_maps(parts: Sequence[Rows], maps: Sequence[Any]) -> list[dict[str, Any]] | None:
    if not any(maps):
        return None
    filled = (own or [{} for _ in part.ids] for part, own in zip(parts, maps, strict=True))
    return [entry for own in filled for entry in own]
