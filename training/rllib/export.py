"""An RLlib checkpoint's policies, ready to be written as graphs. Ray is not started."""

from __future__ import annotations

from typing import Any

import numpy as np
from ray.rllib.core import COMPONENT_RL_MODULE, Columns
from ray.rllib.utils.numpy import MAX_LOG_NN_OUTPUT, MIN_LOG_NN_OUTPUT
from torch import nn

from gdrl.bridge.spec import PolicySpec
from gdrl.training import flat
from gdrl.training.checkpoints import Checkpoint
from gdrl.training.config import Config
from gdrl.training.graph.builder import GraphBuilder
from gdrl.training.graph.policy import Head, Trained
from gdrl.training.rllib import modules
from gdrl.training.rllib.learner import restored
from gdrl.training.rllib.moments import Moments


def trained(checkpoint: Checkpoint) -> list[Trained]:
    state = restored(checkpoint.learner)
    return [
        _trained(
            checkpoint.config,
            policy,
            state[COMPONENT_RL_MODULE][at],
            Moments(*state["moments"][at]),
        )
        for at, policy in zip(
            modules.module_ids(checkpoint.policies), checkpoint.policies, strict=True
        )
    ]


def _trained(config: Config, policy: PolicySpec, weights: Any, moments: Moments) -> Trained:
    module: Any = modules.module_spec(config, policy).build()
    module.set_state(weights)
    actions = flat.unit_actions(policy)

    def write(graph: GraphBuilder, features: str, _: dict[str, Any]) -> Head:
        return _head(graph, features, config.algorithm, module, len(actions.choices))

    def predict(obs: np.ndarray, _: Any) -> tuple[np.ndarray, None]:
        obs = moments.normalise(obs) if config.normalize else obs
        if policy.masked:
            obs = np.concatenate([obs, actions.join_masks({}, len(obs))], 1, dtype=np.float32)
        best = modules.act(module, obs, None)[Columns.ACTIONS].reshape(len(obs), -1)
        if config.algorithm == "sac":
            best = np.tanh(best)  # RLlib squashes the actions that it draws, but not its best one.
        return np.where(actions.choices, best, best.clip(-1, 1)), None

    front = getattr(module, {"dqn": "encoder", "sac": "pi_encoder"}.get(config.algorithm, "actor"))
    eyes = front.vision.eyes if flat.Layout.of(policy).pictures else ()
    seen = (moments.mean, moments.variance) if config.normalize else None
    return Trained(policy, seen, eyes, write, predict)


def _mlp(encoder: Any) -> Any:
    return getattr(encoder, "inner", encoder).net.mlp


def _head(graph: GraphBuilder, features: str, algorithm: str, module: Any, width: int) -> Head:
    if algorithm == "dqn":
        return Head(graph.layers(features, [*_mlp(module.encoder), *module.af.net.mlp]))
    if algorithm == "sac":
        both = graph.layers(features, [*_mlp(module.pi_encoder), *module.pi.net.mlp])
        limits = nn.Hardtanh(MIN_LOG_NN_OUTPUT, MAX_LOG_NN_OUTPUT)
        log_std = graph.layers(graph.columns(both, width, width), [limits])
        return Head(graph.columns(both, 0, width), "tanh", graph.op("Exp", log_std))
    actor = module.actor
    latent = graph.layers(features, actor.layers[:-1])
    std = (
        graph.for_each_row(latent, actor.layers[-1], actor.log_std.exp())
        if actor.continuous
        else None
    )
    return Head(graph.layers(latent, actor.layers[-1:]), std=std, logits=True)
