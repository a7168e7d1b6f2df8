"""PPO, recurrent PPO and A2C: drawing actions, and making a rollout of the trajectories."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gdrl.bridge.batch import Arrays, Decisions
from gdrl.training.learners.interface import FORBIDDEN, Setup
from gdrl.training.learners.sb3.buffers import RolloutBuffer
from gdrl.training.learners.sb3.extras import Extras
from gdrl.training.learners.sb3.policy_trainer import PolicyTrainer
from gdrl.training.rollout import returns
from gdrl.training.rollout.players import ActionInfo, Episode, recall, remember
from gdrl.training.rollout.trajectories import (
    Trajectory,
    concatenate,
    final_observations,
    last_rows,
)
from gdrl.training.run.checkpoints import restored, stored

_LOG_ROOT_TAU = 0.5 * math.log(math.tau)


class OnPolicyTrainer(PolicyTrainer):
    """For a small network a call to torch costs more than its arithmetic, so a step makes few.

    It runs the actor's layers and draws in NumPy. The critic runs once, on the whole rollout.
    """

    def __post_init__(self) -> None:
        super().__post_init__()
        policy = self._policy = self.model.policy
        self._actor = [*policy.mlp_extractor.policy_net]
        self._rewards = returns.RewardScaler(self.settings["gamma"])
        self.extras = Extras(self.preprocessor)
        layout = self.preprocessor.actions
        self._continuous = np.flatnonzero(np.equal(layout.choices, 0))
        self._discrete = [
            (layout.columns[key.key].start, layout.outputs[key.key])
            for key in layout.keys
            if key.choices
        ]
        #: A memory has the hidden state and the cell of the actor's LSTM, then the critic's.
        self._blank: np.ndarray | None = None
        if lstm := getattr(policy, "lstm_actor", None):
            self._blank = np.zeros((4, lstm.num_layers, lstm.hidden_size), np.float32)

    def set_up_extras(self, setup: Setup, policy: int) -> None:
        lstm = getattr(self._policy, "lstm_actor", None)
        features = lstm.hidden_size if lstm else self._policy.features_dim
        self.extras.set_up(setup, policy, features, self.device, self.rng)

    @torch.inference_mode()
    def act(self, decisions: Decisions, episodes: Sequence[Episode]) -> ActionInfo:
        inputs = self.preprocessor.inputs(decisions.obs, decisions.masks, update=self.learning)
        memories = None if self._blank is None else recall(episodes, self._blank)
        latent, for_critic, updated = self._features(inputs, memories)
        for layer in self._actor:
            latent = layer.forward(latent)
        outputs = self._policy.action_net.forward(latent)
        if self.model.use_sde:
            actions, log_probs = self._draw_with_sde(outputs, latent)
        else:
            masks = inputs[:, self.preprocessor.layout.width :]
            actions, log_probs = self._draw(outputs.numpy(force=True), masks)
        record = {"inputs": inputs, "actions": actions, "log_probs": log_probs}
        record["critic_features"] = for_critic.numpy(force=True)
        if self.extras.recorder:
            record |= self.extras.recorder.record(episodes)
        if memories is not None and updated is not None:
            remember(episodes, updated)
            record |= {"memories": memories, "next_memories": updated}
        layout = self.preprocessor.actions
        return ActionInfo(
            layout.split(actions, len(actions)),
            record,
            lambda: ("logits", layout.choice_scores(outputs.numpy(force=True))),
        )

    def steps_per_update(self) -> int:
        return int(self.settings["n_steps"] * self.agents)

    def usual_steps_per_update(self) -> int:
        return int(self.config.method.resolve(self.agents, {})["n_steps"] * self.agents)

    def is_due(self, step: int, collected: int) -> bool:
        """After each rollout of the run. A policy with few steps in it waits for a minibatch."""
        rollout = self.steps_per_update()
        minibatch = min(self.settings.get("batch_size", 2), rollout)
        return bool(step - self.model.num_timesteps >= rollout and collected >= minibatch)

    def learn(self, trajectories: Sequence[Trajectory], step: int) -> None:
        buffer = self.model.rollout_buffer = self.rollout(trajectories)
        # PPO's ratio is to the log probability that was recorded with each action, so weights may
        # change during a rollout. The features of a CNN or an LSTM would not fit the later critic.
        if self._blank is None and not self.preprocessor.layout.pixels:
            buffer.after_minibatch = self.after_minibatch
        self.set_step(step)
        self.model.train()

    @torch.no_grad()
    def rollout(self, trajectories: Sequence[Trajectory]) -> RolloutBuffer:
        steps = concatenate([trajectory.steps for trajectory in trajectories])
        rewards = np.array([reward for one in trajectories for reward in one.rewards])
        shared: Any = self.extras.shared_rewards(trajectories)
        if self.config.normalize:
            self._rewards.update(trajectories)
            rewards, shared = map(self._rewards.normalizer.scale, (rewards, shared))
        if gail := self.config.gail:
            rewards, shared = gail.game_weight * rewards, gail.game_weight * shared
        rewards = rewards - shared + self.extras.signal_rewards(trajectories, steps)
        lengths, device = list(map(len, trajectories)), self.model.device
        values = self._values(torch.from_numpy(steps["critic_features"]).to(device))
        finals = self._final_features(trajectories, steps, last_rows(trajectories))
        discounting = self.model.gamma, self.model.gae_lambda
        own = returns.advantages(trajectories, rewards, values, self._values(finals), *discounting)
        buffer = RolloutBuffer(steps, lengths, values, own, device, self.rng)
        if self.extras.recorder:
            last = finals.numpy(force=True)
            buffer.add(self.extras.group_advantages(trajectories, steps, shared, last, discounting))
        for name, value in self.extras.figures().items():
            self.model.logger.record(f"train/{name}", value)
        return buffer

    def state(self) -> dict[str, Any]:
        own = {"returns": stored(self._rewards.normalizer), "extras": self.extras.state()}
        return super().state() | own

    def restore(self, state: dict[str, Any]) -> None:
        super().restore(state)
        self.extras.restore(state.get("extras", {}))
        if state["returns"]:
            self._rewards.normalizer = restored(state["returns"])

    def _features(
        self, inputs: np.ndarray, memories: np.ndarray | None
    ) -> tuple[Tensor, Tensor, np.ndarray | None]:
        """What the actor's and the critic's dense layers read, and the memories after this step."""
        policy, device = self._policy, self.model.device
        rows = torch.from_numpy(inputs[:, : self.preprocessor.layout.width]).to(device)
        features = policy.features_extractor.vision.forward(rows)
        if memories is None:
            return features, features, None
        states = torch.from_numpy(memories).to(device).permute(1, 2, 0, 3).contiguous()
        for_actor, actor_state = policy.lstm_actor(features[None], tuple(states[:2]))
        if policy.lstm_critic is None:
            for_critic, critic_state = policy.critic(features[None]), states[2:]
        else:
            for_critic, critic_state = policy.lstm_critic(features[None], tuple(states[2:]))
        updated = torch.stack([*actor_state, *critic_state]).permute(2, 0, 1, 3)
        return for_actor[0], for_critic[0], updated.numpy(force=True)

    def _values(self, features: Tensor) -> np.ndarray:
        latent = self._policy.mlp_extractor.forward_critic(features)
        values: np.ndarray = self._policy.value_net(latent)[:, 0].numpy(force=True)
        return values

    def _final_features(
        self, trajectories: Sequence[Trajectory], steps: Arrays, last: np.ndarray
    ) -> Tensor:
        inputs = self.preprocessor.inputs(final_observations(trajectories), {})
        memories = None if self._blank is None else steps["next_memories"][last]
        return self._features(inputs, memories)[1]

    def _draw(self, outputs: np.ndarray, masks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Draws flat actions from means and logits, and gives their log probabilities."""
        rows, means = len(outputs), len(self._continuous)
        actions = np.empty((rows, means + len(self._discrete)), np.float32)
        log_probs = np.zeros(rows, np.float32)
        if means:
            log_std = self._policy.log_std.numpy(force=True)
            noise = self.rng.standard_normal((rows, means), np.float32)
            actions[:, self._continuous] = outputs[:, :means] + noise * np.exp(log_std)
            log_probs -= (0.5 * noise * noise + (log_std + _LOG_ROOT_TAU)).sum(axis=1)
        if masks.shape[1]:
            outputs[:, means:][masks == 0] = FORBIDDEN
        for column, place in self._discrete:
            logits = outputs[:, place]
            actions[:, column] = picks = (logits + self.rng.gumbel(size=logits.shape)).argmax(1)
            log_probs += logits[np.arange(rows), picks] - np.logaddexp.reduce(logits, axis=1)
        return actions, log_probs

    def _draw_with_sde(self, means: Tensor, latent: Tensor) -> tuple[np.ndarray, np.ndarray]:
        with torch.inference_mode(False), torch.no_grad():  # The update reads this noise too.
            self._renew_noise(len(means))
        drawn = self._policy.action_dist.proba_distribution(means, self._policy.log_std, latent)
        actions = drawn.sample()
        return actions.numpy(force=True), drawn.log_prob(actions).numpy(force=True)
