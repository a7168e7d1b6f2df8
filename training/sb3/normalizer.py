"""SB3's normaliser, for flat observations that may end with pictures."""

from __future__ import annotations

from typing import Any

import numpy as np
from stable_baselines3.common.running_mean_std import RunningMeanStd
from stable_baselines3.common.vec_env import VecEnv, VecNormalize

from gdrl.training import flat
from gdrl.training.config import Config


class _LeadingMoments(RunningMeanStd):
    def update(self, arr: np.ndarray) -> None:
        super().update(arr[:, : len(self.mean)])


class Normalizer(VecNormalize):
    obs_rms: Any

    def __init__(self, env: VecEnv, config: Config, layout: flat.Layout) -> None:
        super().__init__(
            env,
            norm_obs=config.normalize,
            # A replay buffer would mix rewards of different scales.
            norm_reward=config.normalize and config.method.on_policy,
            gamma=config.hyperparameters["gamma"],
            epsilon=flat.EPSILON,
        )
        self.obs_rms = _LeadingMoments(shape=(layout.numbers,))

    def normalize_obs(self, obs: Any) -> Any:
        return flat.normalise(obs, self.obs_rms.mean, self.obs_rms.var) if self.norm_obs else obs
