"""Builds a config from files and flags."""

from __future__ import annotations

import copy
import difflib
import functools
import itertools
import logging
import operator
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from gdrl.bridge.errors import ConfigError
from gdrl.bridge.process import scenes
from gdrl.envs import catalog
from gdrl.settings import yaml_file
from gdrl.settings.validation import (
    MOST_PROBLEMS,
    Keys,
    Source,
    count_mistakes,
    listed,
    setter_of,
    unknown_keys,
    validated,
)
from gdrl.training.config import automatic
from gdrl.training.config.algorithms import Algorithm
from gdrl.training.config.bot import Description
from gdrl.training.config.defaults import ALGORITHMS
from gdrl.training.config.foreign import translate
from gdrl.training.config.sb3_hyperparameters import Hyperparameters
from gdrl.training.config.schema import Config, EnvConfig, PolicyConfig

#: A key at the wrong depth is as common as a misspelt one.
_HOMES = {name: f"env.{name}" for name in EnvConfig.model_fields} | {
    name: f"hyperparameters.{name}"
    for algorithm in ALGORITHMS[Config().trainer].values()
    for name in algorithm.settings.model_fields
}

log = logging.getLogger("gdrl")


def from_file(path: Path, max_values: int = yaml_file.MAX_VALUES) -> Source:
    """Reads a config file. FILE#ENTRY chooses one entry of an rl-baselines3-zoo file."""
    name, _, entry = (path.name, "", "") if path.exists() else path.name.partition("#")
    path = path.parent / name
    file = yaml_file.read(path, "config", "timesteps: 1e6", max_values)
    foreign = translate(dict(file.values), path, entry)
    if foreign is None:
        return Source(_with_paths(dict(file.values), path.parent, file.place_of), file.place_of)

    def place_of(keys: Keys) -> str:
        return file.place_of(foreign.origin_of(keys))

    # That tool finds a game from the working folder.
    return Source(_with_paths(foreign.values, Path(), place_of), place_of, foreign.dropped)


def from_flag(flag: str, key: str, value: Any) -> Source:
    """One setting from the command line. `key` is dotted, as in env.instances."""
    for part in reversed(
        key.split(".", 2 if key.startswith(("env.params.", "env.stats.")) else -1)
    ):
        value = {part: value}
    return Source(_with_paths(value, Path(), lambda _: flag), lambda _: flag)


def from_python(values: Mapping[str, Any], function: str) -> Source:
    """The settings that a script gave to `function`. Those of `env` may stand at the top."""
    values = {name: _plain(value) for name, value in values.items() if value is not None}
    if env := {name: values.pop(name) for name in EnvConfig.model_fields if name in values}:
        values = _merged(values, {"env": env})
    return Source(_with_paths(values, Path(), lambda _: function), lambda _: function)


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def from_assignment(flag: str, assignment: str, prefix: str = "") -> Source:
    """One setting from a flag's KEY=VALUE, where the value is read as YAML."""
    key, equals, text = assignment.partition("=")
    if not equals or not key.strip():
        raise ConfigError(f"{flag} needs KEY=VALUE, not {assignment}.")
    flag = f"{flag} {assignment}"
    return from_flag(flag, prefix + key.strip(), yaml_file.parse(text, flag))


def env_of(sources: Sequence[Source]) -> EnvConfig:
    """The game that they name, which decides what other sources there are."""
    return validated(EnvConfig, overlaid_values(sources).get("env"), ("env",), sources)


def combine(sources: Sequence[Source]) -> Config:
    """Merges the sources, of which later ones win, and checks the result."""
    config = validated(Config, overlaid_values(sources), (), sources, _HOMES)
    if config.env.example is not None:
        catalog.example(config.env.example)
        if config.env.path is not None:
            raise ConfigError("The config names both env.path and env.example.\nKeep one.")
    method = _likely_algorithm(config)
    for name in config.hyperparameters:
        setter = setter_of(keys := ("hyperparameters", name), sources)
        if setter.dropped is None and (problem := method.lacks(name, ALGORITHMS[config.trainer])):
            raise ConfigError(f"{setter.place_of(keys)}: {problem}")
    given = _hyperparameters(method.settings, config.hyperparameters, (), sources)
    per_policy = method.per_policy or method.settings
    policies = {
        name: PolicyConfig(
            hyperparameters=_hyperparameters(
                per_policy, own.hyperparameters, ("policies", name), sources
            )
        )
        for name, own in config.policies.items()
    }
    for source in sources:
        if source.dropped:
            origin = source.place_of(()).rpartition(",")[0]
            log.warning("gdrl has no use for these in %s: %s.", origin, listed(source.dropped))
    return config.model_copy(update={"hyperparameters": given, "policies": policies})


