"""The RLModule of the on-policy algorithms. Its observation is flat, and ends with any masks."""

from __future__ import annotations

import itertools
from typing import Any, Self

import numpy as np
import torch
from ray.rllib.core import Columns
from ray.rllib.core.learner.utils import make_target_network
from ray.rllib.core.rl_module.apis import (
    TARGET_NETWORK_ACTION_DIST_INPUTS,
    TargetNetworkAPI,
    ValueFunctionAPI,
)
from ray.rllib.core.rl_module.torch import TorchRLModule
from torch import Tensor, nn

from gdrl.training.learners.networks.distributions import FORBIDDEN
from gdrl.training.learners.networks.encoders import RowEncoder, count_features
from gdrl.training.learners.networks.torso import ACTIVATIONS
from gdrl.wrappers._hybrid import HybridDistribution


class Hybrid:
    """A `HybridDistribution` as RLlib calls it. Its inputs end with the log of each spread."""

    choices: tuple[int, ...]

    def __init__(self, inputs: Tensor, greedy: bool = False) -> None:
        self._inputs, self._greedy = inputs, greedy
        self._own = HybridDistribution(self.choices)
        split = inputs.shape[1] - self._own.action_dim
        self._own.proba_distribution(inputs[:, :split], inputs[:, split:])

    @classmethod
    def from_logits(cls, logits: Tensor) -> Self:
        return cls(logits)

    def to_deterministic(self) -> Self:
        return type(self)(self._inputs, greedy=True)

    def sample(self) -> Tensor:
        return self._own.mode() if self._greedy else self._own.sample()

    def logp(self, actions: Tensor) -> Tensor:
        return self._own.log_prob(actions)

    def entropy(self) -> Tensor:
        return self._own.entropy()

    def kl(self, other: Hybrid) -> Tensor:
        return self._own.divergence_from(other._own)


class Actor(nn.Module):
    def __init__(self, model: dict[str, Any]) -> None:
        super().__init__()
        self.continuous = model["choices"].count(0)
        self.vision, self.inputs = RowEncoder(model["layout"]), count_features(model["layout"])
        self.layers = _layers(self.inputs, self.continuous + sum(model["choices"]), 0.01, model)
        self.log_std = nn.Parameter(torch.full((self.continuous,), model["log_std_init"]))

    def forward(self, features: Tensor) -> Tensor:
        """`features` has been through `vision`, which the critic shares."""
        outputs, masks = self.layers(features[:, : self.inputs]), features[:, self.inputs :]
        means, logits = outputs[:, : self.continuous], outputs[:, self.continuous :]
        if masks.shape[1]:
            logits = logits.masked_fill(masks == 0, FORBIDDEN)
        return torch.cat([means, logits, self.log_std.expand(len(features), -1)], dim=1)


class ActorCritic(TorchRLModule, ValueFunctionAPI, TargetNetworkAPI):
    """For PPO, APPO and IMPALA: any mix of actions, with masks."""

    def setup(self) -> None:
        model: Any = self.model_config
        self.actor = Actor(model)
        self.critic = _layers(self.actor.inputs, 1, 1.0, model)
        self.action_dist_cls = type("Hybrid", (Hybrid,), {"choices": tuple(model["choices"])})

    def _forward(self, batch: dict[str, Any], **_: Any) -> dict[str, Any]:
        return {Columns.ACTION_DIST_INPUTS: self.actor(self.actor.vision(batch[Columns.OBS]))}

    def _forward_train(self, batch: dict[str, Any], **_: Any) -> dict[str, Any]:
        features = self.actor.vision(batch[Columns.OBS])
        return {Columns.ACTION_DIST_INPUTS: self.actor(features), Columns.EMBEDDINGS: features}

    def compute_values(self, batch: dict[str, Any], embeddings: Any = None) -> Any:
        features = self.actor.vision(batch[Columns.OBS]) if embeddings is None else embeddings
        return self.critic(features[:, : self.actor.inputs])[:, 0]

    def evaluate_actions(self, obs: Tensor, actions: Tensor) -> tuple[Tensor, Tensor]:
        kind: Any = self.action_dist_cls
        distribution = kind(self.actor(self.actor.vision(obs)))
        return distribution.logp(actions), distribution.entropy()

    def make_target_networks(self) -> None:
        self.past_actor: Any = make_target_network(self.actor)

    def get_target_network_pairs(self) -> list[tuple[Any, Any]]:
        return [(self.actor, self.past_actor)]

    def forward_target(self, batch: dict[str, Any]) -> dict[str, Any]:
        features = self.past_actor.vision(batch[Columns.OBS])
        return {TARGET_NETWORK_ACTION_DIST_INPUTS: self.past_actor(features)}


def _layers(inputs: int, outputs: int, last_gain: float, model: dict[str, Any]) -> nn.Sequential:
    activation = ACTIVATIONS[model["fcnet_activation"]]
    sizes, layers = [inputs, *model["fcnet_hiddens"], outputs], nn.Sequential()
    for index, (before, after) in enumerate(itertools.pairwise(sizes), 2):
        layer = nn.Linear(before, after)
        nn.init.orthogonal_(layer.weight, last_gain if index == len(sizes) else 2**0.5)
        nn.init.zeros_(layer.bias)
        layers.extend([layer] if index == len(sizes) else [layer, activation()])
    return layers


def act(module: Any, obs: np.ndarray, step: int | None) -> dict[str, np.ndarray]:
    """Draws actions, with what the learner needs of them. Takes the best if `step` is None."""
    batch = {Columns.OBS: torch.from_numpy(obs)}
    with torch.no_grad():
        out = (
            module.forward_inference(batch)
            if step is None
            else module.forward_exploration(batch, t=step)
        )
        if Columns.ACTIONS not in out:
            distribution = module.get_exploration_action_dist_cls().from_logits(
                out[Columns.ACTION_DIST_INPUTS]
            )
            if step is None:
                out[Columns.ACTIONS] = distribution.to_deterministic().sample()
            else:
                out[Columns.ACTIONS] = distribution.sample()
                out[Columns.ACTION_LOGP] = distribution.logp(out[Columns.ACTIONS])
    return {name: values.numpy() for name, values in out.items()}
