"""Plays one Python environment as one agent, and builds the batches that it sends."""

from __future__ import annotations

import hashlib
import random
import struct
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import msgpack
import numpy as np

from gdrl.bridge import random_params
from gdrl.bridge.errors import GameError
from gdrl.bridge.spec import PolicySpec
from gdrl.engine_plugin.python.spaces import Actions, Observations

_ZERO = bytes(4)
Message = dict[str, Any]


@dataclass
class EpisodeState:
    """Holds what the next episode's seed and params depend on. Snapshots include it."""

    seed: int
    params: Mapping[str, Any]
    options: Mapping[str, Any] = field(default_factory=dict)
    episode: int = -1
    running: bool = False


class Agent:
    """Runs an environment's episodes. Each action calls its `step` method `calls` times."""

    def __init__(
        self, env: Any, calls: int, welcome: Message, on_frame: Callable[[], None]
    ) -> None:
        self.episode_state = EpisodeState(welcome["seed"], welcome["params"])
        self._env, self._calls, self._on_frame = env, calls, on_frame
        self._same_step = welcome["autoreset"] == "same_step"
        self._observations = Observations(env.observation_space)
        self._actions = Actions(env.action_space)
        self._masks = self._hook("action_masks")
        self._demonstrate = welcome.get("demonstrate") and self._hook("get_action")
        keys = self._observations.keys, self._actions.keys
        self.policy = PolicySpec("shared_policy", *keys, masked=bool(self._masks))

    def begin(self) -> Message:
        now = self.episode_state
        now.episode, now.running = now.episode + 1, True
        seed_key = f"{now.seed}/{now.episode}"
        # A first episode is the one that the environment's own reset(seed=) gives.
        seed = now.seed if now.episode == 0 and now.seed < 2**32 else _seed_for(seed_key)
        _seed_globals(seed)
        options = random_params.resolve({**now.params, **now.options}, seed_key)
        options.pop("arenas", None)
        answer = self._env.reset(seed=seed, options=options or None)
        obs, info = _checked(answer, "reset", "obs, info")
        self._on_frame()
        return self._decision(obs, 0.0, info, {}) | {"began": _ZERO}

    def rest(self) -> Message:
        self.episode_state.running = False
        masks = [b"" for key in self._actions.keys if key.choices]
        obs = [b""] * len(self._observations.keys)
        return {"ids": b"", "obs": obs, "rewards": b"", "masks": masks}

    def act(self, fields: Sequence[bytes]) -> Message:
        if not self.episode_state.running:
            return self.begin()
        if not fields[0]:
            raise GameError("A Python game cannot take a step without an action.")
        action, earned = self._actions.unpack(fields), 0.0
        stats: dict[str, list[float]] = {}
        terms: dict[str, float] = {}
        for _ in range(self._calls):
            obs, reward, terminated, truncated, info = _checked(
                self._env.step(action), "step", "obs, reward, terminated, truncated, info"
            )
            earned += float(reward)
            for name, value in info.get("stats", {}).items():
                stats.setdefault(name, []).append(float(value))
            for name, value in info.get("reward_terms", {}).items():
                terms[str(name)] = terms.get(str(name), 0.0) + float(value)
            named = {"terms": [terms]} if terms else {}
            self._on_frame()
            if terminated or truncated:
                ending = self._row(obs, earned, info, stats) | named
                ending["reasons"] = bytes([not terminated])
                return (self.begin() if self._same_step else self.rest()) | {"endings": ending}
        return self._decision(obs, earned, info, stats) | named

    def save(self) -> bytes | None:
        if not (save := self._hook("save_state")):
            return None
        # As in Godot, the shared generators start again from a seed that can be kept.
        seed = random.getrandbits(32)
        _seed_globals(seed)
        if not isinstance(own := save(), bytes):
            raise GameError(f"save_state() must return bytes, not {type(own).__name__}.")
        return bytes(msgpack.packb([asdict(self.episode_state), seed, own]))

    def load(self, state: bytes) -> None:
        episode_state, seed, own = msgpack.unpackb(state, strict_map_key=False)
        self._hook("load_state")(own)
        self.episode_state = EpisodeState(**episode_state)
        _seed_globals(seed)

    def _decision(self, obs: Any, reward: float, info: Message, stats: Message) -> Message:
        if self._demonstrate:
            info = {"action": self._actions.by_key(self._demonstrate())}
        batch = self._row(obs, reward, info, stats)
        if self._masks:
            batch["masks"] = self._actions.pack_masks(self._masks())
        return batch

    def _row(self, obs: Any, reward: float, info: Message, stats: Message) -> Message:
        rewards = struct.pack("<d", reward)
        row: Message = {"ids": _ZERO, "obs": self._observations.pack(obs), "rewards": rewards}
        if info:
            row["infos"] = [{key: value for key, value in info.items() if key != "stats"}]
        if stats:
            row["stats"] = [stats]
        return row

    def _hook(self, name: str) -> Any:
        """Finds an optional method. State hooks skip no wrapper, whose state would be lost."""
        wrapped = hasattr(self._env, "has_wrapper_attr") and not name.endswith("_state")
        if wrapped and self._env.has_wrapper_attr(name):
            return self._env.get_wrapper_attr(name)
        return getattr(self._env, name, None)


def _seed_for(seed_key: str) -> int:
    return int.from_bytes(hashlib.sha256(seed_key.encode()).digest()[:4], "little")


def _seed_globals(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)


def _checked(answer: Any, method: str, form: str) -> Any:
    if not isinstance(answer, tuple) or len(answer) != form.count(",") + 1:
        raise GameError(f"The game's {method}() must return Gymnasium's {form}.")
    return answer
