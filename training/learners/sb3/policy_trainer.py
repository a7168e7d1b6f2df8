"""One policy under SB3: it plays for the collector, and learns from the trajectories."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from gdrl.bridge.batch import Decisions
from gdrl.bridge.spec import PolicySpec
from gdrl.training.config.schema import Config
from gdrl.training.learners.interface import diverged, other_network
from gdrl.training.learners.sb3.model import build
from gdrl.training.rollout.normalizer import Normalizer
from gdrl.training.rollout.observations import Preprocessor
from gdrl.training.rollout.players import Choice, Episode
from gdrl.training.rollout.trajectories import Trajectory


class PolicyTrainer(ABC):
    """An SB3 model with what surrounds it. Subclasses choose the actions and fill the buffer."""

    def __init__(
        self,
        config: Config,
        policy: PolicySpec,
        normalizer: Normalizer | None,
        device: str,
        rng: np.random.Generator,
    ) -> None:
        self.model = build(config, policy, device)
        self.settings = config.hyperparameters_of(policy.name)
        self.preprocessor = Preprocessor(policy, normalizer)
        #: False for a past self, which neither explores as a beginner nor moves its normaliser.
        self.learning = True
        self._config, self._rng = config, rng

    @abstractmethod
    def act(self, decisions: Decisions, episodes: Sequence[Episode]) -> Choice: ...

    @abstractmethod
    def steps_per_update(self, agents: int, all_agents: int) -> int:
        """How many steps it collects before it learns, if it has this share of the agents."""

    @abstractmethod
    def learn(self, trajectories: Sequence[Trajectory], step: int) -> None: ...

    def set_step(self, step: int) -> None:
        """Moves the schedules to this step of the run."""
        self.model.num_timesteps = step
        self.model._current_progress_remaining = 1 - step / self._config.timesteps

    def state(self) -> dict[str, Any]:
        if not all(weights.isfinite().all() for weights in self.model.policy.parameters()):
            raise diverged()
        return {
            "parameters": self.model.get_parameters(),
            "log_ent_coef": getattr(self.model, "log_ent_coef", None),
            "updates": self.model._n_updates,
        }

    def restore(self, state: dict[str, Any]) -> None:
        try:
            self.model.set_parameters(state["parameters"], device=self.model.device)
        except (RuntimeError, ValueError):
            raise other_network("policy_kwargs, use_sde and kind of ent_coef") from None
        if state["log_ent_coef"] is not None:
            self.model.log_ent_coef.data.copy_(state["log_ent_coef"])
        self.model._n_updates = state["updates"]


class NoiseSchedule:
    """Says when gSDE draws new noise: after each update, and every `sde_sample_freq` decisions."""

    def __init__(self, network: Any, frequency: int) -> None:
        self._network, self._frequency = network, frequency
        self._rows = self._age = 0

    def expire(self) -> None:
        self._rows = 0

    def prepare(self, rows: int) -> None:
        """SB3 has noise for a fixed number of rows, so another number needs new noise too."""
        if rows != self._rows or self._age == self._frequency > 0:
            self._network.reset_noise(rows)
            self._rows, self._age = rows, 0
        self._age += 1
