"""SAC, TD3 and DQN: how they explore, and when SB3 updates them."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch
from stable_baselines3.common.utils import polyak_update

from gdrl.bridge.batch import Decisions
from gdrl.training.learners.policy_trainer import Pause, ReplayTrainer
from gdrl.training.learners.sb3.trainer import Sb3Trainer
from gdrl.training.rollout.players import ActionInfo, Episode
from gdrl.training.rollout.trajectories import Trajectory


class OffPolicyTrainer(Sb3Trainer, ReplayTrainer):
    """SAC and TD3, which explore with noise on their actions."""

    @torch.no_grad()
    def act(self, decisions: Decisions, episodes: Sequence[Episode]) -> ActionInfo:
        model, rows = self.model, self.preprocessor.layout.flatten(decisions.obs)
        inputs = self.preprocessor.normalize(rows, update=self.learning)
        if model.use_sde:
            self._renew_noise(len(rows))
        chosen = model.policy(torch.from_numpy(inputs).to(model.device), deterministic=False)
        actions = chosen.numpy(force=True).reshape(len(rows), -1).astype(np.float32)
        if self.learning:
            warming_up = self.step < model.learning_starts and not self.config.init_from
            actions = self._explore(actions, warming_up)
        record = {"observations": rows, "actions": actions}
        return ActionInfo(self.preprocessor.actions.split(actions, len(rows)), record)

    def learn(self, trajectories: Sequence[Trajectory], step: int, pause: Pause) -> None:
        if gradient_steps := self.store(trajectories, step):
            self.model.replay_buffer = self.replay
            self.model.train(gradient_steps=gradient_steps, batch_size=self.model.batch_size)

    def _explore(self, actions: np.ndarray, warming_up: bool) -> np.ndarray:
        if warming_up and not (self.model.use_sde and self.model.use_sde_at_warmup):
            actions[:] = self.rng.uniform(-1, 1, actions.shape)
        actions += self.rng.normal(0, self.settings.get("action_noise", 0), actions.shape)
        return actions.clip(-1, 1)


class DqnTrainer(OffPolicyTrainer):
    """SB3 moves DQN's exploration rate and target network as it collects, so that is done here."""

    def _epsilon(self) -> float:
        return float(self.model.exploration_schedule(1 - self.step / self.config.timesteps))

    def learn(self, trajectories: Sequence[Trajectory], step: int, pause: Pause) -> None:
        model = self.model
        if step // model.target_update_interval > self.step // model.target_update_interval:
            polyak_update(model.q_net.parameters(), model.q_net_target.parameters(), model.tau)
        super().learn(trajectories, step, pause)
        self.metrics["rollout/exploration_rate"] = self._epsilon()

    def _explore(self, actions: np.ndarray, warming_up: bool) -> np.ndarray:
        # Each agent decides by itself whether to explore.
        explores = self.rng.random(actions.shape) < (1 if warming_up else self._epsilon())
        actions[explores] = self.rng.integers(self.model.action_space.n, size=explores.sum())
        return actions
