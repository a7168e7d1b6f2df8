"""Describes an RLlib module as plain layers for the exporter. Ray is not started."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
from ray.rllib.core import Columns
from ray.rllib.utils.numpy import MAX_LOG_NN_OUTPUT, MIN_LOG_NN_OUTPUT
from torch import nn

from gdrl.training.learners.interface import Network, constant_log_std, linear
from gdrl.training.learners.rllib import modules


def of_actor_critic(module: Any) -> Network:
    *hidden, output = module.actor.layers
    spread, predict = constant_log_std(module.actor.log_std, output), partial(_predict, module)
    return Network(module.actor.vision, predict, hidden, [output], spread, logits=True)


def of_dqn(module: Any) -> Network:
    predict = partial(_predict, module)
    return Network(module.encoder, predict, [_mlp(module.encoder)], [module.af.net.mlp])


def of_sac(module: Any) -> Network:
    *hidden, both = _mlp(module.pi_encoder) + module.pi.net.mlp
    mean, log_std = map(linear, both.weight.chunk(2), both.bias.chunk(2))
    limits = nn.Hardtanh(MIN_LOG_NN_OUTPUT, MAX_LOG_NN_OUTPUT)
    # RLlib squashes the actions that SAC draws, but not its best one.
    predict = partial(_predict, module, squash=True)
    return Network(module.pi_encoder, predict, hidden, [mean], [log_std, limits], "tanh")


def _predict(module: Any, inputs: np.ndarray, _: Any, squash: bool = False) -> tuple[Any, None]:
    allowed = np.ones((len(inputs), module.observation_space.shape[0] - inputs.shape[1]), bool)
    best = modules.act(module, np.concatenate([inputs, allowed], 1), None)[Columns.ACTIONS]
    return np.tanh(best) if squash else best, None


def _mlp(encoder: Any) -> Any:
    return getattr(encoder, "inner", encoder).net.mlp
