"""Exports the policies that gdrl trained, from a checkpoint. No game is needed."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from gdrl.bridge.batch import Arrays
from gdrl.bridge.spec import PolicySpec
from gdrl.training.config.schema import Config
from gdrl.training.export.builder import GraphBuilder
from gdrl.training.export.exploration import Exploration
from gdrl.training.export.graph import (
    TrainedPolicy,
    as_floats,
    normalized,
    normalizers_by_key,
    to_onnx,
)
from gdrl.training.export.verify import verified
from gdrl.training.learners.interface import Network
from gdrl.training.learners.networks.distributions import LONGEST_HOLD
from gdrl.training.learners.networks.encoders import HALF_RANGE, ImageEncoder, SetEncoder
from gdrl.training.learners.registry import TRAINERS
from gdrl.training.rollout.normalizer import CLIP, EPSILON, Normalizer
from gdrl.training.rollout.observations import ObservationLayout, Preprocessor
from gdrl.training.run.checkpoints import Checkpoint, policy_ids

#: The share of random steps at the end of DQN's schedule, where the settings do not say.
_FINAL_EPSILON = 0.05


def graphs_of(checkpoint: Checkpoint) -> dict[str, bytes]:
    """Each policy's verified ONNX file, by the policy's name."""
    # Building a network draws random numbers, which must stay those of a learner that goes on.
    with torch.random.fork_rng():
        return {trained.spec.name: verified(trained) for trained in trained_policies(checkpoint)}


def trained_policies(checkpoint: Checkpoint) -> Iterator[TrainedPolicy]:
    networks = TRAINERS[checkpoint.config.trainer].load().networks(checkpoint)
    ids = policy_ids(checkpoint.policies)
    for spec, network, at in zip(checkpoint.policies, networks, ids, strict=True):
        yield _trained(
            checkpoint.config, checkpoint.step, spec, network, checkpoint.normalizers.get(at)
        )


def graph_of(
    config: Config, spec: PolicySpec, network: Network, normalizer: Normalizer | None
) -> bytes:
    """A policy in training, for games that run ahead. It is neither verified nor kept."""
    return to_onnx(_trained(config, 0, spec, network, normalizer))


def _trained(
    config: Config, step: int, spec: PolicySpec, network: Network, normalizer: Normalizer | None
) -> TrainedPolicy:
    preprocessor = Preprocessor(spec, normalizer)
    layout, actions = preprocessor.layout, preprocessor.actions

    def write_features(graph: GraphBuilder, inputs: dict[str, str]) -> str:
        numbers = [as_floats(graph, inputs[key.key], key, True) for key in layout.number_keys]
        if numbers and normalizer:
            spread = np.sqrt(normalizer.variance + EPSILON)
            numbers = [normalized(graph, graph.join(numbers), normalizer.mean, spread, CLIP)]
        encoders = [one for one in network.encoder.modules() if isinstance(one, ImageEncoder)]
        pictures = (as_floats(graph, inputs[key.key], key, False) for key in layout.picture_keys)
        features = (_picture(graph, *pair) for pair in zip(pictures, encoders, strict=True))
        if not (sets := network.sets()):
            return graph.join([*numbers, *features])
        joined = graph.join(numbers)
        pooled = (_set(graph, joined, encoder) for encoder in sets)
        return graph.join([*_without_later_rows(graph, joined, layout, sets), *features, *pooled])

    def predict(obs: Arrays, state: Any) -> tuple[Arrays, Any]:
        best, state = network.predict(preprocessor.normalize(layout.flatten(obs)), state)
        best = best.reshape(len(best), -1)
        return actions.split(np.where(actions.choices, best, best.clip(-1, 1)), len(best)), state

    by_key = normalizers_by_key(normalizer, layout.number_keys) if normalizer else {}
    facts = config.env.action_repeat, config.algorithm, step
    more = config.env.reaction_delay or 0, _exploration(config, spec, network)
    bot = config.env.bot.model_dump() if config.env.bot else None
    return TrainedPolicy(spec, network, write_features, predict, by_key, *facts, *more, bot)


def _exploration(config: Config, spec: PolicySpec, network: Network) -> Exploration | None:
    """As it is once its schedule has ended, since a run's first steps are all random."""
    settings = config.hyperparameters_of(spec.name)
    if network.logits or network.log_std:
        return None
    if not network.bins and not any(space.choices for space in spec.actions):
        return Exploration(noise=noise) if (noise := settings.get("action_noise")) else None
    rate: Any = settings.get("exploration_final_eps", settings.get("epsilon", _FINAL_EPSILON))
    rate = rate[-1][1] if isinstance(rate, list) else rate
    return Exploration(rate, LONGEST_HOLD if network.bins else 1, network.bins)


def _without_later_rows(
    graph: GraphBuilder, numbers: str, layout: ObservationLayout, sets: list[SetEncoder]
) -> list[str]:
    starts = [0, *(own.things.columns.stop for own in sets)]
    ends = [*(own.things.columns.start + own.things.row_width for own in sets), layout.numbers]
    return [graph.columns(numbers, a, b - a) for a, b in zip(starts, ends, strict=True) if a < b]


def _set(graph: GraphBuilder, numbers: str, encoder: SetEncoder) -> str:
    width, row_width = encoder.things.key.width, encoder.things.row_width
    value = graph.columns(numbers, encoder.things.columns.start, width)
    value = graph.op("Reshape", value, [-1, width // row_width, row_width])
    for weights in encoder.parameters():
        value = graph.op("Relu", graph.op("MatMul", value, weights.T))
    return graph.op("ReduceSum", value, [1], keepdims=0)


def _picture(graph: GraphBuilder, value: str, encoder: Any) -> str:
    frames, height, width, colours = encoder.shape
    value = graph.op("Reshape", value, [-1, *encoder.shape])
    value = graph.op("Transpose", value, perm=[0, 1, 4, 2, 3])
    value = graph.op("Reshape", value, [-1, frames * colours, height, width])
    # The first layer takes over the scaling of the bytes, which spares the game two passes.
    first, *rest = encoder.layers
    weight, bias = first.weight / HALF_RANGE, first.bias - first.weight.sum((1, 2, 3))
    return graph.layers(graph.op("Conv", value, weight, bias, strides=first.stride), rest)
