"""One policy under SB3: it plays for the collector, and learns from the trajectories."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from gdrl.bridge.batch import Decisions
from gdrl.bridge.spec import PolicySpec
from gdrl.training.config.schema import Config
from gdrl.training.learners.interface import diverged, other_network
from gdrl.training.learners.sb3.model import build
from gdrl.training.rollout.normalizer import Normalizer
from gdrl.training.rollout.observations import Preprocessor
from gdrl.training.rollout.players import ActionInfo, Episode
from gdrl.training.rollout.trajectories import Trajectory


@dataclass(eq=False)
class PolicyTrainer(ABC):
    """An SB3 model with what surrounds it. Subclasses choose the actions and fill the buffer."""

    config: Config
    policy: PolicySpec
    normalizer: Normalizer | None
    device: str
    rng: np.random.Generator
    #: How many agents the game has, which its settings are sized to.
    agents: int = 1
    #: False for a past self, which neither explores as a beginner nor moves its normaliser.
    learning: bool = True
    #: A trainer that can act in the middle of an update calls this between its gradient steps.
    after_minibatch: Callable[[], None] = lambda: None

    def __post_init__(self) -> None:
        self.model = build(self.config, self.policy, self.device)
        self.settings = self.config.hyperparameters_of(self.policy.name)
        self.preprocessor = Preprocessor(self.policy, self.normalizer)
        self._noise_rows = self._noise_age = 0

    @abstractmethod
    def act(self, decisions: Decisions, episodes: Sequence[Episode]) -> ActionInfo: ...

    @abstractmethod
    def steps_per_update(self) -> int: ...

    @abstractmethod
    def usual_steps_per_update(self) -> int:
        """Under the default settings."""

    @abstractmethod
    def is_due(self, step: int, collected: int) -> bool:
        """Whether to learn at this step of the run, with that many new steps of its own."""

    @abstractmethod
    def learn(self, trajectories: Sequence[Trajectory], step: int) -> None: ...

    def remeasure_rewards(self) -> None:  # noqa: B027
        """See `Learner.remeasure_rewards`."""

    def set_step(self, step: int) -> None:
        """Moves the schedules to this step of the run, and has gSDE draw new noise."""
        self._noise_rows = 0
        self.model.num_timesteps = step
        self.model._current_progress_remaining = 1 - step / self.config.timesteps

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

    def _renew_noise(self, rows: int) -> None:
        """gSDE has noise for a fixed number of rows, which lasts `sde_sample_freq` decisions."""
        if rows != self._noise_rows or self._noise_age == self.model.sde_sample_freq > 0:
            self.model.policy.reset_noise(rows)
            self._noise_rows, self._noise_age = rows, 0
        self._noise_age += 1
