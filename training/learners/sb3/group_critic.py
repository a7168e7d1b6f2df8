"""A centralised critic for the members of an AgentGroup, in the manner of MA-POCA.

It values the group's reward from what all members observe, however many there are. That value runs
on while any member plays, so a member is credited for what happens after its own episode.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from gdrl.training.learners.networks.torso import mlp
from gdrl.training.learners.optimizer import Adam
from gdrl.training.rollout.groups import GroupSteps

WIDTH = 64
LEARNING_RATE = 2e-3
EPOCHS, MINIBATCHES = 3, 4


class GroupNetwork(nn.Module):
    """Sums an embedding of each member, so neither their number nor their order is fixed."""

    def __init__(self, features: int, actions: int) -> None:
        super().__init__()
        self.member = mlp([features, WIDTH], "silu")
        self.acting = mlp([features + actions, WIDTH], "silu")
        self.value_head = mlp([WIDTH + 1, WIDTH], "silu", 1)
        self.baseline_head = mlp([2 * WIDTH + 1, WIDTH], "silu", 1)

    def values(self, features: Tensor, steps: Tensor, count: int) -> Any:
        """One for each of `count` group steps. `steps` has each member's."""
        return self.value_head(_pooled(*_totals(self.member(features), steps, count)))[:, 0]

    def baselines(self, features: Tensor, actions: Tensor, steps: Tensor, count: int) -> Any:
        """For each member: the value given the others' actions, but not its own."""
        acting = self.acting(torch.cat([features, actions], dim=1))
        sums, sizes = _totals(acting, steps, count)
        others = _pooled(sums[steps] - acting, sizes[steps] - 1)
        return self.baseline_head(torch.cat([self.member(features), others], dim=1))[:, 0]


def _totals(rows: Tensor, steps: Tensor, count: int) -> tuple[Tensor, Tensor]:
    sums = rows.new_zeros((count, rows.shape[1])).index_add(0, steps, rows)
    return sums, torch.bincount(steps, minlength=count)[:, None].to(rows.dtype)


def _pooled(sums: Tensor, sizes: Tensor) -> Tensor:
    return torch.cat([sums / sizes.clamp(min=1), sizes.log1p()], dim=1)


class GroupCritic:
    def __init__(self, features: int, actions: int, rng: np.random.Generator) -> None:
        self.network, self._rng, self.loss = GroupNetwork(features, actions), rng, 0.0
        self._optimizer = Adam(self.network.parameters(), LEARNING_RATE)

    def advantages(
        self,
        group: GroupSteps,
        columns: Sequence[np.ndarray],
        final_features: np.ndarray,
        gamma: float,
        lambda_: float,
    ) -> np.ndarray:
        """Gives one for each of `group.rows`, and then learns from this rollout.

        `columns` are the rollout's features and actions. `final_features` has each trajectory's.
        """
        features, actions = (torch.from_numpy(own[group.rows]) for own in columns)
        steps, count = torch.from_numpy(group.steps), len(group.rewards)
        with torch.no_grad():
            values = self.network.values(features, steps, count).numpy()
            finals = torch.from_numpy(final_features[group.open_trajectories])
            after = self.network.values(finals, torch.from_numpy(group.open_steps), count).numpy()
            baselines = self.network.baselines(features, actions, steps, count).numpy()
        returns = group.lambda_returns(values, after, gamma, lambda_)
        self._fit(features, actions, steps, torch.from_numpy(returns))
        advantages: np.ndarray = returns[group.steps] - baselines
        return advantages

    def state(self) -> dict[str, Any]:
        return {"network": self.network.state_dict(), "optimizer": self._optimizer.state_dict()}

    def restore(self, state: dict[str, Any]) -> None:
        self.network.load_state_dict(state["network"])
        self._optimizer.load_state_dict(state["optimizer"])

    @torch.enable_grad()
    def _fit(self, features: Tensor, actions: Tensor, steps: Tensor, returns: Tensor) -> None:
        for _ in range(EPOCHS):
            # A group step's members stay together.
            parts = torch.from_numpy(self._rng.permutation(len(returns)) % MINIBATCHES)[steps]
            for part in parts.unique():
                rows = parts == part
                chosen, own = steps[rows].unique(return_inverse=True)
                values = self.network.values(features[rows], own, len(chosen))
                baselines = self.network.baselines(features[rows], actions[rows], own, len(chosen))
                loss = nn.functional.mse_loss(values, returns[chosen])
                loss = loss + nn.functional.mse_loss(baselines, returns[chosen][own])
                self._optimizer.zero_grad()
                loss.backward()
                self._optimizer.step()
                self.loss = loss.item()
