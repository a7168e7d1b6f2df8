"""Policies with random weights and statistics, for every algorithm, without training them."""

import dataclasses

import numpy as np
import torch

from gdrl.bridge.spec import PolicySpec, Space
from gdrl.training.config.defaults import ALGORITHMS
from gdrl.training.config.schema import Config, EnvConfig
from gdrl.training.export.checkpoints import graphs_of
from gdrl.training.learners.registry import policy_trainer
from gdrl.training.rollout.normalizer import Normalizer
from gdrl.training.run.checkpoints import Checkpoint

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
    "q_lambda": ("q_lambda", DIARY.actions, {}),
    "q_lambda no skip": ("q_lambda", (TOOL, GAS), {"policy_kwargs": {"skip_connection": False}}),
    "recurrent": ("recurrent_ppo", DIARY.actions, {"policy_kwargs": {"n_lstm_layers": 2}}),
}


def random_trainer(algorithm, policy, given=None, normalizer=None, **config):
    hyperparameters = ALGORITHMS["sb3"][algorithm].resolve(1, given or {})
    config = Config(
        algorithm=algorithm, normalize=bool(normalizer), hyperparameters=hyperparameters, **config
    )
    trainer = policy_trainer(config, policy, normalizer)
    for weights in trainer.module.parameters():
        torch.nn.init.normal_(
            weights, std=1.2 / np.sqrt(np.prod(weights.shape[1:] or weights.shape))
        )
    return config, trainer


def random_checkpoint(kind, action_repeat=4):
    algorithm, actions, given = KINDS[kind]
    policy, normalizer = dataclasses.replace(DIARY, actions=actions), Normalizer.empty(11)
    # One value is large and all but constant, which is where float32 could go wrong.
    normalizer.mean[6], normalizer.variance[6] = 1000.00002, 1e-9
    normalizer.mean[7:], normalizer.variance[7:] = 1.5, 3.0
    normalizers = {} if kind == "a2c linear" else {"default_policy": normalizer}
    env = EnvConfig(action_repeat=action_repeat)
    config, trainer = random_trainer(algorithm, policy, given, *normalizers.values(), env=env)
    learner = {"default_policy": trainer.state()}
    return Checkpoint(1, 0.0, config, (policy,), normalizers, learner, {})


def random_policy_of(policy):
    config, trainer = random_trainer("ppo", policy, env=EnvConfig(action_repeat=3))
    return Checkpoint(1, 0.0, config, (policy,), {}, {"default_policy": trainer.state()}, {})


def export(checkpoint):
    (content,) = graphs_of(checkpoint).values()
    return content
