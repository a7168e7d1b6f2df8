"""Buffers that SB3's updates draw from. They hold trajectories of any number and length."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import torch
from sb3_contrib.common.recurrent.type_aliases import RecurrentRolloutBufferSamples, RNNStates
from stable_baselines3.common.type_aliases import ReplayBufferSamples, RolloutBufferSamples

from gdrl.bridge.batch import Arrays, Reason
from gdrl.training.rollout.observations import Preprocessor
from gdrl.training.rollout.scorer import TERM
from gdrl.training.rollout.trajectories import (
    Trajectory,
    concatenate,
    final_observations,
    last_rows,
    term_columns,
)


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
        self.after_minibatch: Callable[[], None] = lambda: None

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
                self.after_minibatch()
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


class ReplayBuffer:
    """The newest transitions. Each knows the next of its episode, for returns over several steps.

    Observations are stored raw, and are normalised as they are drawn.
    """

    def __init__(
        self,
        settings: dict[str, Any],
        preprocessor: Preprocessor,
        device: Any,
        rng: np.random.Generator,
    ) -> None:
        self._capacity, self._gamma = settings["buffer_size"], settings["gamma"]
        self._n_steps = settings.get("n_steps", 1)
        self._preprocessor, self._device, self._rng = preprocessor, device, rng
        self.clear()

    def __len__(self) -> int:
        return int(min(self._added, self._capacity))

    def clear(self) -> None:
        #: In size, of all that were added or restored.
        self.largest_reward = 0.0
        #: Transitions are numbered from the first one ever added. A successor of -1 is none.
        self._columns: Arrays = {}
        self._added = self._saved = 0
        #: By agent: the newest transition of an episode that goes on.
        self._open: dict[int, int] = {}

    def add(self, trajectories: Sequence[Trajectory]) -> None:
        steps = concatenate([trajectory.steps for trajectory in trajectories])
        last = last_rows(trajectories)
        after = np.roll(steps["observations"], -1, axis=0)
        after[last] = self._preprocessor.layout.flatten(final_observations(trajectories))
        successors = self._added + 1 + np.arange(len(after))
        terminated = np.zeros(len(after), bool)
        successors[last] = -1
        for trajectory, end in zip(trajectories, last.tolist(), strict=True):
            terminated[end] = trajectory.ending == Reason.TERMINATED
            previous = self._open.pop(trajectory.agent, -1)
            if not trajectory.first and previous >= max(0, self._added - self._capacity):
                start = self._added + end + 1 - len(trajectory)
                self._columns["successors"][previous % self._capacity] = start
            if trajectory.ending is None:
                self._open[trajectory.agent] = self._added + end
        rewards = np.array([reward for one in trajectories for reward in one.rewards], np.float32)
        more = {"rewards": rewards, "terminated": terminated, "successors": successors}
        more |= term_columns([terms for one in trajectories for terms in one.unweighted])
        self._extend({**steps, "next_observations": after, **more})

    def unsaved(self, steps: int) -> Iterator[Arrays]:
        """Gives what is new, oldest first. Each part is numbered from 0, and stands alone."""
        for start in range(max(self._saved, self._added - self._capacity), self._added, steps):
            end = min(start + steps, self._added)
            rows = np.arange(start, end) % self._capacity
            part = {name: values[rows] for name, values in self._columns.items()}
            after = part["successors"]
            yield part | {"successors": np.where((after >= 0) & (after < end), after - start, -1)}
            self._saved = end

    def restore(self, part: Arrays) -> None:
        after = part["successors"]
        self._extend(part | {"successors": np.where(after >= 0, after + self._added, -1)})
        self._saved = self._added

    def _extend(self, columns: Arrays) -> None:
        count = len(columns["rewards"])
        rows = np.arange(self._added, self._added + count)[-self._capacity :] % self._capacity
        for name, values in columns.items():
            if name not in self._columns:
                self._columns[name] = np.zeros((self._capacity, *values.shape[1:]), values.dtype)
            self._columns[name][rows] = values[-self._capacity :]
        for name in self._columns.keys() - columns.keys():  # Terms that these steps lack.
            self._columns[name][rows] = 0
        self._added += count
        largest = float(np.abs(columns["rewards"]).max(initial=0))
        self.largest_reward = max(self.largest_reward, largest)

    def discounted_sums(self) -> np.ndarray:
        """For each transition, that of its episode's rewards so far."""
        first = self._added - len(self)
        rows = np.arange(first, self._added) % self._capacity
        sums = self._columns["rewards"][rows].tolist()
        for at, after in enumerate(self._columns["successors"][rows].tolist()):
            if after >= 0:
                sums[after - first] += self._gamma * sums[at]
        return np.array(sums)

    def reader(self) -> Callable[[str, np.ndarray], torch.Tensor]:
        """Reads rows of "observations" or "next_observations", normalised as they would be now."""
        frozen = copy.copy(self._preprocessor)
        frozen.normalizer = copy.copy(frozen.normalizer)

        def read(name: str, rows: np.ndarray) -> torch.Tensor:
            return torch.from_numpy(frozen.normalize(self._columns[name][rows])).to(self._device)

        return read

    def slices(self, count: int, length: int) -> Arrays:
        """Slices of neighbouring transitions: the first of every slice, then the second, and so on.

        Each transition is as likely as any other, so a slice may cross from one trajectory into
        another. "goes_on" says whether the next in its slice is the next of its episode.
        Observations can be large, so they are left to a `reader`, for which there are the "rows".
        """
        size = len(self)
        rows = (self._rng.integers(size, size=count) + np.arange(length)[:, None]).ravel() % size
        steps = {
            name: values[rows]
            for name, values in self._columns.items()
            if name not in ("observations", "next_observations") and not name.startswith(TERM)
        }
        after = steps.pop("successors")
        steps["goes_on"] = (after >= 0) & (after % self._capacity == (rows + 1) % size)
        return steps | {"rows": rows}

    def sample(self, batch_size: int, env: Any = None) -> ReplayBufferSamples:
        columns, normalize = self._columns, self._preprocessor.normalize
        first = last = self._rng.integers(len(self), size=batch_size)
        rewards, discounts = columns["rewards"][first], np.full(batch_size, self._gamma, np.float32)
        for _ in range(self._n_steps - 1):
            goes_on = (successors := columns["successors"][last]) >= 0
            last = np.where(goes_on, successors % self._capacity, last)
            rewards += goes_on * discounts * columns["rewards"][last]
            discounts[goes_on] *= self._gamma
        sample = (
            normalize(columns["observations"][first]),
            columns["actions"][first],
            normalize(columns["next_observations"][last]),
            columns["terminated"][last, None].astype(np.float32),
            rewards[:, None],
            discounts[:, None],
        )
        return ReplayBufferSamples(*(torch.from_numpy(own).to(self._device) for own in sample))
