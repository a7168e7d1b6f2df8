"""Exports a torch module that a user's own script trained."""

from __future__ import annotations

import copy
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from gdrl.bridge.batch import Arrays
from gdrl.bridge.errors import ConfigError
from gdrl.bridge.spec import PolicySpec, Space
from gdrl.training.export.builder import GraphBuilder
from gdrl.training.export.graph import TrainedPolicy, as_floats
from gdrl.training.export.user_env import flat_rows, output_adapter, spaces_of
from gdrl.training.learners.interface import Network
from gdrl.wrappers._spaces import ActionLayout, slices


class _JoinedOutputs(nn.Module):
    """Gives one tensor for a module that may give a dict of actions."""

    def __init__(self, module: nn.Module, keys: list[str]) -> None:
        super().__init__()
        self.module, self._keys = module, keys

    def forward(self, obs: Any) -> Any:
        given = self.module(obs)
        if isinstance(given, Mapping) and set(given) == set(self._keys):
            return torch.cat([given[key] for key in self._keys], dim=1)
        return given


def from_module(module: nn.Module, env: Any, name: str | None) -> TrainedPolicy:
    spec, repeat = spaces_of(env, name)
    keys, layout = spec.observations, ActionLayout(spec.actions)
    joined = _JoinedOutputs(copy.deepcopy(module).cpu().eval(), [key.key for key in spec.actions])
    places = slices(spec.actions, lambda key: key.choices or key.width)
    flat = _takes_flat_rows(joined, spec, max(place.stop for place in places.values()))

    def write_features(graph: GraphBuilder, inputs: dict[str, str]) -> str:
        rows = (as_floats(graph, inputs[key.key], key, True) for key in keys)
        return graph.traced(joined, graph.join(list(rows)) if flat else inputs)

    def predict(obs: Arrays, _: Any) -> tuple[Arrays, None]:
        outputs = _call(joined, keys, obs, flat).numpy(force=True)
        return {key.key: _best(key, outputs[:, places[key.key]]) for key in spec.actions}, None

    network = Network(joined, predict, [], [output_adapter(layout, places)], logits=True)  # type: ignore[arg-type]
    return TrainedPolicy(spec, network, write_features, predict, {}, repeat, "torch", 0)


def _takes_flat_rows(module: nn.Module, spec: PolicySpec, width: int) -> bool:
    """Calls the module with each form of observations, until one gives the game's actions."""
    keys, problems = spec.observations, []
    obs = {k.key: np.zeros((2, *k.shape), "int64" if k.choices else k.dtype) for k in keys}
    for flat, form in ((True, "one flat tensor"), (False, "a dict of tensors")):
        try:
            with warnings.catch_warnings(action="ignore"):
                given = _call(module, keys, obs, flat)
        except Exception as error:  # A user's code may raise anything.
            problems.append(f"Given {form}, it raised {error!r}.")
        else:
            if isinstance(given, Tensor) and given.shape == (2, width):
                return flat
            shown = tuple(given.shape) if isinstance(given, Tensor) else type(given).__name__
            problems.append(f"Given {form} of 2 rows, it returned {shown}.")
    raise ConfigError(
        f"The module must turn {', '.join(map(str, keys))} into {width} values a row, for "
        f"{', '.join(map(str, spec.actions))}.\n" + "\n".join(problems)
    )


def _call(module: nn.Module, keys: tuple[Space, ...], obs: Arrays, flat: bool) -> Any:
    tensors = {key: torch.from_numpy(values) for key, values in obs.items()}
    return module(torch.from_numpy(flat_rows(keys, obs)) if flat else tensors)


def _best(key: Space, outputs: np.ndarray) -> Any:
    return outputs.argmax(1) if key.choices else outputs.clip(*key.bounds())
