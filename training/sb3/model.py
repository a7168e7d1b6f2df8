"""Builds an SB3 model from a resolved config."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np
import stable_baselines3 as sb3
import torch
from gymnasium.spaces import Box
from sb3_contrib import MaskablePPO, RecurrentPPO
from sb3_contrib.common.recurrent.policies import RecurrentActorCriticPolicy
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.noise import NormalActionNoise
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.utils import LinearSchedule
from stable_baselines3.common.vec_env import VecEnv

from gdrl.bridge.errors import ConfigError
from gdrl.bridge.spec import PolicySpec
from gdrl.training import devices
from gdrl.training.config import Config
from gdrl.training.flat import Layout
from gdrl.training.sb3.lean_ppo import LeanPPO
from gdrl.training.vision import Vision
from gdrl.wrappers.sb3 import HybridPolicy

_ACTIVATIONS = {"tanh": torch.nn.Tanh, "relu": torch.nn.ReLU}


class RecurrentHybridPolicy(RecurrentActorCriticPolicy, HybridPolicy):
    """sb3-contrib's LSTM policy, for mixed actions too."""


class Extractor(BaseFeaturesExtractor):
    def __init__(self, observation_space: Box, layout: Layout) -> None:
        super().__init__(observation_space, Vision.width_for(layout))
        self.vision = Vision(layout)

    def forward(self, rows: torch.Tensor) -> Any:
        return self.vision(rows)


CLASSES: dict[str, tuple[Any, Any]] = {
    "ppo": (sb3.PPO, HybridPolicy),
    "a2c": (sb3.A2C, HybridPolicy),
    "sac": (sb3.SAC, "MlpPolicy"),
    "td3": (sb3.TD3, "MlpPolicy"),
    "dqn": (sb3.DQN, "MlpPolicy"),
    "recurrent_ppo": (RecurrentPPO, RecurrentHybridPolicy),
}


def build(config: Config, env: VecEnv, spec: PolicySpec) -> BaseAlgorithm:
    algorithm = config.method
    settings = {name: _schedule(value) for name, value in config.hyperparameters.items()}
    network = settings["policy_kwargs"] = dict(settings["policy_kwargs"])
    network["activation_fn"] = _ACTIVATIONS[network["activation_fn"]]
    if (noisy := settings.get("use_sde")) and type(env.action_space) is not Box:
        raise ConfigError("use_sde needs actions that are all continuous.")
    if "action_noise" in settings:
        zeros = np.zeros(env.action_space.shape or ())
        settings["action_noise"] = NormalActionNoise(zeros, zeros + settings["action_noise"])
    layers = network["net_arch"]
    layers = layers["pi"] if isinstance(layers, dict) else layers
    layout = Layout.of(spec)
    device = devices.choose(config.device, [layout], layers)
    if layout.pictures:
        network |= {
            "features_extractor_class": Extractor,
            "features_extractor_kwargs": {"layout": layout},
        }
    torch.distributions.Distribution.set_default_validate_args(False)
    if config.algorithm != "a2c":
        # SB3's own eps for its on-policy algorithms is lost once any option is given.
        network["optimizer_kwargs"] = {"fused": True, "eps": 1e-5 if algorithm.on_policy else 1e-8}
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "You have specified a mini-batch size")
        learner, policy = CLASSES[config.algorithm]
        if spec.masked:
            learner, policy = MaskablePPO, "MlpPolicy"
            for unused in ("use_sde", "sde_sample_freq"):
                settings.pop(unused, None)
            network.pop("log_std_init", None)
        elif learner is sb3.PPO and device == "cpu" and not (layout.pictures or noisy):
            learner = LeanPPO
        model: BaseAlgorithm = learner(policy, env, device=device, **settings)
    model.set_logger(Logger(None, []))
    return model


def _schedule(value: Any) -> Any:
    if isinstance(value, str) and value.startswith("lin_"):
        return LinearSchedule(float(value[4:]), 0.0, 1.0)
    return value
