"""A policy as one ONNX graph, from raw observations to actions within their bounds.

The graph is written directly. That takes milliseconds where tracing takes seconds, and its
operators stay those that the addon runs, whatever the version of torch.
"""

from __future__ import annotations

import json
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
import torch
from torch import nn

from gdrl.bridge.batch import Arrays
from gdrl.bridge.spec import PolicySpec, Space
from gdrl.training.export import checksum
from gdrl.training.export.builder import GraphBuilder
from gdrl.training.export.exploration import Exploration
from gdrl.training.export.policy_file import FORMAT
from gdrl.training.learners.interface import Network
from gdrl.training.rollout.normalizer import Normalizer
from gdrl.training.rollout.observations import flat_width
from gdrl.wrappers._spaces import ActionLayout, slices


@dataclass(frozen=True)
class TrainedPolicy:
    """A policy to export, whichever library or script trained it."""

    spec: PolicySpec
    network: Network
    #: Adds all that comes before the network's dense layers, from the graph's inputs by key.
    write_features: Callable[[GraphBuilder, dict[str, str]], str]
    #: The library's own best actions, from raw observations and its state.
    predict: Callable[[Arrays, Any], tuple[Arrays, Any]]
    #: By key, for the observations that are normalised, with each one's values in a flat row.
    normalizers: dict[str, Normalizer]
    action_repeat: int | None
    algorithm: str
    step: int
    reaction_delay: int = 0
    #: For a policy that draws its actions otherwise than from logits or a spread.
    exploration: Exploration | None = None
    #: The description of its game, if that has no agent.
    bot: dict[str, Any] | None = None


def to_onnx(trained: TrainedPolicy) -> bytes:
    spec, network = trained.spec, trained.network
    graph = GraphBuilder(space.key for space in (*spec.observations, *spec.actions))
    inputs, observations = {}, []
    for space in spec.observations:
        name = space.key or graph.fresh("observation")
        inputs[space.key] = graph.input(
            name, space.shape, "int64" if space.choices else space.dtype
        )
        observations.append({**_without_infinity(space.describe()), "input": name})
    metadata: dict[str, Any] = {"observations": observations}
    features = trained.write_features(graph, inputs)
    if network.lstm:
        features, metadata["memory"] = _lstm_step(graph, features, network.lstm)
    metadata["actions"] = _head(graph, graph.layers(features, network.hidden), network, spec)
    if sets := network.sets():
        metadata["sets"] = {own.things.key.key: own.things.row_width for own in sets}
    if trained.exploration:
        metadata["exploration"] = vars(trained.exploration)
    if trained.bot:
        metadata["bot"] = trained.bot
    facts = {
        "gdrl_format": FORMAT,
        "policy_name": spec.name,
        "action_repeat": trained.action_repeat or 0,
        "algorithm": trained.algorithm,
        "step": trained.step,
        **({"reaction_delay": trained.reaction_delay} if trained.reaction_delay else {}),
    }
    as_json = {name: json.dumps(value, allow_nan=False) for name, value in metadata.items()}
    texts = {name: str(value) for name, value in facts.items()} | as_json
    return checksum.sealed(graph.finish(texts | {checksum.KEY: checksum.BLANK}))


def normalizers_by_key(normalizer: Normalizer, keys: Sequence[Space]) -> dict[str, Normalizer]:
    """Divides the normaliser of a flat row that has these keys."""
    places = slices(keys, flat_width)
    return {k: Normalizer(normalizer.mean[at], normalizer.variance[at]) for k, at in places.items()}


def as_floats(graph: GraphBuilder, value: str, space: Space, flat: bool) -> str:
    """An observation as float32, in which a choice is one-hot."""
    if space.choices:
        value = graph.op("Equal", graph.op("Unsqueeze", value, [1]), np.arange(space.choices))
    if space.dtype != "float32":
        value = graph.op("Cast", value, to=onnx.TensorProto.FLOAT)
    return graph.op("Reshape", value, [-1, space.width]) if flat and space.shape[1:] else value


def normalized(graph: GraphBuilder, value: str, mean: Any, std: Any, clip: float) -> str:
    scale, rounded = 1 / std, mean.astype(np.float32)
    value = graph.op("Mul", graph.op("Sub", value, rounded), scale)
    # A tiny spread magnifies the mean's rounding to float32, which is then added back.
    if np.abs(lost := (rounded - mean) * scale).max() > 5e-6:
        value = graph.op("Add", value, lost)
    return graph.op("Clip", value, -float(clip), float(clip))


