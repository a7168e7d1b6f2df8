"""Q(λ) as an SB3 algorithm: Q-learning that gets much from few samples, for any actions.

Its targets are λ-returns that stop at a random action, worked out once for many minibatches.
An action's value is the sum of one advantage for each of its columns, and a continuous column is
divided into bins. The policy is a running average of the learning network.
"""

from __future__ import annotations

import copy
import itertools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.off_policy_algorithm import OffPolicyAlgorithm
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor, create_mlp
from stable_baselines3.common.type_aliases import Schedule
from stable_baselines3.common.utils import polyak_update
from torch import Tensor, nn

from gdrl.training.learners.optimizer import Adam
from gdrl.training.rollout.returns import lambda_returns

#: A continuous action takes this many values, evenly from -1 to 1.
BINS = 5
#: The replay buffer is drawn from in slices of this many consecutive steps.
SLICE_STEPS = 16
#: Targets are worked out for this many minibatches at once.
MINIBATCHES_PER_DRAW = 32


class QNetwork(nn.Module):
    """Gives a state's value, and then an advantage for each choice of each action column."""

    def __init__(
        self,
        extractor: BaseFeaturesExtractor,
        sizes: Sequence[int],
        net_arch: list[int],
        activation_fn: type[nn.Module],
    ) -> None:
        super().__init__()
        self.extractor, self.sizes = extractor, list(sizes)
        *hidden, last = create_mlp(extractor.features_dim, 1 + sum(sizes), net_arch, activation_fn)
        self.hidden, self.output = nn.Sequential(*hidden), last
        with torch.no_grad():
            last.get_parameter("weight").mul_(0.1)
            last.get_parameter("bias").zero_()
        # These add the state's value to the chosen advantages, and take each column's mean away.
        shares = [1.0, *(-1 / size for size in sizes for _ in range(size))]
        self.shares = nn.Buffer(torch.tensor(shares), persistent=False)
        bounds = list(itertools.accumulate(sizes, initial=1))
        self.starts = nn.Buffer(torch.tensor(bounds[:-1]), persistent=False)
        self._spans = list(itertools.pairwise(bounds))

    def forward(self, rows: Tensor) -> Any:
        return self.output(self.hidden(self.extractor(rows)))

    def best(self, outputs: Tensor) -> np.ndarray:
        """The choice with the highest advantage in each column."""
        values = outputs.numpy(force=True)
        return np.array([values[:, start:end].argmax(1) for start, end in self._spans]).T

    def value_of(self, outputs: Tensor, choices: Tensor) -> Tensor:
        return outputs.gather(1, choices + self.starts).sum(1) + outputs @ self.shares


class QLambdaPolicy(BasePolicy):
    """`learning` takes the gradient steps. `averaged` follows it, plays, and is exported."""

    def __init__(
        self,
        observation_space: spaces.Box,
        action_space: spaces.Space[Any],
        lr_schedule: Schedule,
        choices: Sequence[int],
        net_arch: list[int],
        activation_fn: type[nn.Module],
        **more: Any,
    ) -> None:
        """`choices` has their number for each column of a flat action, and 0 if it has none."""
        super().__init__(observation_space, action_space, **more)
        self._is_continuous = np.equal(choices, 0)
        # A network's outputs have the continuous columns first.
        self._order = np.argsort(~self._is_continuous, kind="stable")
        sizes = [choices[column] or BINS for column in self._order]
        self.learning = QNetwork(self.make_features_extractor(), sizes, net_arch, activation_fn)
        self.averaged = copy.deepcopy(self.learning).requires_grad_(False)
        weights = list(self.learning.parameters())
        groups: list[dict[str, Any]] = [
            {"params": [one for one in weights if one.ndim > 1]},
            {"params": [one for one in weights if one.ndim == 1], "weight_decay": 0.0},
        ]
        self.optimizer = Adam(groups, lr_schedule(1), **self.optimizer_kwargs)

    def flat_actions(self, choices: np.ndarray) -> np.ndarray:
        """From the network's choices, in its order of columns."""
        actions = np.empty(choices.shape, np.float32)
        actions[:, self._order] = choices
        return np.where(self._is_continuous, actions * (2 / (BINS - 1)) - 1, actions)

    def _predict(self, observation: Any, deterministic: bool = False) -> Tensor:
        best = self.averaged.best(self.averaged(observation))
        return torch.from_numpy(self.flat_actions(best))


