"""Carries a policy's weights over to a network for other observations and actions.

New inputs get weights of 0, and new outputs do nothing at first, so it plays as it did.
"""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor

from gdrl.bridge.spec import PolicySpec, Space
from gdrl.training.config.schema import Config
from gdrl.training.learners.columns import Column, columns_of, continues, matches
from gdrl.training.learners.interface import Network
from gdrl.training.learners.networks.encoders import FEATURES, SET_FEATURES
from gdrl.training.learners.registry import policy_trainer
from gdrl.training.rollout.observations import ObservationLayout

Weights = dict[str, Tensor]
#: How far a new choice lies below the one that is preferred to it: as a logit, and as a value.
LOGIT_MARGIN, VALUE_MARGIN = 3.0, 0.05
NEW_LOG_STD = -1.0
_STATE_VALUE = Space("\0value", (1,))


def transferred(weights: Weights, old: PolicySpec, new: PolicySpec, config: Config) -> Weights:
    """An axis that grows with the observations or the actions is matched by key."""
    trainers = [
        policy_trainer(config, spec, None)
        for spec in (new, _with_more_inputs(new), _with_more_outputs(new))
    ]
    fresh, more_inputs, more_outputs = (own.module.state_dict() for own in trainers)
    with torch.random.fork_rng(devices=[]):  # Describing it makes layers, which draw weights.
        network = trainers[0].network()
    sets, result = trainers[0].settings["policy_kwargs"].get("sets", {}), {}
    for name, target in fresh.items():
        source = weights.get(_old_name(name, old, new, sets))
        if source is None:
            result[name] = target.fill_(NEW_LOG_STD) if name == "log_std" else target
            continue
        for axis, size in enumerate(target.shape):
            reads, acts = (own[name].shape[axis] != size for own in (more_inputs, more_outputs))
            if reads or acts:
                before = _columns(old, source.shape[axis], reads, acts, network.bins, sets)
                after = _columns(new, size, reads, acts, network.bins, sets)
                rows = _rearranged(source.movedim(axis, 0), before, after)
                if not reads:
                    _start_new_outputs(rows, before, after, name, network)
                source = rows.movedim(0, axis)
        result[name] = source
    return result


def _with_more_inputs(spec: PolicySpec) -> PolicySpec:
    return dataclasses.replace(spec, observations=(*spec.observations, _STATE_VALUE))


def _with_more_outputs(spec: PolicySpec) -> PolicySpec:
    actions = [
        dataclasses.replace(key, choices=key.choices + 1)
        if key.choices
        else Space(key.key, (key.width + 1,), low=(-1.0,), high=(1.0,))
        for key in spec.actions
    ]
    return dataclasses.replace(spec, actions=tuple(actions))


def _old_name(name: str, old: PolicySpec, new: PolicySpec, sets: Mapping[str, int]) -> str:
    """The encoders of pictures and of sets are numbered, and one may have another number now."""
    if not (found := re.fullmatch(r"(.*\.(eyes|sets))\.(\d+)\.(.*)", name)):
        return name
    start, kind, number, layer = found.groups()
    before, after = (
        layout.picture_keys if kind == "eyes" else [own.key for own in layout.sets_among(sets)]
        for layout in map(ObservationLayout.of, (old, new))
    )
    places = (at for at, key in enumerate(before) if continues(key, after[int(number)]))
    return next((f"{start}.{at}.{layer}" for at in places), "")


def _features(layout: ObservationLayout, sets: Mapping[str, int]) -> list[Column]:
    """In the encoder's order. What a set's rows add up to has negative indices."""
    widths = {own.key: own.row_width for own in layout.sets_among(sets)}
    numbers = [
        (key, at) for key, at in columns_of(layout.number_keys) if at < widths.get(key, at + 1)
    ]
    pictures = [(key, index) for key in layout.picture_keys for index in range(FEATURES)]
    return numbers + pictures + [(key, ~index) for key in widths for index in range(SET_FEATURES)]


def _columns(
    spec: PolicySpec,
    size: int,
    has_inputs: bool,
    has_actions: bool,
    bins: int,
    sets: Mapping[str, int],
) -> list[Column]:
    """What an axis of that size stands for."""
    layout = ObservationLayout.of(spec)
    values = columns_of([key for key in spec.actions if not key.choices])
    if has_inputs:
        # A critic reads actions too, and one may have the key of an observation.
        read = [(dataclasses.replace(key, key=f"\0{key.key}"), at) for key, at in values]
        return _features(layout, sets) + (read if has_actions else [])
    choices = columns_of([key for key in spec.actions if key.choices])
    if bins:
        binned = [(key, bins * index + at) for key, index in values for at in range(bins)]
        return [(_STATE_VALUE, 0), *binned, *choices]
    return values if size == len(values) else values + choices


def _rearranged(rows: Tensor, before: Sequence[Column], after: Sequence[Column]) -> Tensor:
    result = rows.new_zeros((len(after), *rows.shape[1:]))
    old, new = matches(before, after)
    result[new] = rows[old]
    return result


def _start_new_outputs(
    rows: Tensor, before: Sequence[Column], after: Sequence[Column], name: str, network: Network
) -> None:
    """A new key prefers its first choice, or 0. A new choice is worse than its key's average."""
    kept = set(matches(before, after)[1])
    margin = LOGIT_MARGIN if network.logits else VALUE_MARGIN
    for at, (key, index) in enumerate(after):
        if at in kept:
            continue
        siblings = [own for own in kept if after[own][0] is key] if key.choices else []
        if "log_std" in name:
            rows[at] = 0 if name.endswith("weight") else NEW_LOG_STD
        elif siblings:
            rows[at] = rows[siblings].mean(0) - margin / 3 * (rows.ndim == 1)
        elif rows.ndim == 1 and key.choices:
            rows[at] = margin * (index == 0)
        elif rows.ndim == 1:
            rows[at] = _resting_bias(key, index, network)


def _resting_bias(key: Space, index: int, network: Network) -> Tensor:
    rest = key.to_unit(np.clip(0, *key.bounds())).ravel()
    if bins := network.bins:
        value, at = divmod(index, bins)
        return torch.tensor(VALUE_MARGIN * (at == round((rest[value] + 1) / 2 * (bins - 1))))
    is_squashed = network.squash == "tanh"
    return torch.tensor(np.arctanh(rest[index].clip(-0.99, 0.99)) if is_squashed else rest[index])
