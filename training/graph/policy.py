"""A policy as one ONNX graph, from raw observations to actions within their bounds.

The graph is written directly. That takes milliseconds where tracing takes seconds, and its
operators stay those that the addon runs, whatever the version of torch.
"""

from __future__ import annotations

import json
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx

from gdrl.bridge.spec import PolicySpec, Space
from gdrl.training.checkpoints import Checkpoint
from gdrl.training.flat import CLIP, EPSILON
from gdrl.training.graph.builder import GraphBuilder
from gdrl.training.policy_file import FORMAT
from gdrl.training.vision import HALF_RANGE


@dataclass(frozen=True)
class Head:
    """`values` has the means of all continuous actions, then the scores of all choices."""

    values: str
    squash: str = "clip"
    std: str | None = None
    #: Whether the scores are logits to sample from.
    logits: bool = False


@dataclass(frozen=True)
class Trained:
    """What a trainer says of one of its policies."""

    policy: PolicySpec
    #: The mean and variance of the observed numbers, if they are normalised.
    moments: tuple[np.ndarray, np.ndarray] | None
    #: The network that reads each picture.
    eyes: Iterable[Any]
    #: Adds the network to a graph, after the normalised observation. It may add metadata.
    write: Callable[[GraphBuilder, str, dict[str, Any]], Head]
    #: The library's own best flat actions, from a flat raw observation and its state.
    predict: Callable[[np.ndarray, Any], tuple[np.ndarray, Any]]


def to_onnx(checkpoint: Checkpoint, trained: Trained) -> bytes:
    policy = trained.policy
    graph = GraphBuilder(space.key for space in (*policy.observations, *policy.actions))
    metadata: dict[str, Any] = {}
    head = trained.write(graph, _features(graph, trained, metadata), metadata)
    metadata["actions"] = _actions(graph, head, policy)
    facts = {
        "gdrl_format": FORMAT,
        "policy_name": policy.name,
        "action_repeat": checkpoint.config.env.action_repeat or 0,
        "algorithm": checkpoint.config.algorithm,
        "step": checkpoint.step,
    }
    as_json = {name: json.dumps(value, allow_nan=False) for name, value in metadata.items()}
    return graph.finish({name: str(value) for name, value in facts.items()} | as_json)


def _features(graph: GraphBuilder, trained: Trained, metadata: dict[str, Any]) -> str:
    numbers, seen, metadata["observations"] = [], [], []
    eyes = iter(trained.eyes)
    for space in trained.policy.observations:
        name = space.key or graph.fresh("observation")
        metadata["observations"].append({**_without_infinity(space.describe()), "input": name})
        value = graph.input(name, space.shape, np.int64 if space.choices else space.dtype)
        if space.choices:
            value = graph.op("Equal", graph.op("Unsqueeze", value, [1]), np.arange(space.choices))
        if space.dtype != "float32":
            value = graph.op("Cast", value, to=onnx.TensorProto.FLOAT)
        if space.is_picture:
            seen.append(_picture(graph, value, next(eyes)))
        else:
            flat = graph.op("Reshape", value, [-1, space.width]) if space.shape[1:] else value
            numbers.append(flat)
    if numbers and trained.moments:
        numbers = [_normalised(graph, graph.join(numbers), *trained.moments)]
    return graph.join(numbers + seen)


def _picture(graph: GraphBuilder, value: str, eye: Any) -> str:
    frames, height, width, colours = eye.shape
    value = graph.op(
        "Transpose", graph.op("Reshape", value, [-1, *eye.shape]), perm=[0, 1, 4, 2, 3]
    )
    value = graph.op("Reshape", value, [-1, frames * colours, height, width])
    # The first layer takes over the scaling of the bytes, which spares the game two passes.
    first, *rest = eye.layers
    weight, bias = first.weight / HALF_RANGE, first.bias - first.weight.sum((1, 2, 3))
    return graph.layers(graph.op("Conv", value, weight, bias, strides=first.stride), rest)


def _without_infinity(value: Any) -> Any:
    """JSON has none, so an open bound is null."""
    if isinstance(value, dict):
        return {key: _without_infinity(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_without_infinity(item) for item in value]
    return None if isinstance(value, float) and math.isinf(value) else value


def _normalised(graph: GraphBuilder, value: str, mean: np.ndarray, variance: np.ndarray) -> str:
    scale, rounded = 1 / np.sqrt(variance + EPSILON), mean.astype(np.float32)
    value = graph.op("Mul", graph.op("Sub", value, rounded), scale)
    # A tiny spread magnifies the mean's rounding to float32, which is then added back.
    if np.abs(lost := (rounded - mean) * scale).max() > 5e-6:
        value = graph.op("Add", value, lost)
    return graph.op("Clip", value, -CLIP, CLIP)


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
            **write(graph, head, space, start, name, len(policy.actions) == 1),
        }
        start += space.choices or space.width
    return [entries[space.key] for space in policy.actions]


def _choice(
    graph: GraphBuilder, head: Head, space: Space, start: int, name: str, alone: bool
) -> dict[str, str]:
    scores = head.values if alone else graph.columns(head.values, start, space.choices)
    graph.output(graph.op("ArgMax", scores, axis=1, keepdims=0), name, [], np.int64)
    kind = "logits" if head.logits else "scores"
    return {kind: graph.output(scores, graph.fresh(f"{name}/{kind}"), [space.choices])}


def _continuous(
    graph: GraphBuilder, head: Head, space: Space, start: int, name: str, alone: bool
) -> dict[str, str]:
    mean = head.values if alone else graph.columns(head.values, start, space.width)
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
