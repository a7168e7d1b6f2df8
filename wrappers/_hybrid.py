"""A policy for actions that mix continuous values and choices.

Users' saved SB3 models refer to `HybridPolicy` by this module's name.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, Self

import torch
from gymnasium import spaces
from stable_baselines3.common.distributions import DiagGaussianDistribution
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.torch_layers import CombinedExtractor
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor, nn

from gdrl.bridge.errors import ConfigError
from gdrl.wrappers._spaces import MixedBox

_LOG_ROOT_TAU = 0.5 * math.log(math.tau)


class HybridDistribution(DiagGaussianDistribution):
    """A Gaussian times a categorical for each choice. The network gives means, then logits.

    SB3 builds and calls a policy by its distribution's class, so this poses as the Gaussian.
    """

    def __init__(self, choices: Sequence[int]) -> None:
        self._continuous = [column for column, count in enumerate(choices) if not count]
        self._discrete = [column for column, count in enumerate(choices) if count]
        self._counts = [count for count in choices if count]
        drawn = self._continuous + self._discrete
        self._declared_order = [drawn.index(column) for column in range(len(choices))]
        super().__init__(len(self._continuous))

    def proba_distribution_net(
        self, latent_dim: int, log_std_init: float = 0.0
    ) -> tuple[nn.Module, nn.Parameter]:
        log_std = nn.Parameter(torch.full((self.action_dim,), float(log_std_init)))
        return nn.Linear(latent_dim, self.action_dim + sum(self._counts)), log_std

    def proba_distribution(self, mean_actions: Tensor, log_std: Tensor) -> Self:
        self._mean, *logits = torch.split(mean_actions, [self.action_dim, *self._counts], dim=1)
        self._log_std = log_std
        self._log_chances = [part.log_softmax(dim=1) for part in logits]
        return self

    def log_prob(self, actions: Tensor) -> Tensor:
        distance = (actions[:, self._continuous] - self._mean) * (-self._log_std).exp()
        total = (-0.5 * distance.square() - self._log_std - _LOG_ROOT_TAU).sum(dim=1)
        for column, log_chances in zip(self._discrete, self._log_chances, strict=True):
            total = total + log_chances.gather(1, actions[:, column, None].long())[:, 0]
        return total

    def entropy(self) -> Tensor:
        total = (self._log_std + 0.5 + _LOG_ROOT_TAU).sum(dim=-1)
        for log_chances in self._log_chances:
            total = total - (log_chances.exp() * log_chances).sum(dim=1)
        return total

    def divergence_from(self, other: HybridDistribution) -> Tensor:
        """Kullback-Leibler, with this as the true distribution."""
        shift = (self._mean - other._mean).square() * (-2 * other._log_std).exp()
        widening = self._log_std - other._log_std
        total = (((2 * widening).exp() + shift - 1) / 2 - widening).sum(dim=1)
        for ours, theirs in zip(self._log_chances, other._log_chances, strict=True):
            total = total + (ours.exp() * (ours - theirs)).sum(dim=1)
        return total

    def sample(self) -> Tensor:
        values = self._mean + torch.randn_like(self._mean) * self._log_std.exp()
        return self._join(values, [torch.multinomial(part.exp(), 1) for part in self._log_chances])

    def mode(self) -> Tensor:
        return self._join(self._mean, [part.argmax(1, keepdim=True) for part in self._log_chances])

    def _join(self, values: Tensor, picks: list[Tensor]) -> Tensor:
        drawn = torch.cat([values, *(pick.to(values.dtype) for pick in picks)], dim=1)
        return drawn[:, self._declared_order]


class HybridPolicy(ActorCriticPolicy):
    """For PPO and A2C on a `GameVecEnv` of any actions: `PPO(HybridPolicy, env)`.

    Where the game mixes continuous and discrete actions, each gets its true distribution.
    Elsewhere this is SB3's usual policy.
    """

    def __init__(self, observation_space: spaces.Space[Any], *args: Any, **kwargs: Any) -> None:
        if isinstance(observation_space, spaces.Dict):
            kwargs.setdefault("features_extractor_class", CombinedExtractor)
        super().__init__(observation_space, *args, **kwargs)

    def _build(self, lr_schedule: Schedule) -> None:
        if isinstance(self.action_space, MixedBox):
            if self.use_sde:
                raise ConfigError("use_sde needs actions that are all continuous.")
            self.action_dist = HybridDistribution(self.action_space.choices)
        super()._build(lr_schedule)
