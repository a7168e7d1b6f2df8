"""Builds a config from files and flags."""

from __future__ import annotations

import copy
import functools
import logging
import operator
import os
import re
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, SequenceNode
from ruamel.yaml.reader import ReaderError

from gdrl.bridge.errors import ConfigError
from gdrl.envs import catalog
from gdrl.training import foreign_configs
from gdrl.training.config import Config, EnvConfig, PolicyConfig
from gdrl.training.config_errors import Keys, Source, setter_of, unknown_keys, validated
from gdrl.training.hyperparameters import Hyperparameters
from gdrl.training.rllib.settings import PerPolicy

MAX_BYTES = 1 << 20
MAX_VALUES = 100_000
_QUOTES = "Put a Windows path in single quotes, or none."

log = logging.getLogger("gdrl")


def from_file(path: Path) -> Source:
    """FILE#ENTRY chooses one entry of an rl-baselines3-zoo file."""
    name, _, entry = (path.name, "", "") if path.exists() else path.name.partition("#")
    path = path.parent / name
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise ConfigError(f"Cannot read the config {path}: {error.strerror}.") from None
    if len(content) > MAX_BYTES:
        raise ConfigError(f"{path} is larger than a config may be ({MAX_BYTES:,} bytes).")
    values = _parse(content, str(path))
    if not isinstance(values, dict | None):
        raise ConfigError(f"{path} should hold lines such as `timesteps: 1e6`, space included.")

    foreign = foreign_configs.translate(values or {}, path, entry)

    def place_of(keys: Keys) -> str:
        keys = foreign.origin_of(keys) if foreign else keys
        return f"{path}, line {_line_of(_yaml().compose(content), keys)}"

    if foreign is None:
        return Source(_with_paths(values or {}, path.parent, place_of), place_of)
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
    return from_flag(flag, prefix + key.strip(), _parse(text, flag))


def env_of(sources: Sequence[Source]) -> EnvConfig:
    """The game that they name, which decides what other sources there are."""
    return validated(EnvConfig, _overlaid(sources).get("env"), ("env",), sources)


def combine(sources: Sequence[Source]) -> Config:
    """Later sources win."""
    config = validated(Config, _overlaid(sources), (), sources)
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


def _yaml() -> YAML:
    return YAML(typ="safe", pure=True)


def _parse(content: bytes | str, name: str) -> Any:
    try:
        with warnings.catch_warnings(action="ignore"):
            values = _yaml().load(content)
        if any(count > MAX_VALUES for count, _ in enumerate(_walk(values))):
            raise ConfigError(f"{name} holds more than {MAX_VALUES:,} values.")
    except MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        problem = ", ".join(filter(None, [error.context, error.problem]))
        hint = "\nIndent with spaces, not tabs." if "'\\t'" in problem else ""
        if "\xa0" in (getattr(mark, "buffer", None) or ""):
            hint = "\nIt has a no-break space, as text from a web page may. Type an ordinary one."
        if "double-quoted" in problem:
            hint = f"\n{_QUOTES}"
        raise ConfigError(f"{name}, line {mark.line + 1}: {problem}.{hint}") from None
    except ReaderError as error:
        raise ConfigError(
            f"{name} is not UTF-8 text ({error.reason}).\nSave it as UTF-8."
        ) from None
    except RecursionError:
        raise ConfigError(f"{name} is nested too deeply.") from None
    except (YAMLError, ValueError, TypeError) as error:
        raise error if isinstance(error, ConfigError) else ConfigError(f"{name}: {error}") from None
    return values


def _walk(value: Any) -> Iterator[Any]:
    yield value
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _walk(item)


def _with_paths(
    values: dict[str, Any], base: Path, place_of: Callable[[Keys], str]
) -> dict[str, Any]:
    """Those of the game and the demos, made absolute."""
    if isinstance(values.get("demos"), str):
        values = {**values, "demos": {"path": values["demos"]}}
    for key in ("env", "demos"):
        if isinstance(own := values.get(key), dict) and isinstance(own.get("path"), str):
            path = _absolute(own["path"], base, functools.partial(place_of, (key, "path")))
            values = {**values, key: {**own, "path": path}}
    return values


def _absolute(text: str, base: Path, place: Callable[[], str]) -> str:
    problem = ""
    if re.search(r"[\x00-\x1f\x85\xa0\u2028\u2029]", text) and not os.path.exists(text):
        problem = f"the path {text!r} has a control character in it.\n{_QUOTES}"
    elif os.name != "nt" and re.match(r"[A-Za-z]:[\\/]", text):
        problem = (
            f"{text} is a Windows path, and this is not Windows.\nGive its path on this system."
        )
    if problem:
        raise ConfigError(f"{place()}: {problem}")
    # Backslashes are separators here on every system, so that a config can be shared.
    return os.path.realpath(base / os.path.expanduser(text.replace("\\", "/")))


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


def _line_of(node: Node, keys: Keys) -> int:
    line = node.start_mark.line
    for key in keys:
        if isinstance(node, SequenceNode) and key in range(len(node.value)):
            node = node.value[key]
            line = node.start_mark.line
        for name, value in node.value if isinstance(node, MappingNode) else ():
            if name.value == str(key):
                line, node = name.start_mark.line, value
                break
    return int(line) + 1