def _likely_algorithm(config: Config) -> Algorithm:
    """Of those that the game may yet choose, the one that the hyperparameters fit best."""
    given = [config.hyperparameters, *(own.hyperparameters for own in config.policies.values())]
    names = list(itertools.islice(config.hyperparameters, MOST_PROBLEMS))

    def misfit(method: Algorithm) -> tuple[int, int, bool]:
        mistakes = sum(count_mistakes(method.settings, own) for own in given)
        known = method.settings.model_fields
        strange = sum(not difflib.get_close_matches(name, known, cutoff=0.8) for name in names)
        # PPO renames `lambda_`, which must stay as it is while the game may choose Q(λ).
        return mistakes, mistakes and strange, method.keeps_replay == bool(mistakes)

    return min(automatic.candidates(config), key=misfit)


def _hyperparameters(
    model: type[Hyperparameters], values: dict[str, Any], under: Keys, sources: Sequence[Source]
) -> dict[str, Any]:
    under, values = (*under, "hyperparameters"), copy.deepcopy(values)
    for keys in unknown_keys(model, values):
        if (dropped := setter_of(under + keys, sources).dropped) is not None:
            dropped.append(".".join(map(str, keys)))
            del functools.reduce(operator.getitem, keys[:-1], values)[keys[-1]]
    return validated(model, values, under, sources).given()


def _with_paths(
    values: dict[str, Any], base: Path, place_of: Callable[[Keys], str]
) -> dict[str, Any]:
    """Makes the paths of the game, of its user data, of the demos and of init_from absolute."""
    if isinstance(start := values.get("init_from"), str):
        path = yaml_file.absolute(start, base, functools.partial(place_of, ("init_from",)))
        values = {**values, "init_from": path}
    if isinstance(values.get("demos"), str):
        values = {**values, "demos": {"path": values["demos"]}}
    for section, key in (("env", "path"), ("env", "user_data"), ("demos", "path")):
        if isinstance(own := values.get(section), dict) and isinstance(own.get(key), str):
            path = yaml_file.absolute(own[key], base, functools.partial(place_of, (section, key)))
            values = {**values, section: {**own, key: path}}
    if isinstance(env := values.get("env"), dict) and isinstance(env.get("bot"), str):
        path = yaml_file.absolute(env["bot"], base, functools.partial(place_of, ("env", "bot")))
        values = {**values, "env": {**env, "bot": read_bot(Path(path)).model_dump()}}
    return values


def read_bot(path: Path) -> Description:
    file = yaml_file.read(path, "description", "player: /root/Main/Player")
    return validated(Description, file.values, (), [file])


def overlaid_values(sources: Sequence[Source]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for source in sources:
        own, known = source.values.get("env"), values.get("env")
        if isinstance(own, dict) and isinstance(known, dict) and own.keys() & {"path", "example"}:
            values["env"] = {**known, "path": None, "example": None}
            if scenes.is_scene_file(Path(str(own.get("path")))):
                values["env"]["scene"] = None
        # A whole description takes the place of another, and is not mixed with it.
        if (
            isinstance(own, dict)
            and isinstance(known, dict)
            and "format" in _mapping(own.get("bot"))
        ):
            values["env"] = {**values["env"], "bot": None}
        values = _merged(values, source.values)
    return values


def _mapping(value: Any) -> Mapping[str, Any]:
    return value if isinstance(value, dict) else {}


def _merged(base: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in over.items():
        if not isinstance(merged.get(key), dict):
            merged[key] = value
        elif value is not None:
            merged[key] = _merged(merged[key], value) if isinstance(value, dict) else value
    return merged
