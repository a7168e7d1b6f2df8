"""An SB3 checkpoint's policy, ready to be written as a graph. No game is needed."""

from __future__ import annotations

from typing import Any

import gymnasium
import numpy as np
import torch
from stable_baselines3.common.vec_env import DummyVecEnv
from stable_baselines3.sac.policies import LOG_STD_MAX, LOG_STD_MIN
from torch import nn

from gdrl.bridge.spec import PolicySpec
from gdrl.training import flat
from gdrl.training.checkpoints import Checkpoint
from gdrl.training.graph.builder import GraphBuilder
from gdrl.training.graph.policy import Head, Trained
from gdrl.training.sb3.learner import Sb3Learner


class SpacesAlone(gymnasium.Env[Any, Any]):
    def __init__(self, policy: PolicySpec) -> None:
        self.observation_space = flat.observation_space(policy)
        self.action_space = flat.unit_actions(policy).space


def learner_of(checkpoint: Checkpoint) -> Sb3Learner:
    (policy,) = checkpoint.policies
    config = checkpoint.config.model_copy(update={"device": "cpu"})
    learner = Sb3Learner(config, policy, DummyVecEnv([lambda: SpacesAlone(policy)]))
    learner.restore(checkpoint.learner)
    return learner


def trained(checkpoint: Checkpoint) -> list[Trained]:
    learner, (policy,) = learner_of(checkpoint), checkpoint.policies
    network: Any = learner.model.policy
    normalizer = learner.normalizer

    def write(graph: GraphBuilder, features: str, metadata: dict[str, Any]) -> Head:
        if lstm := getattr(network, "lstm_actor", None):
            features = _remembering(graph, features, lstm, metadata)
        return _head(graph, features, checkpoint.config.algorithm, network)

    def predict(obs: np.ndarray, state: Any) -> tuple[np.ndarray, Any]:
        return learner.model.predict(normalizer.normalize_obs(obs), state, deterministic=True)

    seen: Any = normalizer.obs_rms if normalizer.norm_obs else None
    acting = getattr(network, "actor", getattr(network, "q_net", network))
    eyes = acting.features_extractor.vision.eyes if flat.Layout.of(policy).pictures else ()
    return [Trained(policy, seen and (seen.mean, seen.var), eyes, write, predict)]


def _remembering(graph: GraphBuilder, value: str, lstm: nn.LSTM, metadata: dict[str, Any]) -> str:
    """One step of the LSTM. The memory has each layer's hidden state, then its cell."""
    size, kept = lstm.hidden_size, []
    shape = [2 * size * lstm.num_layers]
    memory = graph.input(graph.fresh("memory"), shape)
    layers: Any = lstm.all_weights
    for layer, (from_input, from_hidden, bias, hidden_bias) in enumerate(layers):
        hidden, cell = (graph.columns(memory, (2 * layer + part) * size, size) for part in (0, 1))
        weight = torch.cat([from_input, from_hidden], dim=1)
        gates = graph.dense(graph.join([value, hidden]), weight, bias + hidden_bias)
        let_in, keep, news, let_out = (
            graph.op(kind, graph.columns(gates, index * size, size))
            for index, kind in enumerate(("Sigmoid", "Sigmoid", "Tanh", "Sigmoid"))
        )
        cell = graph.op("Add", graph.op("Mul", keep, cell), graph.op("Mul", let_in, news))
        value = graph.op("Mul", let_out, graph.op("Tanh", cell))
        kept += [value, cell]
    updated = graph.output(graph.join(kept), graph.fresh("memory/next"), shape)
    metadata["memory"] = {"input": memory, "output": updated, "size": shape[0]}
    return value


def _head(graph: GraphBuilder, features: str, algorithm: str, policy: Any) -> Head:
    if algorithm == "dqn":
        return Head(graph.layers(features, policy.q_net.q_net))
    if algorithm == "td3":
        return Head(graph.layers(features, policy.actor.mu[:-1]), "tanh")
    if algorithm == "sac":
        actor = policy.actor
        latent = graph.layers(features, actor.latent_pi)
        if actor.use_sde:
            return Head(graph.layers(latent, actor.mu), "tanh")
        log_std = graph.layers(latent, [actor.log_std, nn.Hardtanh(LOG_STD_MIN, LOG_STD_MAX)])
        return Head(graph.layers(latent, [actor.mu]), "tanh", graph.op("Exp", log_std))
    latent, std = graph.layers(features, policy.mlp_extractor.policy_net), None
    if hasattr(policy, "log_std") and not getattr(policy, "use_sde", False):
        std = graph.for_each_row(latent, policy.action_net, policy.log_std.exp())
    return Head(graph.layers(latent, [policy.action_net]), std=std, logits=True)
