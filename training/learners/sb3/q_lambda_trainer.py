"""Q(λ): exploring by holding random actions, and scaling the rewards."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from gdrl.bridge.batch import Decisions
from gdrl.training.learners.sb3.off_policy import OffPolicyTrainer
from gdrl.training.rollout.players import ActionInfo, Episode
from gdrl.training.rollout.returns import RewardScaler
from gdrl.training.rollout.trajectories import Trajectory
from gdrl.training.run.checkpoints import restored, stored

#: A random action is held for n steps with a chance that falls as 1/n², up to this many.
LONGEST_HOLD = 10
_HOLDS = np.arange(1, LONGEST_HOLD + 1)
_HOLD_CHANCES = _HOLDS**-2.0 / np.sum(_HOLDS**-2.0)
_MEAN_HOLD = float(_HOLDS @ _HOLD_CHANCES)


class QLambdaTrainer(OffPolicyTrainer):
    """A key that is down for one step gets nowhere, so it holds a random action for several."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._rewards = RewardScaler(self.settings["gamma"])

    @torch.inference_mode()
    def act(self, decisions: Decisions, episodes: Sequence[Episode]) -> ActionInfo:
        policy, rows = self.model.policy, self.preprocessor.layout.flatten(decisions.obs)
        inputs = self.preprocessor.normalize(rows, update=self.learning)
        outputs = policy.averaged.forward(torch.from_numpy(inputs).to(self.model.device))
        best = policy.averaged.best(outputs)
        choices = best.copy()
        if self.learning:
            self._hold_random_choices(choices, episodes)
        layout = self.preprocessor.actions
        actions = layout.split(policy.flat_actions(choices), len(rows))
        record = {"observations": rows, "actions": choices, "explored": (choices != best).any(1)}
        return ActionInfo(
            actions, record, lambda: ("values", layout.choice_scores(outputs.numpy(force=True)))
        )

    def learn(self, trajectories: Sequence[Trajectory], step: int) -> None:
        if self.config.normalize:
            self._rewards.update(trajectories)
            largest = max(abs(reward) for one in trajectories for reward in one.rewards)
            largest = max(largest, self.model.replay_buffer.largest_reward)
            self.model.reward_scale = self._rewards.factor(largest)
        self.model.after_minibatch = self.after_minibatch
        super().learn(trajectories, step)
        self.model.logger.record("rollout/exploration_rate", self._exploration_rate())

    def remeasure_rewards(self) -> None:
        self._rewards = RewardScaler(self.settings["gamma"])
        if len(buffer := self.model.replay_buffer):
            self._rewards.normalizer.update(buffer.discounted_sums()[:, None])

    def state(self) -> dict[str, Any]:
        return {**super().state(), "returns": stored(self._rewards.normalizer)}

    def restore(self, state: dict[str, Any]) -> None:
        super().restore(state)
        self._rewards.normalizer = restored(state["returns"])

    def _exploration_rate(self) -> float:
        """The share of steps that are random. It counts steps, so Ctrl+C may end a run any time."""
        falling = 1 - self.model.num_timesteps / self.settings["exploration_steps"]
        return float(max(falling, self.settings["exploration_final_eps"]))

    def _hold_random_choices(self, choices: np.ndarray, episodes: Sequence[Episode]) -> None:
        """An episode's memory has the random choices that it has yet to play, a row a step."""
        rate, rng = self._exploration_rate(), self.rng
        begins = rng.random(len(episodes)) < rate / (rate + _MEAN_HOLD * (1 - rate))
        for row, episode in enumerate(episodes):
            if episode.memory is None and begins[row]:
                held = rng.integers(self.model.policy.averaged.sizes)
                episode.memory = np.tile(held, (rng.choice(_HOLDS, p=_HOLD_CHANCES), 1))
            if (planned := episode.memory) is not None:
                choices[row], episode.memory = planned[0], planned[1:] if len(planned) > 1 else None
