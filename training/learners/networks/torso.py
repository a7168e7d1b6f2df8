"""The dense layers between an encoder and a head."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

from torch import nn

ACTIVATIONS = {"tanh": nn.Tanh, "relu": nn.ReLU, "silu": nn.SiLU}


def mlp(sizes: Sequence[int], activation: str, outputs: int = 0) -> nn.Sequential:
    """`sizes` begins with that of the input. With `outputs`, a last layer has no activation."""
    layers = nn.Sequential()
    for before, after in itertools.pairwise(sizes):
        layers.extend([nn.Linear(before, after), ACTIVATIONS[activation]()])
    return layers.append(nn.Linear(sizes[-1], outputs)) if outputs else layers
