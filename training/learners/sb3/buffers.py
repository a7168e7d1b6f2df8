"""The buffer that SB3's on-policy updates draw from. It holds trajectories of any length."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from sb3_contrib.common.recurrent.type_aliases import RecurrentRolloutBufferSamples, RNNStates
from stable_baselines3.common.type_aliases import RolloutBufferSamples

from gdrl.bridge.batch import Arrays


class RolloutBuffer:
    """A finished rollout: trajectories end to end, with their values and advantages."""

    def __init__(
        self,
        steps: Arrays,
        lengths: Sequence[int],
        values: np.ndarray,
        advantages: np.ndarray,
        device: Any,
        rng: np.random.Generator,
    ) -> None:
        self.values, self.returns = values, values + advantages
        self._columns = steps["inputs"], steps["actions"], values, steps["log_probs"], advantages
        self._memories, self._device, self._rng = steps.get("memories"), device, rng
        self._starts = np.zeros(len(values), bool)
        self._starts[np.cumsum(lengths) - lengths] = True

    def add(self, advantages: np.ndarray) -> None:
        """Adds advantages of another critic's. They change nothing that this one learns."""
        self._columns[-1][:] += advantages

    def get(self, batch_size: int | None = None) -> Iterator[Any]:
        """Gives equal minibatches of about that size, so that no tiny one is left over."""
        size = len(self.values)
        parts = max(1, round(size / batch_size)) if batch_size else 1
        if self._memories is None:
            for rows in np.array_split(self._rng.permutation(size), parts):
                yield RolloutBufferSamples(*self._tensors(rows))
        else:
            for rows in np.array_split(np.roll(np.arange(size), self._rng.integers(size)), parts):
                yield self._sequences(rows, self._memories)

    def _tensors(self, rows: np.ndarray) -> list[torch.Tensor]:
        return [
            torch.from_numpy(own[rows]).to(self._device) for own in (*self._columns, self.returns)
        ]

    def _sequences(self, rows: np.ndarray, memories: np.ndarray) -> RecurrentRolloutBufferSamples:
        """Pads each trajectory's rows to one length. SB3 leaves the padding out of its losses."""
        starts = np.union1d(0, np.flatnonzero(self._starts[rows]))
        lengths = np.diff(starts, append=len(rows))
        real = np.arange(lengths.max()) < lengths[:, None]
        padded = np.zeros(real.shape, int)
        padded[real] = rows
        first = torch.from_numpy(memories[rows[starts]]).to(self._device)
        states = first.permute(1, 2, 0, 3).contiguous()
        mask = torch.from_numpy(real.ravel()).float().to(self._device)
        # No sequence crosses an ending, so SB3 never needs to clear the memory within one.
        recurrence = RNNStates(tuple(states[:2]), tuple(states[2:])), torch.zeros_like(mask), mask
        return RecurrentRolloutBufferSamples(*self._tensors(padded.ravel()), *recurrence)  # type: ignore[call-arg,arg-type]
