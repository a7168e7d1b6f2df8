"""One policy under SB3, whose model takes the gradient steps."""

from __future__ import annotations

from typing import Any

from gdrl.training.learners.interface import Network, other_network
from gdrl.training.learners.policy_trainer import PolicyTrainer
from gdrl.training.learners.sb3.model import build
from gdrl.training.learners.sb3.network import describe


class Sb3Trainer(PolicyTrainer):
    """An SB3 model with what surrounds it. Subclasses choose the actions and fill the buffer."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self.model = build(self.config, self.policy, self.device)
        self.module, self.metrics = self.model.policy, self.model.logger.name_to_value
        self._noise_rows = self._noise_age = 0

    def set_step(self, step: int) -> None:
        """Also has gSDE draw new noise."""
        super().set_step(step)
        self._noise_rows = 0
        self.model._current_progress_remaining = 1 - step / self.config.timesteps

    def network(self) -> Network:
        return describe(self.model.policy)

    def state(self) -> dict[str, Any]:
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
