"""Turns the batches of a step message into checked arrays."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from gdrl.bridge.batch import Arrays, Batch, Decisions, Endings, Reason, Stats
from gdrl.bridge.errors import GameError
from gdrl.bridge.spec import PolicySpec, Space

# Learners hold rewards as float32, where a larger one would become infinite.
_LARGEST_REWARD = 3e38
_IDS, _REWARDS = np.dtype("<i4"), np.dtype("<f8")
_WIRE_TYPES = {name: np.dtype(name).newbyteorder("<") for name in ("float32", "int32", "uint8")}


class BatchDecoder:
    """A malformed batch raises KeyError, IndexError, TypeError or ValueError."""

    def __init__(self, first_id: int) -> None:
        #: Added to the game's own ids, which keeps those of different instances apart.
        self.first_id = np.int64(first_id)
        self.names: dict[int, str] = {}
        self.step = 0
        self._last_ids = b"", np.empty(0, np.int64)

    def decode(self, policy: PolicySpec, entry: dict[str, Any]) -> Batch:
        endings = None
        if ended := entry.get("endings"):
            rows = self._rows(policy, ended)
            reasons = np.frombuffer(ended["reasons"], "u1").reshape(len(rows[0])).copy()
            if (reasons > Reason.TRUNCATED).any():
                raise ValueError("unknown reason for an ending")
            endings = Endings(*rows, reasons)
        rows = self._rows(policy, entry)
        began = np.zeros(len(rows[0]), bool)
        if "began" in entry:
            began[np.frombuffer(entry["began"], "<u4")] = True
        masks = _masks(policy, entry["masks"], len(began)) if policy.masked else {}
        for key, mask in masks.items():
            if not (possible := mask.any(axis=1)).all():
                what = f'a mask for action "{key}" that allows nothing,'
                raise self._fault(rows[0][np.argmin(possible)], what, "End the episode instead.")
        return Batch(Decisions(*rows, began, masks), endings)

    def _rows(
        self, policy: PolicySpec, entry: dict[str, Any]
    ) -> tuple[np.ndarray, Arrays, np.ndarray, Any, Any]:
        ids = self._ids(entry["ids"])
        obs = {
            space.key: self._observation(space, raw, ids)
            for space, raw in zip(policy.observations, entry["obs"], strict=True)
        }
        rewards = np.frombuffer(entry["rewards"], _REWARDS).copy()
        if len(rewards) != len(ids):
            raise ValueError("each agent needs one reward")
        if not sum(map(abs, rewards.tolist())) < _LARGEST_REWARD:
            row = int(np.argmax(np.abs(rewards)))
            raise self._fault(ids[row], f"the reward {rewards[row]}", "Rewards must be finite.")
        infos, stats = entry.get("infos"), entry.get("stats")
        for maps in (infos, stats):
            if maps is not None and [type(item) for item in maps] != [dict] * len(ids):
                raise ValueError("infos and stats need a map for each agent")
        if stats is not None:
            self._check_stats(stats, ids)
        return ids, obs, rewards, infos, stats

    def _ids(self, raw: bytes) -> np.ndarray:
        if raw != self._last_ids[0]:
            self._last_ids = raw, np.add(np.frombuffer(raw, _IDS), self.first_id, dtype=np.int64)
        return self._last_ids[1].copy()

    def _observation(self, space: Space, raw: bytes, ids: np.ndarray) -> np.ndarray:
        values = np.frombuffer(raw, _WIRE_TYPES[space.dtype]).reshape(len(ids), *space.shape)
        if space.choices:
            sound = (values >= 0) & (values < space.choices)
        elif space.dtype == "float32":
            sound = np.isfinite(values)
        else:
            return values.copy()
        if np.count_nonzero(sound) != sound.size:  # Three times as fast as all().
            at = int(np.argmin(sound))
            row, index = divmod(at, space.width)
            what = f'{values.flat[at]} for observation "{space.key}" at index {index},'
            if space.choices:
                raise self._fault(ids[row], what, f"It must be from 0 to {space.choices - 1}.")
            raise self._fault(
                ids[row], what, "Observations must be finite: look for a division by zero."
            )
        return values.astype(np.int64) if space.choices else values.copy()

    def _check_stats(self, stats: list[Stats], ids: np.ndarray) -> None:
        for agent, recorded in zip(ids, stats, strict=True):
            for name, values in recorded.items():
                if not values or not isinstance(name, str):
                    raise ValueError("a stat needs a name and values")
                if not math.isfinite(total := sum(values)):
                    raise self._fault(agent, f'{total} for stat "{name}"', "Stats must be finite.")

    def _fault(self, agent: int, what: str, remedy: str) -> GameError:
        name = self.names.get(int(agent), agent)
        return GameError(f"Agent {name} sent {what} at step {self.step}.\n{remedy}")


def _masks(policy: PolicySpec, packed: list[bytes], rows: int) -> Arrays:
    discrete = [space for space in policy.actions if space.choices]
    return {
        space.key: np.frombuffer(raw, "u1").reshape(rows, space.choices) != 0
        for space, raw in zip(discrete, packed, strict=True)
    }
