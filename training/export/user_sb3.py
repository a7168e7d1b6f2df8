"""Exports a Stable-Baselines3 model that a user's own script trained."""

from __future__ import annotations

import dataclasses
import pickle
from pathlib import Path
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common import torch_layers
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.preprocessing import is_image_space
from stable_baselines3.common.vec_env import unwrap_vec_normalize
from torch import nn

from gdrl.bridge.batch import Arrays
from gdrl.bridge.errors import ConfigError
from gdrl.bridge.spec import PolicySpec, Space
from gdrl.training.export.builder import GraphBuilder
from gdrl.training.export.graph import TrainedPolicy, as_floats, normalized, normalizers_by_key
from gdrl.training.export.user_env import flat_rows, output_adapter, spaces_of
from gdrl.training.learners.interface import Network, linear
from gdrl.training.learners.sb3.network import describe
from gdrl.training.rollout.normalizer import Normalizer
from gdrl.wrappers._hybrid import HybridDistribution
from gdrl.wrappers._spaces import ActionLayout
from gdrl.wrappers.sb3 import _module_names


def from_sb3(model: BaseAlgorithm, env: Any, vec_normalize: Any, name: str | None) -> TrainedPolicy:
    env = model.get_env() if env is None else env
    if isinstance(vec_normalize, str | Path):
        vec_normalize = pickle.loads(Path(vec_normalize).read_bytes())
    vec_normalize = vec_normalize or model.get_vec_normalize_env() or unwrap_vec_normalize(env)
    if vec_normalize is None and model._last_original_obs is not None:
        raise ConfigError(
            "This model learned under VecNormalize, whose statistics it does not hold.\n"
            "Give export_policy vec_normalize: that wrapper, or the file that it saved."
        )
    spec, repeat = spaces_of(env, name)
    view = _Sb3View(model.policy, spec, vec_normalize)
    layout, network = ActionLayout(spec.actions), describe(model.policy)
    if layout.space != model.action_space:
        raise _other_spaces(f"acts in {model.action_space}, and the game in {layout.space}")

    def write_features(graph: GraphBuilder, inputs: dict[str, str]) -> str:
        return _extract(graph, network.encoder, view.write(graph, inputs))

    def predict(obs: Arrays, state: Any) -> tuple[Arrays, Any]:
        best, state = network.predict(view.present(obs), state)
        return layout.split(best, len(best)), state

    network = _with_our_outputs(network, layout, model.policy)
    facts = repeat, type(model).__name__.lower(), model.num_timesteps
    return TrainedPolicy(spec, network, write_features, predict, view.normalizers, *facts)


class _Sb3View:
    """How a user's model sees a game: a dict or one flat row, perhaps normalised."""

    def __init__(self, policy: Any, spec: PolicySpec, vec_normalize: Any) -> None:
        self._policy, self._keys, space = policy, spec.observations, policy.observation_space
        self._vec_normalize = vec_normalize if vec_normalize and vec_normalize.norm_obs else None
        moments: Any = self._vec_normalize.obs_rms if self._vec_normalize else {}
        self._flat = not isinstance(space, spaces.Dict)
        own = [key.key for key in self._keys]
        self._names = {key: key for key in own}
        if self._flat:
            fits = space.shape == (sum(key.choices or key.width for key in self._keys),)
        else:
            self._names = self._names if set(own) == set(space.spaces) else _module_names(own)
            fits = set(self._names.values()) == set(space.spaces) and all(
                _same_observation(key, space[self._names[key.key]]) for key in self._keys
            )
        if not fits:
            raise _other_spaces(f"observes {space}, and the game {', '.join(map(str, self._keys))}")
        self.normalizers: dict[str, Normalizer] = {
            key: Normalizer(moments[name].mean.ravel(), moments[name].var.ravel())
            for key, name in self._names.items()
            if not self._flat and name in moments
        }
        if self._flat and moments:
            self.normalizers = normalizers_by_key(Normalizer(moments.mean, moments.var), self._keys)

    def present(self, obs: Arrays) -> Any:
        seen: Any = {self._names[key]: values for key, values in obs.items()}
        seen = flat_rows(self._keys, obs) if self._flat else seen
        return self._vec_normalize.normalize_obs(seen) if self._vec_normalize else seen

    def write(self, graph: GraphBuilder, inputs: dict[str, str]) -> str | dict[str, str]:
        """Adds what `VecNormalize` and SB3's own preprocessing do."""
        values = {}
        for key in self._keys:
            name, value = self._names[key.key], as_floats(graph, inputs[key.key], key, self._flat)
            if (seen := self.normalizers.get(key.key)) and (wrapper := self._vec_normalize):
                shape = (-1,) if self._flat else key.shape
                spread = np.sqrt(seen.variance + wrapper.epsilon).reshape(shape)
                value = normalized(graph, value, seen.mean.reshape(shape), spread, wrapper.clip_obs)
            space = None if self._flat else self._policy.observation_space[name]
            if space and key.is_picture and space.shape != key.shape:
                value = graph.op("Transpose", value, perm=[0, 3, 1, 2])
            if space and self._policy.normalize_images and is_image_space(space):
                value = graph.op("Div", value, 255.0)
            values[name] = value
        return graph.join(list(values.values())) if self._flat else values


def _extract(graph: GraphBuilder, extractor: nn.Module, value: Any) -> str:
    """SB3's own features extractors are written directly, and a user's is traced."""
    if type(extractor) is torch_layers.CombinedExtractor:
        parts = extractor.extractors.items()
        return graph.join([_extract(graph, part, value[key]) for key, part in parts])
    if type(extractor) in (torch_layers.NatureCNN, torch_layers.FlattenExtractor):
        return graph.layers(value, extractor.children())
    return graph.layers(value, [extractor])


def _with_our_outputs(network: Network, layout: ActionLayout, policy: Any) -> Network:
    """A user's model acts within the game's bounds, and a policy file's means are in -1 to 1."""
    squashed, mixed = network.squash == "tanh", np.count_nonzero(layout.choices) > 0
    if all(layout.choices) or (squashed and not mixed):
        return network
    if mixed and not isinstance(getattr(policy, "action_dist", None), HybridDistribution):
        # The model gives one number for each choice, which the environment rounds.
        box: Any = layout.space
        stretch = linear(np.diag(box.high - box.low) / 2, (box.high + box.low) / 2)
        to_bounds = [nn.Tanh(), stretch] if squashed else []
        output = [*network.output, *to_bounds, output_adapter(layout, layout.columns)]
        return dataclasses.replace(network, output=output, log_std=(), squash="clip", logits=False)
    adapter = output_adapter(layout, layout.outputs)
    scales = adapter.weight.detach().diagonal()[: layout.choices.count(0)]
    shrink = [linear(torch.eye(len(scales)), scales.log())] if network.log_std else []
    output, log_std = [*network.output, adapter], [*network.log_std, *shrink]
    return dataclasses.replace(network, output=output, log_std=log_std)


def _same_observation(key: Space, space: Any) -> bool:
    if key.choices:
        return bool(space == spaces.Discrete(key.choices))
    channels_first = key.shape[-1:] + key.shape[:-1] if key.is_picture else key.shape
    return space.shape in (key.shape, channels_first)


def _other_spaces(difference: str) -> ConfigError:
    return ConfigError(f"The model {difference}.\nGive the game that it was trained on.")
