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

#: A flag reaches the network at this size, beside observations whose usual size is 1.
FLAG_SIZE = 2


class QNetwork(nn.Module):
    def __init__(
        self,
        spaces: Preprocessor,
        net_arch: Sequence[int],
        activation_fn: str,
        skip_connection: bool = False,
        mirror_axes: int = 0,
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
        #: What the first layer adds for each axis along which an observation is mirrored.
        width = [*net_arch, self.output.out_features][0]
        self.mirrored = nn.Parameter(torch.zeros(mirror_axes, width)) if mirror_axes else None

    def forward(self, observations: Mapping[str, Tensor], flags: np.ndarray | None = None) -> Any:
        """`flags` has a 1 for each axis along which a row is mirrored."""
        # For a network this small, a module's call costs as much as its arithmetic.
        features = self.encoder.forward(observations)
        first, *others = *self.hidden, self.output
        outputs = first.forward(features)
        if flags is not None and self.mirrored is not None:
            signal = torch.from_numpy(FLAG_SIZE * flags).to(outputs.device)
            outputs = outputs.addmm_(signal, self.mirrored)
        for layer in others:
            outputs = layer.forward(outputs)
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
