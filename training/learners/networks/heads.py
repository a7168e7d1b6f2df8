"""Last layers, which turn features into what a policy thinks of its actions."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

#: A continuous action takes this many values, evenly from -1 to 1.
BINS = 5


class AdvantageHead(nn.Linear):
    """Gives a state's value, and then an advantage for each choice of each action column.

    An action's value is the state's, plus one advantage for each of its columns. The continuous
    columns come first, and their choices are bins.
    """

    def __init__(self, features: int, choices: Sequence[int]) -> None:
        """`choices` has their number for each column of a flat action, and 0 if it has none."""
        self._is_continuous, self._has_bins = np.equal(choices, 0), 0 in choices
        self._order = np.argsort(~self._is_continuous, kind="stable")
        self.sizes = [choices[column] or BINS for column in self._order]
        super().__init__(features, 1 + sum(self.sizes))
        self.weight.data *= 0.1
        self.bias.data.zero_()
        # These add the state's value to the chosen advantages, and take each column's mean away.
        shares = [1.0, *(-1 / size for size in self.sizes for _ in range(size))]
        self.shares = nn.Buffer(torch.tensor(shares), persistent=False)
        bounds = list(itertools.accumulate(self.sizes, initial=1))
        self.starts = nn.Buffer(torch.tensor(bounds[:-1]), persistent=False)
        self._spans = list(itertools.pairwise(bounds))

    def best(self, outputs: Tensor) -> np.ndarray:
        """The choice with the highest advantage in each column."""
        values = outputs.numpy(force=True)
        return np.array([values[:, start:end].argmax(1) for start, end in self._spans]).T

    def value_of(self, outputs: Tensor, choices: np.ndarray) -> Tensor:
        places = torch.from_numpy(choices).to(outputs.device) + self.starts
        return outputs.gather(1, places).sum(1) + outputs @ self.shares

    def flat_actions(self, choices: np.ndarray) -> np.ndarray:
        """Puts the columns in the game's order, with each bin as its value."""
        if not self._has_bins:
            return choices.astype(np.float32)
        actions = np.empty(choices.shape, np.float32)
        actions[:, self._order] = choices
        return np.where(self._is_continuous, actions * (2 / (BINS - 1)) - 1, actions)

    def choices_of(self, actions: np.ndarray) -> np.ndarray:
        """The inverse of `flat_actions`."""
        choices = np.where(self._is_continuous, (actions + 1) * ((BINS - 1) / 2), actions)
        ordered: np.ndarray = choices[:, self._order].round().astype(np.int64)
        return ordered


def without_value(layer: nn.Linear) -> nn.Linear:
    """Leaves out the state's value, which acting does not need. The two layers share weights."""
    advantages = nn.Linear(layer.in_features, layer.out_features - 1)
    advantages.weight.data, advantages.bias.data = layer.weight.data[1:], layer.bias.data[1:]
    return advantages