class QLambda(OffPolicyAlgorithm):
    policy: QLambdaPolicy
    replay_buffer: Any

    def __init__(self, *given: Any, lambda_: float, weight_decay: float, **settings: Any) -> None:
        optimizer = settings["policy_kwargs"]["optimizer_kwargs"]
        optimizer |= {"weight_decay": weight_decay, "decoupled_weight_decay": True}
        optimizer["betas"] = 0.9, 0.99
        settings["sde_support"] = False
        super().__init__(*given, **settings)
        self.lambda_ = lambda_
        #: Rewards are multiplied by this.
        self.reward_scale = 1.0
        self.after_minibatch: Callable[[], None] = lambda: None
        self._setup_model()

    def train(self, gradient_steps: int, batch_size: int) -> None:
        policy, network, losses = self.policy, self.policy.learning, []
        self._update_learning_rate(policy.optimizer)
        for done in range(0, gradient_steps, MINIBATCHES_PER_DRAW):
            count = min(MINIBATCHES_PER_DRAW, gradient_steps - done)
            read = self.replay_buffer.reader()
            places, choices, targets = self._draw(count, batch_size, read)
            for rows in torch.randperm(len(targets)).tensor_split(count):
                outputs = network(read("observations", places[rows.numpy()]))
                values = network.value_of(outputs, choices[rows])
                loss = nn.functional.mse_loss(values, targets[rows])
                policy.optimizer.zero_grad()
                loss.backward()
                policy.optimizer.step()
                losses.append(loss.detach())
                self.after_minibatch()
            self._n_updates += count
            # The first weights are arbitrary, so the average forgets them at once.
            share = max(1 - (1 - self.tau) ** count, min(1, 4 * count / self._n_updates))
            polyak_update(network.parameters(), policy.averaged.parameters(), share)
        self.logger.record("train/n_updates", self._n_updates)
        self.logger.record("train/loss", torch.stack(losses).mean().item())

    @torch.no_grad()
    def _draw(
        self, minibatches: int, batch_size: int, read: Callable[[str, np.ndarray], Tensor]
    ) -> tuple[np.ndarray, Tensor, Tensor]:
        """Rows of the replay buffer, the choices made there, and their λ-returns."""
        slices = -(-minibatches * batch_size // SLICE_STEPS)
        steps, network = self.replay_buffer.slices(slices, SLICE_STEPS), self.policy.learning
        rows, choices = steps["rows"], torch.from_numpy(steps["actions"]).to(self.device)
        parts = (rows[at : at + batch_size] for at in range(0, len(rows), batch_size))
        outputs = torch.cat([network(read("next_observations", part)) for part in parts])
        best = torch.from_numpy(network.best(outputs)).to(self.device)
        next_values = network.value_of(outputs, best).numpy(force=True)
        next_values[steps["terminated"]] = 0
        rewards, next_values, goes_on, explored = (
            column.reshape(SLICE_STEPS, slices)
            for column in (steps["rewards"], next_values, steps["goes_on"], steps["explored"])
        )
        # What follows a random action says nothing of the choice before it.
        goes_on[:-1] &= ~explored[1:]
        rewards = self.reward_scale * rewards
        targets = lambda_returns(rewards, next_values, goes_on, self.gamma, self.lambda_)
        return rows, choices, torch.from_numpy(targets.ravel()).to(self.device)

    def _get_torch_save_params(self) -> tuple[list[str], list[str]]:
        return ["policy", "policy.optimizer"], []
