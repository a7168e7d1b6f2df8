"""The game as a user's own script saw it: its spaces, and the forms that its values had there."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium.wrappers import FlattenObservation
from stable_baselines3.common import vec_env
from torch import nn

from gdrl.bridge.batch import Arrays
from gdrl.bridge.errors import ConfigError
from gdrl.bridge.options import PoolOptions
from gdrl.bridge.pool import Pool
from gdrl.bridge.spec import GameSpec, PolicySpec, Space
from gdrl.training.learners.interface import linear
from gdrl.training.rollout.observations import flat_columns
from gdrl.wrappers._spaces import ActionLayout

#: Wrappers that change what a policy sees or does, which a game cannot do for it.
_CHANGING = (
    gymnasium.ObservationWrapper,
    gymnasium.ActionWrapper,
    gymnasium.wrappers.FrameStackObservation,
    gymnasium.vector.VectorObservationWrapper,
    gymnasium.vector.VectorActionWrapper,
    vec_env.VecFrameStack,
)


def spaces_of(env: Any, policy_name: str | None) -> tuple[PolicySpec, int | None]:
    """The policy's spaces and the action repeat, from an environment of gdrl or a game's path."""
    game = _game_spec(env)
    policies = [one for one in game.policies if policy_name in (None, one.name)]
    if len(policies) != 1:
        names = ", ".join(one.name for one in game.policies)
        raise ConfigError(f"Give policy_name one of this game's policies: {names}.")
    return policies[0], game.action_repeat


def _game_spec(env: Any) -> GameSpec:
    if isinstance(env, str | os.PathLike):
        with Pool(env, PoolOptions()) as pool:
            return pool.spec
    for layer in _layers(env):
        if isinstance(layer, _CHANGING) and not isinstance(layer, FlattenObservation):
            raise ConfigError(
                f"{type(layer).__name__} changes what the policy sees or does, and the game has no "
                "such wrapper.\nTrain without it. VecNormalize can be exported, and a controller "
                "has frame_stack."
            )
        if isinstance(layer, vec_env.SubprocVecEnv) and not layer.closed:
            (spec,) = layer.get_attr("_game_spec", 0) if layer.has_attr("_game_spec") else [None]
        else:
            spec = getattr(layer, "__dict__", {}).get("_game_spec")
        if isinstance(spec, GameSpec):
            return spec
    raise ConfigError(
        "export_policy needs the game's spaces, which a model does not hold.\n"
        "Give it env: the game's path, or an environment from gdrl.wrappers."
    )


def _layers(env: Any) -> Iterator[Any]:
    """From the outermost wrapper to the environment inside them all."""
    while env is not None:
        yield env
        own = getattr(env, "__dict__", {})
        env = own["envs"][0] if "envs" in own else own.get("venv", own.get("env"))


def flat_rows(keys: tuple[Space, ...], obs: Arrays) -> np.ndarray:
    """As Gymnasium's `FlattenObservation` gives them."""
    return np.concatenate([flat_columns(key, obs[key.key]) for key in keys], 1, dtype=np.float32)


def output_adapter(layout: ActionLayout, places: Mapping[str, slice]) -> nn.Linear:
    """A layer from outputs in these columns, and in the game's bounds, to a policy file's."""
    sizes = [max(place.stop for place in own.values()) for own in (layout.outputs, places)]
    weight, bias = np.zeros(sizes), np.zeros(sizes[0])
    for key in layout.keys:
        ours, theirs = layout.outputs[key.key], places[key.key]
        if key.choices > theirs.stop - theirs.start:
            # Of the scores 2kx - k*k, the largest is that of the k nearest to x.
            choices = np.arange(key.choices)
            weight[ours, theirs.start], bias[ours] = 2 * choices, -(choices**2)
        elif key.choices:
            weight[ours, theirs] = np.eye(key.choices)
        else:
            bias[ours] = key.to_unit(np.zeros(key.shape)).ravel()
            weight[ours, theirs] = np.diag(key.to_unit(np.ones(key.shape)).ravel() - bias[ours])
    return linear(weight, bias)
