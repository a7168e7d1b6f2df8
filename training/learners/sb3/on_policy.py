"""PPO, recurrent PPO and A2C: drawing actions, and making a rollout of the trajectories."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from sb3_contrib.common.recurrent.type_aliases import RNNStates
from torch import Tensor

from gdrl.bridge.batch import Arrays, Decisions
from gdrl.training.learners.interface import Setup
from gdrl.training.learners.networks.distributions import gaussian_and_categorical
from gdrl.training.learners.policy_trainer import Pause
from gdrl.training.learners.sb3.buffers import RolloutBuffer
from gdrl.training.learners.sb3.extras import Extras
from gdrl.training.learners.sb3.trainer import Sb3Trainer
from gdrl.training.rollout import returns
from gdrl.training.rollout.players import ActionInfo, Episode, recall, remember
from gdrl.training.rollout.trajectories import (
    Trajectory,
    concatenate,
    final_observations,
    last_rows,
)
from gdrl.training.run.checkpoints import restored, stored


class OnPolicyTrainer(Sb3Trainer):
    """For a small network a call to torch costs more than its arithmetic, so a step makes few.

    It runs the actor's layers and draws in NumPy. The critic runs once, on the whole rollout.
    """

    rollout_setting = "n_steps"

    def __post_init__(self) -> None:
        super().__post_init__()
        policy = self._policy = self.model.policy
        self._actor = [*policy.mlp_extractor.policy_net]
        self._rewards = returns.RewardScaler(self.settings["gamma"])
        self.extras = Extras(self.preprocessor)
        self._log_std = getattr(policy, "log_std", torch.empty(0))
        #: A memory has the hidden state and the cell of the actor's LSTM, then the critic's.
        self._blank: np.ndarray | None = None
        if lstm := getattr(policy, "lstm_actor", None):
            self._blank = np.zeros((4, lstm.num_layers, lstm.hidden_size), np.float32)

    def join(self, setup: Setup, policy: int) -> None:
        super().join(setup, policy)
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
        layout = self.preprocessor.actions
        if self.model.use_sde:
            actions, log_probs = self._draw_with_sde(outputs, latent)
        else:
            masks = inputs[:, self.preprocessor.layout.width :]
            given = outputs.numpy(force=True), self._log_std, masks
            actions, log_probs = gaussian_and_categorical(*given, layout, self.rng)
        record = {"inputs": inputs, "actions": actions, "log_probs": log_probs}
        record["critic_features"] = for_critic.numpy(force=True)
        if self.extras.recorder:
            record |= self.extras.recorder.record(episodes)
        if memories is not None and updated is not None:
            remember(episodes, updated)
            record |= {"memories": memories, "next_memories": updated}
        return ActionInfo(
            layout.split(actions, len(actions)),
            record,
            lambda: ("logits", layout.choice_scores(outputs.numpy(force=True))),
        )

    def is_due(self, step: int, collected: int) -> bool:
        """After each rollout of the run. A policy with few steps in it waits for a minibatch."""
        rollout = self.steps_per_update()
        minibatch = min(self.settings.get("batch_size", 2), rollout)
        return bool(step - self.step >= rollout and collected >= minibatch)

    def learn(self, trajectories: Sequence[Trajectory], step: int, pause: Pause) -> None:
        self.model.rollout_buffer = self.rollout(trajectories)
        self.set_step(step)
        # PPO's ratio is to the log probability that was recorded with each action, so weights may
        # change during a rollout. The features of a CNN or an LSTM would not fit the later critic.
        can_act = self._blank is None and not self.preprocessor.layout.pixels
        with self._policy.optimizer.register_step_post_hook(
            lambda *_: pause() if can_act else None
        ):
            self.model.train()

    def evaluate_actions(self, inputs: Tensor, actions: Tensor) -> Any:
        actions = actions.reshape(-1, *self.model.action_space.shape)
        if self._blank is None:
            return self._policy.evaluate_actions(inputs, actions)[1:]
        _, layers, size = self._blank.shape
        blank = (torch.zeros(layers, len(inputs), size, device=self.device),) * 2
        rows = inputs.flatten(0, 1)
        starts = torch.zeros(len(rows), device=self.device)
        return self._policy.evaluate_actions(rows, actions, RNNStates(blank, blank), starts)[1:]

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
        self.metrics |= {f"train/{name}": own for name, own in self.extras.figures().items()}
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

    def _draw_with_sde(self, means: Tensor, latent: Tensor) -> tuple[np.ndarray, np.ndarray]:
        with torch.inference_mode(False), torch.no_grad():  # The update reads this noise too.
            self._renew_noise(len(means))
        drawn = self._policy.action_dist.proba_distribution(means, self._policy.log_std, latent)
        actions = drawn.sample()
        return actions.numpy(force=True), drawn.log_prob(actions).numpy(force=True)
