"""SB3's PPO, with less work between two steps of the game."""

from __future__ import annotations

from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3 import PPO
from stable_baselines3.common.buffers import RolloutBuffer
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.vec_env import VecEnv


class Actor:
    """Draws what a policy would. Its last layer gives means, and then each choice's logits."""

    def __init__(self, policy: Any) -> None:
        self._layers = [*policy.mlp_extractor.policy_net, policy.action_net]
        choices = _choices(policy.action_space)
        self._width, self._continuous = len(choices), np.flatnonzero(choices == 0)
        self._std = policy.log_std.exp().numpy(force=True) if len(self._continuous) else None
        ends = len(self._continuous) + np.cumsum(choices)
        self._logits = [(at, slice(ends[at] - n, ends[at])) for at, n in enumerate(choices) if n]

    @torch.inference_mode()
    def draw(self, obs: np.ndarray) -> np.ndarray:
        """From NumPy's shared generator, which the learner seeds."""
        values = torch.from_numpy(obs)
        for layer in self._layers:
            values = layer.forward(values)
        outputs, actions = values.numpy(), np.empty((len(obs), self._width), np.float32)
        if self._std is not None:
            means = outputs[:, : len(self._std)]
            actions[:, self._continuous] = means + self._std * np.random.randn(*means.shape)
        for column, place in self._logits:
            logits = outputs[:, place]
            actions[:, column] = (logits + np.random.gumbel(size=logits.shape)).argmax(axis=1)
        return actions


def _choices(space: Any) -> np.ndarray:
    """For each column. A continuous one has 0."""
    if isinstance(space, spaces.Box):
        return np.array(getattr(space, "choices", [0] * space.shape[0]))
    return np.ravel(space.n if isinstance(space, spaces.Discrete) else space.nvec)


class LeanPPO(PPO):
    """For a small MLP on the CPU, where a call to torch costs more than its arithmetic.

    A step only draws actions. Values and likelihoods are worked out for the whole rollout at once.
    The update is SB3's own.
    """

    def collect_rollouts(
        self,
        env: VecEnv,
        callback: BaseCallback,
        rollout_buffer: RolloutBuffer,
        n_rollout_steps: int,
    ) -> bool:
        buffer = rollout_buffer
        buffer.reset()
        callback.on_rollout_start()
        actor = Actor(self.policy)
        obs: Any = self._last_obs
        began: Any = self._last_episode_starts
        cut_short: dict[tuple[int, int], np.ndarray] = {}
        for step in range(n_rollout_steps):
            buffer.observations[step], buffer.episode_starts[step] = obs, began
            buffer.actions[step] = actions = actor.draw(obs)
            # The environment clips them to their bounds.
            obs, buffer.rewards[step], began, infos = env.step(actions)
            self._last_obs, self._last_episode_starts = obs, began
            for row in np.flatnonzero(began).tolist():
                if infos[row]["TimeLimit.truncated"]:
                    cut_short[step, row] = infos[row]["terminal_observation"]
            self.num_timesteps += env.num_envs
            callback.on_step()
        callback.on_rollout_end()
        self._appraise(buffer, cut_short)
        buffer.compute_returns_and_advantage(self._values_of(obs), began)
        buffer.pos, buffer.full = n_rollout_steps, True
        return True

    @torch.no_grad()
    def _appraise(self, buffer: RolloutBuffer, cut_short: dict[tuple[int, int], Any]) -> None:
        obs = torch.from_numpy(buffer.observations).flatten(0, 1)
        actions = torch.from_numpy(buffer.actions).reshape(-1, *self.action_space.shape or ())
        values, likelihoods, _ = self.policy.evaluate_actions(obs, actions)
        buffer.values.flat[:], buffer.log_probs.flat[:] = values.numpy(), likelihoods.numpy()
        if cut_short:
            rest = self._values_of(np.array(list(cut_short.values()))).numpy().ravel()
            buffer.rewards[tuple(zip(*cut_short, strict=True))] += self.gamma * rest

    @torch.no_grad()
    def _values_of(self, obs: np.ndarray) -> torch.Tensor:
        return self.policy.predict_values(torch.from_numpy(obs))
