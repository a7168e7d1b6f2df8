"""The network of Q(λ): an encoder, a torso and a head of advantages."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from gdrl.training.learners.interface import Network
from gdrl.training.learners.networks.encoders import ObservationEncoder, count_features
from gdrl.training.learners.networks.heads import BINS, AdvantageHead
from gdrl.training.learners.networks.torso import mlp
from gdrl.training.rollout.observations import Preprocessor


class QNetwork(nn.Module):
    def __init__(self, spaces: Preprocessor, net_arch: Sequence[int], activation_fn: str) -> None:
        super().__init__()
        self._layout, sizes = spaces.layout, [count_features(spaces.layout, spaces.sets), *net_arch]
        self.encoder = ObservationEncoder(spaces.layout, spaces.sets)
        self.hidden = mlp(sizes, activation_fn)
        self.output = AdvantageHead(sizes[-1], spaces.actions.choices)

    def forward(self, observations: Mapping[str, Tensor]) -> Any:
        # For a network this small, a module's call costs as much as its arithmetic.
        features = self.encoder.forward(observations)
        for layer in self.hidden:
            features = layer.forward(features)
        return self.output.forward(features)

    def observations(self, rows: np.ndarray) -> dict[str, Tensor]:
        """What `forward` takes, from the normalised rows that players and buffers hold."""
        named = {key: torch.from_numpy(own) for key, own in self._layout.named(rows).items()}
        if not (weight := self.output.weight).is_cpu:
            return {key: own.to(weight.device) for key, own in named.items()}
        return named

    def describe(self) -> Network:
        def predict(rows: np.ndarray, _: Any) -> tuple[np.ndarray, None]:
            return self.output.flat_actions(self.output.best(self(self.observations(rows)))), None

        return Network(self.encoder, predict, [self.hidden], [self.output.advantages()], bins=BINS)
