"""The dense layers between an encoder and a head."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

from torch import Tensor, nn

ACTIVATIONS = {"tanh": nn.Tanh, "relu": nn.ReLU, "silu": nn.SiLU}


def mlp(sizes: Sequence[int], activation: str, outputs: int = 0) -> nn.Sequential:
    """`sizes` begins with that of the input. With `outputs`, a last layer has no activation."""
    layers = nn.Sequential()
    for before, after in itertools.pairwise(sizes):
        layers.extend([nn.Linear(before, after), ACTIVATIONS[activation]()])
    return layers.append(nn.Linear(sizes[-1], outputs)) if outputs else layers


class SkipConnection(nn.Module):
    """Adds a linear function of its input to what its layers make of it."""

    def __init__(self, layers: nn.Module, skip: nn.Linear) -> None:
        super().__init__()
        self.layers, self.skip = layers, skip

    def forward(self, features: Tensor) -> Tensor:
        outputs: Tensor = self.layers(features) + self.skip(features)
        return outputs
