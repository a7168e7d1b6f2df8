"""What a reward signal is given, and what it gives back."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import nn

from gdrl.training.learners.optimizer import Adam
from gdrl.training.rollout.returns import RewardScaler
from gdrl.training.rollout.trajectories import Trajectory
from gdrl.training.run.checkpoints import restored, stored


@dataclass(frozen=True)
class Transitions:
    """A rollout's steps, with observations as the policy's normalised rows."""

    trajectories: Sequence[Trajectory]
    observations: np.ndarray
    #: With each choice one-hot.
    actions: np.ndarray
    next_observations: np.ndarray
    terminated: np.ndarray


class RewardSignal(ABC):
    """Learns a reward. That reaches the policy's update, and never a return."""

    def __init__(self, network: nn.Module, learning_rate: float, gamma: float, device: str) -> None:
        self.network, self._device = network.to(device), device
        weights = [own for own in network.parameters() if own.requires_grad]
        self._optimizer = Adam(weights, learning_rate)
        self._scaler = RewardScaler(gamma)
        #: Of the last rollout, for the metrics.
        self.figures: dict[str, float] = {}

    @abstractmethod
    def rewards(self, steps: Transitions) -> np.ndarray:
        """Learns from these steps, and gives each a reward on the scale of normalised ones."""

    def state(self) -> dict[str, Any]:
        own = {"network": self.network.state_dict(), "optimizer": self._optimizer.state_dict()}
        return own | {"returns": stored(self._scaler.normalizer)}

    def restore(self, state: dict[str, Any]) -> None:
        self.network.load_state_dict(state["network"])
        self._optimizer.load_state_dict(state["optimizer"])
        self._scaler.normalizer = restored(state["returns"])

    def _tensor(self, values: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(values).to(self._device)

    def _descend(self, loss: torch.Tensor) -> None:
        self._optimizer.zero_grad()
        loss.backward()
        self._optimizer.step()
