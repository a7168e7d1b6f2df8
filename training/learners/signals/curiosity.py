"""Curiosity by random network distillation: a bonus for observations that are still unfamiliar.

A predictor learns to copy a fixed random network. It is wrong wherever it has seldom been.
"""

from __future__ import annotations

from typing import Any

import numpy as np
import torch
from torch import nn

from gdrl.training.config.schema import Curiosity
from gdrl.training.learners.networks.torso import mlp
from gdrl.training.learners.signals.interface import RewardSignal, Transitions
from gdrl.training.rollout.normalizer import Normalizer
from gdrl.training.rollout.observations import ObservationLayout
from gdrl.training.run.checkpoints import restored, stored

WIDTH, OUTPUTS = 128, 32
LEARNING_RATE = 3e-3
BATCH = 128
MEMORY = 2048
#: Pictures are shrunk to at most this many pixels a side.
SIDE = 16


class CuriositySignal(RewardSignal):
    def __init__(
        self, settings: Curiosity, layout: ObservationLayout, gamma: float, device: str
    ) -> None:
        self._weight, self._layout = settings.weight, layout
        width = self._features(np.zeros((1, layout.width), layout.space().dtype)).shape[1]
        self._predictor = mlp([width, WIDTH, WIDTH], "relu", OUTPUTS)
        self._target = mlp([width, WIDTH, WIDTH], "relu", OUTPUTS).requires_grad_(False)
        both = nn.ModuleList([self._predictor, self._target])
        super().__init__(both, LEARNING_RATE, gamma, device)
        # Pixels are normalised too, or a constant background would drown all that changes.
        self._inputs = Normalizer.empty(width)
        #: An even sample of all that was seen. Without it, places left behind would seem new again.
        self._memory = np.zeros((0, width), np.float32)

    def rewards(self, steps: Transitions) -> np.ndarray:
        self._inputs.update(features := self._features(steps.next_observations))
        inputs = self._tensor(self._inputs.normalize(features))
        with torch.no_grad():
            targets = self._target(inputs)
            errors = (self._predictor(inputs) - targets).norm(dim=1).numpy(force=True)
        self._fit(features)
        # Relative to this rollout, so that the bonus does not pay for merely staying alive.
        novelty = (errors - errors.mean()) / (errors.std() + 1e-8)
        bonus: np.ndarray = self._weight * self._scaler.scale(steps.trajectories, novelty)
        self.figures = {"curiosity_bonus": np.abs(bonus).mean(), "curiosity_error": errors.mean()}
        return bonus

    @torch.enable_grad()
    def _fit(self, features: np.ndarray) -> None:
        """Learns the new rows, and as many remembered ones."""
        recalled = self._memory[torch.randperm(len(self._memory))[: len(features)].numpy()]
        inputs = self._tensor(self._inputs.normalize(np.concatenate([features, recalled])))
        for batch in inputs[torch.randperm(len(inputs))].split(2 * BATCH):
            self._descend((self._predictor(batch) - self._target(batch)).square().mean())
        kept = features[torch.rand(len(features)).numpy() < MEMORY / self._inputs.count]
        older = torch.randperm(len(self._memory))[: max(0, MEMORY - len(kept))].numpy()
        self._memory = np.concatenate([self._memory[older], kept])

    def state(self) -> dict[str, Any]:
        return super().state() | {
            "inputs": stored(self._inputs),
            "memory": torch.tensor(self._memory),
        }

    def restore(self, state: dict[str, Any]) -> None:
        super().restore(state)
        self._inputs, self._memory = restored(state["inputs"]), state["memory"].numpy()

    def _features(self, rows: np.ndarray) -> np.ndarray:
        """The numbers, and a small copy of each picture's newest frame."""
        parts, named = [self._layout.numbers_in(rows)], self._layout.named(rows)
        for key in self._layout.picture_keys:
            height, width, _ = key.shape[-3:]
            frames = named[key.key].reshape(len(rows), -1, *key.shape[-3:])[:, -1]
            pixels = torch.from_numpy(frames.astype(np.float32)).permute(0, 3, 1, 2)
            small = nn.functional.adaptive_avg_pool2d(pixels, (min(height, SIDE), min(width, SIDE)))
            parts.append(small.flatten(1).numpy())
        return np.concatenate(parts, 1)
