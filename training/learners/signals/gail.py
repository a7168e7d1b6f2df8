"""GAIL: a reward for steps that a discriminator takes for demonstrated ones.

The reward is the discriminator's logit, which has either sign. A termination leads to an absorbing
state that is judged too. So neither a long life nor a quick end pays, unless it is demonstrated.
"""

from __future__ import annotations

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from gdrl.training.config.schema import Gail
from gdrl.training.learners.networks.encoders import RowEncoder, count_features
from gdrl.training.learners.networks.torso import mlp
from gdrl.training.learners.signals.interface import RewardSignal, Transitions
from gdrl.training.rollout.observations import Preprocessor
from gdrl.training.rollout.trajectories import Examples

WIDTH = 64
LEARNING_RATE = 3e-3
BATCH = 128
GRADIENT_PENALTY = 0.1
LARGEST_LOGIT = 5.0


class Discriminator(nn.Module):
    def __init__(self, preprocessor: Preprocessor) -> None:
        super().__init__()
        self.encoder = RowEncoder(preprocessor.layout)
        width = count_features(preprocessor.layout) + preprocessor.actions.one_hot_width
        self.head = mlp([width, WIDTH, WIDTH], "silu", 1)

    def features(self, observations: Tensor, actions: Tensor) -> Tensor:
        return torch.cat([self.encoder(observations), actions], dim=1)

    def forward(self, features: Tensor) -> Any:
        return self.head(features)[:, 0]


class GailSignal(RewardSignal):
    network: Discriminator

    def __init__(
        self, settings: Gail, demos: Examples, preprocessor: Preprocessor, gamma: float, device: str
    ) -> None:
        super().__init__(Discriminator(preprocessor), LEARNING_RATE, gamma, device)
        self._weight, self._preprocessor = settings.weight, preprocessor
        #: For how many steps, discounted, the absorbing state lasts.
        self._horizon = gamma / (1.001 - gamma)
        self._observations = preprocessor.layout.flatten(demos.obs)
        self._actions = preprocessor.actions.one_hot(preprocessor.actions.join(demos.actions))
        self._terminations = demos.terminations / len(self._actions)

    def rewards(self, steps: Transitions) -> np.ndarray:
        observations, actions = self._tensor(steps.observations), self._tensor(steps.actions)
        with torch.enable_grad():
            for rows in torch.randperm(len(actions)).split(BATCH):
                self._descend(self._loss(observations[rows], actions[rows]))
        with torch.no_grad():
            logits = self.network(self.network.features(observations, actions)).numpy(force=True)
        logits = logits.clip(-LARGEST_LOGIT, LARGEST_LOGIT)
        self.figures = {"gail_logit": logits.mean()}
        absorbing = self._horizon * self._absorbing_logit(steps.terminated.mean())
        rewards = logits + steps.terminated * absorbing
        scaled: np.ndarray = self._weight * self._scaler.scale(steps.trajectories, rewards)
        return scaled

    def _absorbing_logit(self, terminations: float) -> float:
        """It is one state, so its best logit follows from how often each side gets there."""
        rare = 1e-5
        logit = np.log((self._terminations + rare) / (terminations + rare))
        return float(logit.clip(-LARGEST_LOGIT, LARGEST_LOGIT))

    def _loss(self, observations: Tensor, actions: Tensor) -> Tensor:
        rows = torch.randint(len(self._actions), (len(actions),)).numpy()
        seen = self._tensor(self._preprocessor.normalize(self._observations[rows]))
        shown = self.network.features(seen, self._tensor(self._actions[rows]))
        played = self.network.features(observations, actions)
        # The penalty keeps the reward smooth between the two, so that it leads somewhere.
        between = shown.lerp(played, torch.rand_like(shown[:, :1])).detach().requires_grad_()
        (slope,) = torch.autograd.grad(self.network(between).sum(), between, create_graph=True)
        mistakes = nn.functional.softplus(torch.cat([-self.network(shown), self.network(played)]))
        return mistakes.mean() + GRADIENT_PENALTY * slope.square().sum(1).mean()
