"""An SB3 policy as one ONNX graph, from raw observations to actions within their bounds.

The graph is written directly. That takes milliseconds where tracing takes seconds, and its
operators stay those that the addon runs, whatever the version of torch.
"""

from __future__ import annotations

import json
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
import torch
from stable_baselines3.common.vec_env import VecNormalize
from stable_baselines3.sac.policies import LOG_STD_MAX, LOG_STD_MIN
from torch import nn

from gdrl.bridge.spec import PolicySpec, Space
from gdrl.training.checkpoints import Checkpoint
from gdrl.training.policy_file import FORMAT
from gdrl.training.sb3.graph_builder import GraphBuilder
from gdrl.training.sb3.learner import Learner


@dataclass(frozen=True)
class Head:
    """`values` has the means of all continuous actions, then the scores of all choices."""

    values: str
    squash: str = "clip"
    std: str | None = None
    #: Whether the scores are logits to sample from.
    logits: bool = False


def to_onnx(checkpoint: Checkpoint, learner: Learner) -> bytes:
    policy = checkpoint.policy
    graph = GraphBuilder(space.key for space in (*policy.observations, *policy.actions))
    metadata: dict[str, Any] = {}
    features = _normalised(graph, _observations(graph, policy, metadata), learner.normalizer)
    if lstm := getattr(learner.model.policy, "lstm_actor", None):
        features = _remembering(graph, features, lstm, metadata)
    head = _head(graph, features, checkpoint.config.algorithm, learner.model.policy)
    metadata["actions"] = _actions(graph, head, policy)
    facts = {
        "gdrl_format": FORMAT,
        "policy_name": policy.name,
        "action_repeat": checkpoint.config.env.action_repeat,
        "algorithm": checkpoint.config.algorithm,
        "step": checkpoint.step,
    }
    as_json = {name: json.dumps(value, allow_nan=False) for name, value in metadata.items()}
    return graph.finish({name: str(value) for name, value in facts.items()} | as_json)


def _observations(graph: GraphBuilder, policy: PolicySpec, metadata: dict[str, Any]) -> str:
    parts, metadata["observations"] = [], []
    for space in policy.observations:
        name = space.key or graph.fresh("observation")
        value = graph.input(name, space.shape, np.int64 if space.choices else space.dtype)
        if space.choices:
            value = graph.op("Equal", graph.op("Unsqueeze", value, [1]), np.arange(space.choices))
        if space.dtype != "float32":
            value = graph.op("Cast", value, to=onnx.TensorProto.FLOAT)
        parts.append(graph.op("Reshape", value, [-1, space.width]) if space.shape[1:] else value)
        metadata["observations"].append({**_without_infinity(space.describe()), "input": name})
    return graph.join(parts)


def _without_infinity(value: Any) -> Any:
    """JSON has none, so an open bound is null."""
    if isinstance(value, dict):
        return {key: _without_infinity(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_without_infinity(item) for item in value]
    return None if isinstance(value, float) and math.isinf(value) else value


def _normalised(graph: GraphBuilder, value: str, normalizer: VecNormalize) -> str:
    if not normalizer.norm_obs:
        return value
    moments: Any = normalizer.obs_rms
    scale = 1 / np.sqrt(moments.var + normalizer.epsilon)
    # The mean's rounding to float32 is added back, since a tiny spread would magnify it.
    rounded = moments.mean.astype(np.float32)
    value = graph.op("Mul", graph.op("Sub", value, rounded), scale)
    value = graph.op("Add", value, (rounded - moments.mean) * scale)
    return graph.op("Clip", value, -normalizer.clip_obs, normalizer.clip_obs)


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
    if hasattr(policy, "log_std") and not policy.use_sde:
        # A layer with no weights gives the constant a row for each of the batch.
        nothing = np.zeros((len(policy.log_std), policy.action_net.in_features))
        std = graph.dense(latent, nothing, policy.log_std.exp())
    return Head(graph.layers(latent, [policy.action_net]), std=std, logits=True)


def _actions(graph: GraphBuilder, head: Head, policy: PolicySpec) -> list[dict[str, Any]]:
    observed = {space.key for space in policy.observations}
    entries, start = {}, 0
    for space in sorted(policy.actions, key=lambda space: space.choices > 0):
        # One name cannot be both an input and an output.
        clashes = space.key in observed or not space.key
        name = graph.fresh(f"action/{space.key}") if clashes else space.key
        write = _choice if space.choices else _continuous
        entries[space.key] = {
            **space.describe(),
            "output": name,
            **write(graph, head, space, start, name),
        }
        start += space.choices or space.width
    return [entries[space.key] for space in policy.actions]


def _choice(graph: GraphBuilder, head: Head, space: Space, start: int, name: str) -> dict[str, str]:
    scores = graph.columns(head.values, start, space.choices)
    graph.output(graph.op("ArgMax", scores, axis=1, keepdims=0), name, [], np.int64)
    if not head.logits:
        return {}
    return {"logits": graph.output(scores, graph.fresh(f"{name}/logits"), [space.choices])}


def _continuous(
    graph: GraphBuilder, head: Head, space: Space, start: int, name: str
) -> dict[str, str]:
    mean = graph.columns(head.values, start, space.width)
    value = graph.op("Tanh", mean) if head.squash == "tanh" else graph.op("Clip", mean, -1.0, 1.0)
    if (space.low, space.high) != ((-1.0,), (1.0,)):
        low, high = space.bounds()
        value = graph.op("Add", graph.op("Mul", value, (high - low) / 2), (high + low) / 2)
        value = graph.op("Clip", value, low.min(), high.max())  # Against rounding.
    graph.output(value, name, space.shape)
    if head.std is None:
        return {}
    std = graph.columns(head.std, start, space.width)
    return {
        "mean": graph.output(mean, graph.fresh(f"{name}/mean"), space.shape),
        "std": graph.output(std, graph.fresh(f"{name}/std"), space.shape),
        "squash": head.squash,
    }
