"""A replay buffer of trajectories of any number and length."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from gdrl.bridge.batch import Arrays, Reason
from gdrl.training.rollout.normalizer import Normalizer
from gdrl.training.rollout.observations import Preprocessor
from gdrl.training.rollout.scorer import TERM
from gdrl.training.rollout.trajectories import (
    Trajectory,
    concatenate,
    final_observations,
    last_rows,
    term_columns,
)
from gdrl.training.run.replay import Part


class Samples(NamedTuple):
    """A minibatch of transitions, under the names that SB3's updates read."""

    observations: Tensor
    actions: Tensor
    next_observations: Tensor
    dones: Tensor
    rewards: Tensor
    discounts: Tensor


class ReplayBuffer:
    """The newest transitions. Each knows the next of its episode, for returns over several steps.

    Observations are stored raw, and are normalised as they are drawn.
    """

    def __init__(
        self, settings: dict[str, Any], inputs: Preprocessor, device: str, rng: np.random.Generator
    ) -> None:
        self._capacity, self._gamma = settings["buffer_size"], settings["gamma"]
        self._n_steps = settings.get("n_steps", 1)
        self._preprocessor, self._device, self._rng = inputs, device, rng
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

    def unsaved(self, steps: int) -> Iterator[Part]:
        """Gives what is new, oldest first. Each part is numbered from 0, and stands alone."""
        for start in range(max(self._saved, self._added - self._capacity), self._added, steps):
            end = min(start + steps, self._added)
            rows = np.arange(start, end) % self._capacity
            part = {name: values[rows] for name, values in self._columns.items()}
            after = part["successors"]
            part["successors"] = np.where((after >= 0) & (after < end), after - start, -1)
            yield {name: torch.from_numpy(values) for name, values in part.items()}
            self._saved = end

    def restore(self, part: Part) -> None:
        columns = {name: values.numpy() for name, values in part.items()}
        after = columns["successors"]
        self._extend(columns | {"successors": np.where(after >= 0, after + self._added, -1)})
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

    def newest(self, column: str, count: int) -> np.ndarray:
        places = np.arange(self._added - min(count, len(self)), self._added)
        return self._columns[column].take(places, mode="wrap")

    def raw(self, column: str) -> np.ndarray:
        """A view of all that are stored, by row."""
        return self._columns[column][: len(self)]

    def normalizer(self) -> Callable[[np.ndarray], np.ndarray]:
        """Normalises observations as they would be now."""
        frozen = copy.copy(self._preprocessor)
        if own := frozen.normalizer:  # In float32, no row is converted to float64 and back.
            frozen.normalizer = Normalizer(*np.array([own.mean, own.variance], np.float32))
        return frozen.normalize

    def slices(self, count: int, length: int) -> Arrays:
        """Draws slices of neighbouring transitions. The first axis is time, and the second slices.

        Each transition is as likely as any other, so a slice may cross from one trajectory into
        another. "goes_on" says whether the next in its slice is the next of its episode.
        Observations can be large, so only their "rows" in `raw` are given.
        """
        size = len(self)
        rows = (self._rng.integers(size, size=count) + np.arange(length)[:, None]) % size
        steps = {
            name: values[rows]
            for name, values in self._columns.items()
            if name not in ("observations", "next_observations") and not name.startswith(TERM)
        }
        after = steps.pop("successors")
        steps["goes_on"] = (after >= 0) & (after % self._capacity == (rows + 1) % size)
        return steps | {"rows": rows}

    def sample(self, batch_size: int, env: Any = None) -> Samples:
        """Draws single transitions, each with its return over `n_steps`. SB3 passes `env`."""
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
        return Samples(*(torch.from_numpy(own).to(self._device) for own in sample))
