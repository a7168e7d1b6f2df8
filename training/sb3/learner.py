"""An SB3 model with its normaliser: how it learns, and what must be kept to carry on."""

from __future__ import annotations

import dataclasses
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.running_mean_std import RunningMeanStd
from stable_baselines3.common.vec_env import VecEnv
from torch import Tensor

from gdrl.bridge.errors import ConfigError
from gdrl.bridge.spec import PolicySpec
from gdrl.training import cloning, flat
from gdrl.training.config import Config
from gdrl.training.datasets import Examples
from gdrl.training.learner import Hooks, diverged
from gdrl.training.sb3 import model
from gdrl.training.sb3.normalizer import Normalizer

#: Attributes of SB3's models that schedules and target networks count by.
_COUNTERS = ("num_timesteps", "_n_updates", "_n_calls", "exploration_rate")
_REPLAY_FIELDS = ("observations", "next_observations", "actions", "rewards", "dones", "timeouts")


class _Callback(BaseCallback):
    def __init__(self, hooks: Hooks) -> None:
        super().__init__()
        self._hooks = hooks

    def _on_step(self) -> bool:
        self._hooks.stepped(self.num_timesteps)
        return True

    def _on_rollout_end(self) -> None:
        self._hooks.before_update()

    def _on_rollout_start(self) -> None:
        self._hooks.after_update()


class Sb3Learner:
    def __init__(self, config: Config, policy: PolicySpec, env: VecEnv) -> None:
        self._config = config
        self.normalizer = Normalizer(env, config, flat.Layout.of(policy))
        self.seed(config.seed)
        self.model = model.build(config, self.normalizer, policy)
        self.device = str(self.model.device)

    @property
    def step(self) -> int:
        return self.model.num_timesteps

    def seed(self, seed: int) -> None:
        """The learner's own randomness. The games got their seeds at launch."""
        short = int(np.random.SeedSequence(seed).generate_state(1)[0])
        np.random.seed(short)
        torch.manual_seed(short)
        self.normalizer.action_space.seed(short)

    def learn(self, hooks: Hooks) -> None:
        remaining = self._config.timesteps - self.step
        # The interval keeps SB3 from clearing its log before `losses` has read it.
        self.model.learn(
            remaining, _Callback(hooks), log_interval=sys.maxsize, reset_num_timesteps=False
        )

    def clone(self, examples: Sequence[Examples], epochs: int) -> None:
        (own,) = examples
        network: Any = self.model.policy
        self.normalizer.obs_rms.update(own.obs)

        def judge(obs: Tensor, actions: Tensor, masks: Tensor) -> tuple[Tensor, Tensor | None]:
            actions = actions.reshape(-1, *self.model.action_space.shape or ())
            masking = {"action_masks": masks} if isinstance(self.model, MaskablePPO) else {}
            _, likelihood, entropy = network.evaluate_actions(obs, actions, **masking)
            return likelihood, entropy

        seen = dataclasses.replace(own, obs=self.normalizer.normalize_obs(own.obs))
        cloning.fit(network, judge, seen, epochs)

    def losses(self) -> dict[str, float]:
        return {name: float(value) for name, value in self.model.logger.name_to_value.items()}

    def state(self) -> dict[str, Any]:
        if not all(weights.isfinite().all() for weights in self.model.policy.parameters()):
            raise diverged()
        moments = self._moments().items()
        return {
            "parameters": self.model.get_parameters(),
            "log_ent_coef": getattr(self.model, "log_ent_coef", None),
            "counters": {n: getattr(self.model, n) for n in _COUNTERS if hasattr(self.model, n)},
            "moments": {
                name: [torch.tensor(part, dtype=torch.float64) for part in (m.mean, m.var, m.count)]
                for name, m in moments
            },
        }

    def restore(self, state: dict[str, Any]) -> None:
        try:
            self.model.set_parameters(state["parameters"], device=self.model.device)
        except (RuntimeError, ValueError):
            raise ConfigError(
                "These hyperparameters describe another network than the checkpoint's.\n"
                "Keep the run's policy_kwargs, use_sde and kind of ent_coef, or start a new run."
            ) from None
        if state["log_ent_coef"] is not None:
            self.model.log_ent_coef.data.copy_(state["log_ent_coef"])  # type: ignore[attr-defined]
        vars(self.model).update(state["counters"])
        for name, moments in self._moments().items():
            mean, var, count = (part.numpy() for part in state["moments"][name])
            moments.mean, moments.var, moments.count = mean, var, float(count)

    def replay(self) -> dict[str, Any] | None:
        """Stored transitions, oldest first."""
        buffer = getattr(self.model, "replay_buffer", None)
        if buffer is None:
            return None
        order = np.arange(buffer.pos - buffer.size(), buffer.pos)
        return {name: torch.from_numpy(getattr(buffer, name)[order]) for name in _REPLAY_FIELDS}

    def restore_replay(self, saved: dict[str, Any]) -> None:
        buffer = self.model.replay_buffer  # type: ignore[attr-defined]
        # Episodes that were running are cut off, which a return over n steps must not cross.
        running = saved["dones"][-1:] == 0
        saved["dones"][-1:][running] = saved["timeouts"][-1:][running] = 1
        total = saved["rewards"].numel()
        rows = min(total // buffer.n_envs, buffer.buffer_size)
        for name in _REPLAY_FIELDS:
            # Each agent's run stays in one piece, however many agents there are now.
            runs = saved[name].transpose(0, 1).flatten(0, 1)[total - rows * buffer.n_envs :]
            getattr(buffer, name)[:rows] = runs.unflatten(0, (buffer.n_envs, rows)).transpose(0, 1)
        buffer.timeouts[rows - 1][buffer.dones[rows - 1] == 0] = 1
        buffer.dones[rows - 1] = 1
        buffer.pos, buffer.full = rows % buffer.buffer_size, rows == buffer.buffer_size

    def close(self) -> None:
        pass

    def _moments(self) -> dict[str, RunningMeanStd]:
        if not self._config.normalize:
            return {}
        return {"observations": self.normalizer.obs_rms, "returns": self.normalizer.ret_rms}