def _without_infinity(value: Any) -> Any:
    """JSON has none, so an open bound is null."""
    if isinstance(value, dict):
        return {key: _without_infinity(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_without_infinity(item) for item in value]
    return None if isinstance(value, float) and math.isinf(value) else value


def _lstm_step(graph: GraphBuilder, value: str, lstm: nn.LSTM) -> tuple[str, dict[str, Any]]:
    """Also returns the memory's metadata. It has each layer's hidden state, then its cell."""
    size, kept = lstm.hidden_size, []
    shape = [2 * size * lstm.num_layers]
    memory = graph.input(graph.fresh("memory"), shape)
    layers: Any = lstm.all_weights
    for layer, (from_input, from_hidden, *biases) in enumerate(layers):
        hidden, cell = (graph.columns(memory, (2 * layer + part) * size, size) for part in (0, 1))
        weight = torch.cat([from_input, from_hidden], dim=1)
        gates = graph.dense(graph.join([value, hidden]), weight, sum(biases, 0 * weight[:, 0]))
        input_gate, forget_gate, candidate, output_gate = (
            graph.op(kind, graph.columns(gates, index * size, size))
            for index, kind in enumerate(("Sigmoid", "Sigmoid", "Tanh", "Sigmoid"))
        )
        parts = graph.op("Mul", forget_gate, cell), graph.op("Mul", input_gate, candidate)
        cell = graph.op("Add", *parts)
        value = graph.op("Mul", output_gate, graph.op("Tanh", cell))
        kept += [value, cell]
    updated = graph.output(graph.join(kept), graph.fresh("memory/next"), shape)
    return value, {"input": memory, "output": updated, "size": shape[0]}


def _head(
    graph: GraphBuilder, latent: str, network: Network, spec: PolicySpec
) -> list[dict[str, Any]]:
    """Adds the outputs of every action, and returns their metadata."""
    outputs = graph.layers(latent, network.output)
    if network.bins:
        outputs = _best_bins(graph, outputs, network.bins, spec)
    std = graph.op("Exp", graph.layers(latent, network.log_std)) if network.log_std else None
    observed, entries = {space.key for space in spec.observations}, []
    for space in spec.actions:
        place = ActionLayout(spec.actions).outputs[space.key]
        columns = place.start, place.stop - place.start
        own = graph.columns(outputs, *columns) if len(spec.actions) > 1 else outputs
        # One name cannot be both an input and an output.
        clashes = space.key in observed or not space.key
        name = graph.fresh(f"action/{space.key}") if clashes else space.key
        entry, more = {**space.describe(), "output": name}, {}
        if space.choices:
            graph.output(graph.op("ArgMax", own, axis=1, keepdims=0), name, [], np.int64)
            more = {"logits" if network.logits else "scores": own}
        else:
            graph.output(_bounded(graph, own, space, network.squash), name, space.shape)
            if std:
                more = {"mean": own, "std": graph.columns(std, *columns)}
                entry["squash"] = network.squash
        for kind, value in more.items():
            entry[kind] = graph.output(value, graph.fresh(f"{name}/{kind}"), columns[1:])
        entries.append(entry)
    return entries


def _best_bins(graph: GraphBuilder, scores: str, bins: int, spec: PolicySpec) -> str:
    """Puts the value of each continuous action's best bin in the place of its scores."""
    choices = ActionLayout(spec.actions).choices
    if not (count := choices.count(0)):
        return scores
    columns = (graph.columns(scores, column * bins, bins) for column in range(count))
    best = (graph.op("ArgMax", own, axis=1, keepdims=1) for own in columns)
    indices = graph.join([graph.op("Cast", own, to=onnx.TensorProto.FLOAT) for own in best])
    values = graph.op("Sub", graph.op("Mul", indices, 2 / (bins - 1)), 1.0)
    rest = [graph.columns(scores, count * bins, sum(choices))] if any(choices) else []
    return graph.join([values, *rest])


def _bounded(graph: GraphBuilder, mean: str, space: Space, squash: str) -> str:
    value = graph.op("Tanh", mean) if squash == "tanh" else graph.op("Clip", mean, -1.0, 1.0)
    if (space.low, space.high) == ((-1.0,), (1.0,)):
        return value
    low, high = space.bounds()
    value = graph.op("Add", graph.op("Mul", value, (high - low) / 2), (high + low) / 2)
    return graph.op("Clip", value, low.min(), high.max())  # Against rounding.
