"""Builds an SB3 model from a resolved config."""

from __future__ import annotations

import itertools
import warnings
from typing import Any

import numpy as np
import stable_baselines3 as sb3
import torch
from gymnasium.spaces import Box
from sb3_contrib import RecurrentPPO
from sb3_contrib.common.recurrent.policies import RecurrentActorCriticPolicy
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.noise import NormalActionNoise
from stable_baselines3.common.utils import LinearSchedule
from stable_baselines3.common.vec_env import VecEnv

from gdrl.bridge.errors import ConfigError
from gdrl.training.algorithms import ALGORITHMS
from gdrl.training.config import Config
from gdrl.wrappers.sb3 import HybridPolicy

#: Below this many weights, copying batches to a GPU is taken to cost more than it saves.
LARGE_NETWORK = 500_000

_ACTIVATIONS = {"tanh": torch.nn.Tanh, "relu": torch.nn.ReLU}


class RecurrentHybridPolicy(RecurrentActorCriticPolicy, HybridPolicy):
    """sb3-contrib's LSTM policy, for mixed actions too."""


CLASSES: dict[str, tuple[Any, Any]] = {
    "ppo": (sb3.PPO, HybridPolicy),
    "a2c": (sb3.A2C, HybridPolicy),
    "sac": (sb3.SAC, "MlpPolicy"),
    "td3": (sb3.TD3, "MlpPolicy"),
    "dqn": (sb3.DQN, "MlpPolicy"),
    "recurrent_ppo": (RecurrentPPO, RecurrentHybridPolicy),
}


def build(config: Config, env: VecEnv) -> BaseAlgorithm:
    algorithm = ALGORITHMS[config.algorithm]
    settings = {name: _schedule(value) for name, value in config.hyperparameters.items()}
    network = settings["policy_kwargs"] = dict(settings["policy_kwargs"])
    network["activation_fn"] = _ACTIVATIONS[network["activation_fn"]]
    if settings.get("use_sde") and type(env.action_space) is not Box:
        raise ConfigError("use_sde needs actions that are all continuous.")
    if "action_noise" in settings:
        zeros = np.zeros(env.action_space.shape or ())
        settings["action_noise"] = NormalActionNoise(zeros, zeros + settings["action_noise"])
    large = _weights(env, network["net_arch"]) >= LARGE_NETWORK
    device = _device(config.device, large)
    if not large:
        torch.set_num_threads(1)  # More gain nothing, and take cores from the games.
    torch.distributions.Distribution.set_default_validate_args(False)
    if config.algorithm != "a2c":
        # SB3's own eps for its on-policy algorithms is lost once any option is given.
        network["optimizer_kwargs"] = {"fused": True, "eps": 1e-5 if algorithm.on_policy else 1e-8}
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "You have specified a mini-batch size")
        learner, policy = CLASSES[config.algorithm]
        model: BaseAlgorithm = learner(policy, env, device=device, **settings)
    model.set_logger(Logger(None, []))
    return model


def _schedule(value: Any) -> Any:
    if isinstance(value, str) and value.startswith("lin_"):
        return LinearSchedule(float(value[4:]), 0.0, 1.0)
    return value


def _weights(env: VecEnv, layers: list[int] | dict[str, list[int]]) -> int:
    sizes = [
        *(env.observation_space.shape or ()),
        *(layers["pi"] if isinstance(layers, dict) else layers),
    ]
    return sum(inputs * outputs for inputs, outputs in itertools.pairwise(sizes))


def _device(asked: str, large: bool) -> str:
    if asked == "auto":
        return "cuda" if large and torch.cuda.is_available() else "cpu"
    kind, _, index = asked.partition(":")
    if kind != "cpu" and int(index or 0) >= getattr(torch, kind).device_count():
        raise ConfigError(
            f"The config asks for the device {asked}, which torch {torch.__version__} cannot find."
            "\nUse device: auto. Small networks train as fast on a CPU."
        )
    return asked
