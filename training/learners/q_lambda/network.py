"""The network of Q(λ): an encoder, a torso and a head of advantages."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from gdrl.training.learners.interface import Network
from gdrl.training.learners.networks.encoders import ObservationEncoder, count_features
from gdrl.training.learners.networks.heads import BINS, AdvantageHead, without_value
from gdrl.training.learners.networks.torso import SkipConnection, mlp
from gdrl.training.rollout.observations import Preprocessor


class QNetwork(nn.Module):
    def __init__(
        self,
        spaces: Preprocessor,
        net_arch: Sequence[int],
        activation_fn: str,
        skip_connection: bool = False,
    ) -> None:
        super().__init__()
        self._layout, sizes = spaces.layout, [count_features(spaces.layout, spaces.sets), *net_arch]
        self.encoder = ObservationEncoder(spaces.layout, spaces.sets)
        self.hidden = mlp(sizes, activation_fn)
        self.output = AdvantageHead(sizes[-1], spaces.actions.choices)
        self.skip = nn.Linear(sizes[0], self.output.out_features) if skip_connection else None
        # It adds nothing at first, also to a policy that was trained without it.
        for weights in self.skip.parameters() if self.skip else ():
            nn.init.zeros_(weights)

    def forward(self, observations: Mapping[str, Tensor]) -> Any:
        # For a network this small, a module's call costs as much as its arithmetic.
        latent = features = self.encoder.forward(observations)
        for layer in self.hidden:
            latent = layer.forward(latent)
        outputs = self.output.forward(latent)
        return outputs + self.skip.forward(features) if self.skip else outputs

    def observations(self, rows: np.ndarray) -> dict[str, Tensor]:
        """What `forward` takes, from the normalised rows that players and buffers hold."""
        named = {key: torch.from_numpy(own) for key, own in self._layout.named(rows).items()}
        if not (weight := self.output.weight).is_cpu:
            return {key: own.to(weight.device) for key, own in named.items()}
        return named

    def describe(self) -> Network:
        def predict(rows: np.ndarray, _: Any) -> tuple[np.ndarray, None]:
            return self.output.flat_actions(self.output.best(self(self.observations(rows)))), None

        layers: nn.Module = nn.Sequential(self.hidden, without_value(self.output))
        if self.skip:
            layers = SkipConnection(layers, without_value(self.skip))
        return Network(self.encoder, predict, [], [layers], bins=BINS)
