"""Adds reward signals and a group critic to an on-policy trainer."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from gdrl.bridge.batch import Arrays, Reason
from gdrl.training.learners.interface import Setup
from gdrl.training.learners.sb3.group_critic import GroupCritic
from gdrl.training.learners.signals.curiosity import CuriositySignal
from gdrl.training.learners.signals.gail import GailSignal
from gdrl.training.learners.signals.interface import RewardSignal, Transitions
from gdrl.training.rollout import groups
from gdrl.training.rollout.observations import Preprocessor
from gdrl.training.rollout.trajectories import Trajectory, final_observations, last_rows


class Extras:
    """What one policy learns from beside its own rewards: reward signals, and its groups."""

    def __init__(self, preprocessor: Preprocessor) -> None:
        self._preprocessor = preprocessor
        self.recorder: groups.GroupRecorder | None = None
        self._critic: GroupCritic | None = None
        self._signals: dict[str, RewardSignal] = {}

    def set_up(
        self, setup: Setup, policy: int, features: int, device: str, rng: np.random.Generator
    ) -> None:
        """`features` is how many the policy's own critic reads."""
        config, pool, own = setup.config, setup.pool, self._preprocessor
        gamma = config.hyperparameters_of(setup.policies[policy].name)["gamma"]
        # Members who take turns have no steps in common, and so keep the reward as their own.
        if any(map(pool.group_of, pool.agents(policy))) and not setup.policies[policy].on_request:
            self.recorder = groups.GroupRecorder(pool)
            self._critic = GroupCritic(features, own.actions.one_hot_width, rng)
        if config.curiosity:
            self._signals["curiosity"] = CuriositySignal(
                config.curiosity, own.layout, gamma, device
            )
        if config.gail:
            self._signals["gail"] = GailSignal(config.gail, setup.demos[policy], own, gamma, device)

    def shared_rewards(self, trajectories: Sequence[Trajectory]) -> np.ndarray | float:
        return groups.shared_rewards(trajectories) if self._critic else 0.0

    def signal_rewards(self, trajectories: Sequence[Trajectory], steps: Arrays) -> Any:
        if not self._signals:
            return 0.0
        own, last = self._preprocessor, last_rows(trajectories)
        observations = steps["inputs"][:, : own.layout.width]
        after, terminated = np.roll(observations, -1, axis=0), np.zeros(len(observations), bool)
        after[last] = own.normalize(own.layout.flatten(final_observations(trajectories)))
        terminated[last] = [one.ending == Reason.TERMINATED for one in trajectories]
        actions = own.actions.one_hot(steps["actions"])
        transitions = Transitions(trajectories, observations, actions, after, terminated)
        return sum(signal.rewards(transitions) for signal in self._signals.values())

    def group_advantages(
        self,
        trajectories: Sequence[Trajectory],
        steps: Arrays,
        shared: Any,
        final_features: np.ndarray,
        discounting: tuple[float, float],
    ) -> np.ndarray:
        advantages = np.zeros(len(steps["actions"]), np.float32)
        if self._critic and (steps["group"] >= 0).any():
            group = groups.GroupSteps.of(trajectories, steps, shared)
            columns = steps["critic_features"], self._preprocessor.actions.one_hot(steps["actions"])
            own = self._critic.advantages(group, columns, final_features, *discounting)
            advantages[group.rows] = own
        return advantages

    def figures(self) -> dict[str, float]:
        figures = {"group_value_loss": self._critic.loss} if self._critic else {}
        for signal in self._signals.values():
            figures |= signal.figures
        return figures

    def state(self) -> dict[str, Any]:
        return {name: part.state() for name, part in self._parts().items()}

    def restore(self, state: dict[str, Any]) -> None:
        """A part that the checkpoint lacks starts afresh."""
        for name, part in self._parts().items():
            if name in state:
                part.restore(state[name])

    def _parts(self) -> dict[str, RewardSignal | GroupCritic]:
        return {**self._signals, **({"group_critic": self._critic} if self._critic else {})}
