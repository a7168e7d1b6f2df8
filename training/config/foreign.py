"""Translates configs of Godot RL Agents' RLlib script, and of rl-baselines3-zoo."""

from __future__ import annotations

import ast
import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gdrl.bridge.errors import ConfigError
from gdrl.settings.validation import listed

Keys = tuple[Any, ...]

_LONGEST_LITERAL = 10_000
_ZOO_MARKS = {"policy", "n_timesteps", "n_envs"}
_ZOO_ALGORITHMS = ("ppo_lstm", "ppo", "a2c", "sac", "td3", "dqn")
_RLLIB_KEYS = {
    "algorithm": "algorithm",
    "stop.timesteps_total": "timesteps",
    "stop.num_env_steps_sampled_lifetime": "timesteps",
    "config.seed": "seed",
    "config.num_workers": "env.instances",
    "config.num_env_runners": "env.instances",
    "config.env_config.env_path": "env.path",
    "config.env_config.action_repeat": "env.action_repeat",
    "config.env_config.seed": "seed",
    "config.sgd_minibatch_size": "hyperparameters.minibatch_size",
    "config.num_sgd_iter": "hyperparameters.num_epochs",
    "config.replay_buffer_config.capacity": "hyperparameters.capacity",
}


@dataclass
class Translation:
    values: dict[str, Any] = field(default_factory=dict)
    #: Where in the file each of our keys came from.
    origins: dict[Keys, Keys] = field(default_factory=dict)
    dropped: list[str] = field(default_factory=list)

    def put(self, key: str, value: Any, origin: Keys) -> None:
        *parents, last = key.split(".")
        level = self.values
        for parent in parents:
            level = level.setdefault(parent, {})
        level[last] = value
        self.origins[(*parents, last)] = origin

    def origin_of(self, keys: Keys) -> Keys:
        known = (keys[:length] for length in range(len(keys), 0, -1))
        return next((self.origins[start] for start in known if start in self.origins), ())


def translate(values: dict[Any, Any], path: Path, entry: str) -> Translation | None:
    """Gives another tool's config our keys, and keeps unknown hyperparameters. None for ours."""
    if isinstance(values.get("config"), dict):
        return _from_rllib(values)
    if len(_ZOO_MARKS & values.keys()) > 1:
        return _from_zoo(values, path, ())
    entries = [
        key for key, own in values.items() if isinstance(own, dict) and _ZOO_MARKS & own.keys()
    ]
    entries = [key for key in entries if key not in ("hyperparameters", "env", "policies")]
    if not entries and not entry:
        return None
    if (entry := entry or (entries[0] if len(entries) == 1 else "")) not in entries:
        raise ConfigError(
            f"Choose one of the entries of {path}, as in --config {path}#{[*entries, 'NAME'][0]}"
            f"\nIt has: {listed(entries) or 'none'}."
        )
    return _from_zoo(values[entry], path, (entry,))


def _from_rllib(values: dict[Any, Any]) -> Translation:
    result = Translation({"trainer": "rllib"})

    def visit(keys: Keys, value: Any) -> None:
        name = ".".join(map(str, keys))
        if value is None or value == {}:
            return
        if name in _RLLIB_KEYS:
            # With no workers, RLlib runs one game itself.
            wanted = 1 if _RLLIB_KEYS[name] == "env.instances" and value == 0 else value
            result.put(_RLLIB_KEYS[name], wanted, keys)
        elif isinstance(value, dict):
            for key, inner in value.items():
                visit((*keys, key), inner)
        elif name.startswith("config.") and (len(keys) == 2 or keys[1] == "model"):
            limit = 1e30 if value == math.inf else value
            result.put(name.replace("config", "hyperparameters", 1), limit, keys)
        else:
            result.dropped.append(name)

    visit((), values)
    return result


def _from_zoo(entry: dict[Any, Any], path: Path, under: Keys) -> Translation:
    """The zoo has a file for each algorithm, and normalises only on request."""
    algorithm = next((name for name in _ZOO_ALGORITHMS if name in path.stem.lower()), "ppo")
    result = Translation({"normalize": False, "algorithm": algorithm})
    for key, value in entry.items():
        origin = (*under, key)
        if isinstance(value, str) and value.lstrip().startswith(("dict(", "{")):
            value = _literal(value, f"{path}: {key}")
        if key == "policy":
            result.values |= {"algorithm": "recurrent_ppo"} if "Lstm" in str(value) else {}
        elif key == "n_timesteps":
            result.put("timesteps", value, origin)
        elif key == "normalize":
            result.put(
                key, value.get("norm_obs", True) if isinstance(value, dict) else value, origin
            )
        elif key == "train_freq" and isinstance(value, list) and value[1:] != ["step"]:
            result.dropped.append(key)
        elif key == "train_freq" and isinstance(value, list):
            result.put("hyperparameters.train_freq", value[0], origin)
        else:
            value = _network(value, result.dropped) if key == "policy_kwargs" else value
            result.put(
                f"hyperparameters.{'action_noise' if key == 'noise_std' else key}", value, origin
            )
    return result


def _network(given: Any, dropped: list[str]) -> Any:
    if not isinstance(given, dict):
        return given
    network = dict(given)
    match network.get("net_arch"):
        case [dict(separate)]:  # As SB3 wrote it before 1.8.
            network["net_arch"] = separate
    if str(network.get("activation_fn", "tanh")).lower() not in ("tanh", "relu", "silu"):
        dropped.append(f"activation_fn {network.pop('activation_fn')}")
    return network


def _literal(text: str, place: str) -> Any:
    """Reads dict(...) as data. A dotted name, such as nn.ReLU, is its last word."""

    def read(node: ast.expr) -> Any:
        match node:
            case ast.Call(func=ast.Name("dict"), args=[]):
                return {pair.arg: read(pair.value) for pair in node.keywords}
            case ast.Dict(keys, items):
                return {read(k): read(item) for k, item in zip(keys, items, strict=True) if k}
            case ast.List(items) | ast.Tuple(items):
                return list(map(read, items))
            case ast.Attribute(attr=name) | ast.Name(name):
                return name
        return ast.literal_eval(node)

    if len(text) > _LONGEST_LITERAL:
        raise ConfigError(f"{place} is longer than {_LONGEST_LITERAL:,} characters.")
    try:
        return read(ast.parse(text.strip(), mode="eval").body)
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        raise ConfigError(
            f"{place} may hold only dict(...), lists, numbers, text and names.\n"
            "Nothing in a config is run."
        ) from None
