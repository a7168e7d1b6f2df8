"""Builds an SB3 model for one policy. It is only ever asked to update, so it has no game."""

from __future__ import annotations

import warnings
from typing import Any

import gymnasium
import stable_baselines3 as sb3
import torch
from gymnasium.spaces import Box
from sb3_contrib import RecurrentPPO
from sb3_contrib.common.recurrent.policies import RecurrentActorCriticPolicy
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import DummyVecEnv
from torch import Tensor

from gdrl.bridge.errors import ConfigError
from gdrl.bridge.spec import PolicySpec
from gdrl.training.config.schema import Config
from gdrl.training.learners import schedules
from gdrl.training.learners.networks.distributions import FORBIDDEN
from gdrl.training.learners.networks.encoders import RowEncoder, count_features
from gdrl.training.learners.networks.torso import ACTIVATIONS
from gdrl.training.learners.optimizer import Adam
from gdrl.training.rollout.observations import ObservationLayout
from gdrl.wrappers._hybrid import HybridPolicy
from gdrl.wrappers._spaces import ActionLayout


class MaskedPolicy(HybridPolicy):
    """Takes any masks from the end of its observations, so that SB3's updates honour them."""

    def evaluate_actions(self, obs: Any, *rest: Any) -> Any:
        obs, masks = obs.tensor_split(self.observation_space.shape, dim=1)
        if not masks.shape[1]:
            return super().evaluate_actions(obs, *rest)

        def forbid(_layer: Any, _inputs: Any, outputs: Tensor) -> Tensor:
            means, logits = outputs.tensor_split([-masks.shape[1]], dim=1)
            return torch.cat([means, logits.masked_fill(masks == 0, FORBIDDEN)], dim=1)

        with self.action_net.register_forward_hook(forbid):
            return super().evaluate_actions(obs, *rest)


class _RecurrentHybridPolicy(RecurrentActorCriticPolicy, HybridPolicy):
    pass


class RecurrentMaskedPolicy(MaskedPolicy, _RecurrentHybridPolicy):
    """sb3-contrib's LSTM policy, with mixed actions and masks."""


class Extractor(BaseFeaturesExtractor):
    def __init__(self, observation_space: Box, layout: ObservationLayout) -> None:
        super().__init__(observation_space, count_features(layout))
        self.vision = RowEncoder(layout)

    def forward(self, rows: Tensor) -> Any:
        return self.vision(rows)


class _Spaces(gymnasium.Env[Any, Any]):
    """SB3 learns a model's spaces from an environment."""

    def __init__(self, policy: PolicySpec) -> None:
        self.observation_space = ObservationLayout.of(policy).space()
        self.action_space = ActionLayout(policy.actions, unit=True).space


CLASSES: dict[str, tuple[Any, Any]] = {
    "ppo": (sb3.PPO, MaskedPolicy),
    "a2c": (sb3.A2C, MaskedPolicy),
    "sac": (sb3.SAC, "MlpPolicy"),
    "td3": (sb3.TD3, "MlpPolicy"),
    "dqn": (sb3.DQN, "MlpPolicy"),
    "recurrent_ppo": (RecurrentPPO, RecurrentMaskedPolicy),
}


def build(config: Config, policy: PolicySpec, device: str) -> Any:
    env, on_policy = _Spaces(policy), not config.method.keeps_replay
    settings = config.hyperparameters_of(policy.name)
    for name in settings.keys() & {"learning_rate", "clip_range", "clip_range_vf"}:
        settings[name] = schedules.of(settings[name], config.timesteps)
    if settings.get("use_sde") and type(env.action_space) is not Box:
        raise ConfigError("use_sde needs actions that are all continuous.")
    # Our own buffers and players take the place of SB3's.
    settings |= {"n_steps": 2} if on_policy else {"buffer_size": 1}
    settings.pop("action_noise", None)
    network = settings["policy_kwargs"] = dict(settings["policy_kwargs"])
    network["activation_fn"] = ACTIVATIONS[network["activation_fn"]]
    network["features_extractor_class"] = Extractor
    network["features_extractor_kwargs"] = {"layout": ObservationLayout.of(policy)}
    if "use_rms_prop" not in config.method.settings.names():  # That setting chooses the optimiser.
        network["optimizer_class"] = Adam
        # SB3's own eps for its on-policy algorithms is lost once any option is given.
        network["optimizer_kwargs"] = {"fused": True, "eps": 1e-5 if on_policy else 1e-8}
    algorithm, kind = CLASSES[config.algorithm]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "You have specified a mini-batch size")
        model = algorithm(kind, DummyVecEnv([lambda: env]), device=device, **settings)
    model.set_logger(Logger(None, []))
    return model
