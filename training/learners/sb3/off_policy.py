"""SAC, TD3 and DQN: exploring, and feeding the replay buffer."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch
from stable_baselines3 import DQN
from stable_baselines3.common.utils import polyak_update

from gdrl.bridge.batch import Decisions
from gdrl.training.learners.sb3.buffers import ReplayBuffer
from gdrl.training.learners.sb3.policy_trainer import PolicyTrainer
from gdrl.training.rollout.players import ActionInfo, Episode
from gdrl.training.rollout.trajectories import Trajectory


class OffPolicyTrainer(PolicyTrainer):
    """Learns from a replay buffer, a few updates after every few steps."""

    def __post_init__(self) -> None:
        super().__post_init__()
        model = self.model
        model.replay_buffer = ReplayBuffer(self.settings, self.preprocessor, model.device, self.rng)

    @torch.no_grad()
    def act(self, decisions: Decisions, episodes: Sequence[Episode]) -> ActionInfo:
        model, rows = self.model, self.preprocessor.layout.flatten(decisions.obs)
        inputs = self.preprocessor.normalize(rows, update=self.learning)
        if model.use_sde:
            self._renew_noise(len(rows))
        chosen = model.policy(torch.from_numpy(inputs).to(model.device), deterministic=False)
        actions = chosen.numpy(force=True).reshape(len(rows), -1).astype(np.float32)
        if self.learning:
            actions = self._explore(actions)
        record = {"observations": rows, "actions": actions}
        return ActionInfo(self.preprocessor.actions.split(actions, len(rows)), record)

    def steps_per_update(self) -> int:
        return int(self.settings["train_freq"] * self.agents)

    def usual_steps_per_update(self) -> int:
        return int(self.config.method.resolve(self.agents, {})["train_freq"] * self.agents)

    def is_due(self, step: int, collected: int) -> bool:
        return collected >= self.steps_per_update()

    def learn(self, trajectories: Sequence[Trajectory], step: int) -> None:
        model, before = self.model, self.model.num_timesteps
        model.replay_buffer.add(trajectories)
        self.set_step(step)
        if isinstance(model, DQN):
            model.logger.record("rollout/exploration_rate", model.exploration_rate)
            if step // model.target_update_interval > before // model.target_update_interval:
                polyak_update(model.q_net.parameters(), model.q_net_target.parameters(), model.tau)
        # Agents that have joined since the start bring more steps, and so more updates.
        updates = round(model.gradient_steps * (step - before) / self.steps_per_update())
        updates = updates if model.gradient_steps >= 0 else step - before
        # A resumed run may have lost its buffer, and then fills it as a new run does.
        is_filled = len(model.replay_buffer) >= min(
            model.learning_starts, self.settings["buffer_size"]
        )
        if step > model.learning_starts and is_filled and updates:
            model.train(gradient_steps=updates, batch_size=model.batch_size)

    def set_step(self, step: int) -> None:
        super().set_step(step)
        if isinstance(model := self.model, DQN):
            model.exploration_rate = model.exploration_schedule(model._current_progress_remaining)

    def _explore(self, actions: np.ndarray) -> np.ndarray:
        model, rng = self.model, self.rng
        warming_up = model.num_timesteps < model.learning_starts and not self.config.init_from
        if isinstance(model, DQN):
            # Each agent decides by itself whether to explore.
            explores = rng.random(actions.shape) < (1 if warming_up else model.exploration_rate)
            actions[explores] = rng.integers(
                self.preprocessor.actions.choices[0], size=explores.sum()
            )
            return actions
        if warming_up and not (model.use_sde and model.use_sde_at_warmup):
            actions[:] = rng.uniform(-1, 1, actions.shape)
        actions += rng.normal(0, self.settings.get("action_noise", 0), actions.shape)
        return actions.clip(-1, 1)
