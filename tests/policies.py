"""Policies with random weights and statistics, for every algorithm, without training them."""

import dataclasses

import numpy as np
import torch
from stable_baselines3.common.vec_env import DummyVecEnv

from gdrl.bridge.spec import PolicySpec, Space
from gdrl.training.config.algorithms import ALGORITHMS
from gdrl.training.run.checkpoints import Checkpoint
from gdrl.training.config.schema import Config, EnvConfig
from gdrl.training.export.runs import graphs_of
from gdrl.training.learners.sb3.network import SpacesAlone
from gdrl.training.learners.sb3.learner import Sb3Learner

TOOL = Space.parse({"key": "tool", "kind": "discrete", "choices": 3})
STICK = Space("stick", (2,), low=(-1.0,), high=(1.0,))
GAS = Space("gas", (1,), low=(0.0,), high=(4.0,))
ROOM = Space.parse({"key": "room", "kind": "discrete", "choices": 5})
#: The spaces of the test game's `diary` case.
DIARY = PolicySpec("p", (ROOM, Space("stick", (2,)), Space("grid", (2, 2))), (TOOL, STICK, GAS))

KINDS = {
    "ppo mixed": ("ppo", DIARY.actions, {}),
    "ppo choices": ("ppo", (TOOL, dataclasses.replace(ROOM, key="door")), {}),
    "ppo sde": ("ppo", (STICK, GAS), {"use_sde": True}),
    "a2c relu": ("a2c", (TOOL,), {"policy_kwargs": {"net_arch": [7, 33], "activation_fn": "relu"}}),
    "a2c linear": ("a2c", (GAS,), {"policy_kwargs": {"net_arch": []}}),
    "sac": ("sac", (STICK, GAS), {}),
    "sac sde": ("sac", (GAS,), {"use_sde": True}),
    "td3": ("td3", (GAS, STICK), {}),
    "dqn": ("dqn", (TOOL,), {}),
    "recurrent": ("recurrent_ppo", DIARY.actions, {"policy_kwargs": {"n_lstm_layers": 2}}),
}


def random_checkpoint(kind, action_repeat=4):
    algorithm, actions, given = KINDS[kind]
    policy = dataclasses.replace(DIARY, actions=actions)
    config = Config(
        algorithm=algorithm,
        normalize=kind != "a2c linear",
        env=EnvConfig(action_repeat=action_repeat),
        hyperparameters=ALGORITHMS[algorithm].resolve(1, given),
    )
    learner = Sb3Learner(config, policy, DummyVecEnv([lambda: SpacesAlone(policy)]))
    for weights in learner.model.policy.parameters():
        torch.nn.init.normal_(weights, std=1.2 / np.sqrt(weights.shape[-1]))
    if config.normalize:
        # One value is large and all but constant, which is where float32 could go wrong.
        moments = learner.normalizer.obs_rms
        moments.mean[6], moments.var[6] = 1000.00002, 1e-9
        moments.mean[7:], moments.var[7:] = 1.5, 3.0
    return Checkpoint(1, 0.0, config, (policy,), learner.state(), {})


def export(checkpoint):
    (content,) = graphs_of(checkpoint).values()
    return content
