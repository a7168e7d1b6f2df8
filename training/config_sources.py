"""Builds a config from files and flags."""

from __future__ import annotations

import copy
import functools
import logging
import operator
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from gdrl.bridge.errors import ConfigError
from gdrl.envs import catalog
from gdrl.settings import yaml_file
from gdrl.settings.mistakes import Keys, Source, setter_of, unknown_keys, validated
from gdrl.training import foreign_configs
from gdrl.training.algorithms import ALGORITHMS
from gdrl.training.config import Config, EnvConfig, PolicyConfig
from gdrl.training.hyperparameters import Hyperparameters
from gdrl.training.rllib.settings import PerPolicy

#: A key at the wrong depth is as common as a misspelt one.
_HOMES = {name: f"env.{name}" for name in EnvConfig.model_fields} | {
    name: f"hyperparameters.{name}"
    for algorithm in ALGORITHMS.values()
    for name in algorithm.settings.model_fields
}

log = logging.getLogger("gdrl")


def from_file(path: Path) -> Source:
    """FILE#ENTRY chooses one entry of an rl-baselines3-zoo file."""
    name, _, entry = (path.name, "", "") if path.exists() else path.name.partition("#")
    path = path.parent / name
    file = yaml_file.read(path, "config", "timesteps: 1e6")
    foreign = foreign_configs.translate(dict(file.values), path, entry)
    if foreign is None:
        return Source(_with_paths(dict(file.values), path.parent, file.place_of), file.place_of)

    def place_of(keys: Keys) -> str:
        return file.place_of(foreign.origin_of(keys))

    # That tool finds a game from the working folder.
    return Source(_with_paths(foreign.values, Path(), place_of), place_of, foreign.dropped)


def from_flag(flag: str, key: str, value: Any) -> Source:
    """`key` is dotted, as in env.instances."""
    for part in reversed(key.split(".", 2 if key.startswith("env.params.") else -1)):
        value = {part: value}
    return Source(_with_paths(value, Path(), lambda _: flag), lambda _: flag)


def from_assignment(flag: str, assignment: str, prefix: str = "") -> Source:
    """For KEY=VALUE, where the value is read as YAML."""
    key, equals, text = assignment.partition("=")
    if not equals or not key.strip():
        raise ConfigError(f"{flag} needs KEY=VALUE, not {assignment}.")
    flag = f"{flag} {assignment}"
    return from_flag(flag, prefix + key.strip(), yaml_file.parse(text, flag))


def env_of(sources: Sequence[Source]) -> EnvConfig:
    """The game that they name, which decides what other sources there are."""
    return validated(EnvConfig, _overlaid(sources).get("env"), ("env",), sources)


def combine(sources: Sequence[Source]) -> Config:
    """Later sources win."""
    config = validated(Config, _overlaid(sources), (), sources, _HOMES)
    if config.env.example is not None:
        catalog.example(config.env.example)
        if config.env.path is not None:
            raise ConfigError("The config names both env.path and env.example.\nKeep one.")
    given = _hyperparameters(config.method.settings, config.hyperparameters, (), sources)
    policies = {
        name: PolicyConfig(
            hyperparameters=_hyperparameters(
                PerPolicy, own.hyperparameters, ("policies", name), sources
            )
        )
        for name, own in config.policies.items()
    }
    for source in sources:
        if source.dropped:
            origin = source.place_of(()).rpartition(",")[0]
            log.warning("gdrl has no use for these in %s: %s.", origin, ", ".join(source.dropped))
    return config.model_copy(update={"hyperparameters": given, "policies": policies})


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
    """Those of the game and the demos, made absolute."""
    if isinstance(values.get("demos"), str):
        values = {**values, "demos": {"path": values["demos"]}}
    for key in ("env", "demos"):
        if isinstance(own := values.get(key), dict) and isinstance(own.get("path"), str):
            place = functools.partial(place_of, (key, "path"))
            path = yaml_file.absolute(own["path"], base, place)
            values = {**values, key: {**own, "path": path}}
    return values


def _overlaid(sources: Sequence[Source]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for source in sources:
        own, known = source.values.get("env"), values.get("env")
        if isinstance(own, dict) and isinstance(known, dict) and own.keys() & {"path", "example"}:
            values["env"] = {**known, "path": None, "example": None}
        values = _merged(values, source.values)
    return values


def _merged(base: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in over.items():
        if not isinstance(merged.get(key), dict):
            merged[key] = value
        elif value is not None:
            merged[key] = _merged(merged[key], value) if isinstance(value, dict) else value
    return merged
