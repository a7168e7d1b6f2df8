"""Plays an exported policy with onnxruntime. docs/policies.md describes the file."""

from __future__ import annotations

import json
import math
import os
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from gdrl.bridge.batch import Arrays
from gdrl.bridge.errors import ConfigError
from gdrl.bridge.spec import PolicySpec, Space
from gdrl.training.export import checksum
from gdrl.training.export.exploration import Exploration
from gdrl.training.rollout.players import ChoiceScores

FORMAT = 1
MAX_BYTES = 64 << 20


class Playable(Protocol):
    """A policy that plays a game's agents."""

    def empty_memory(self, rows: int) -> np.ndarray: ...

    def decide(
        self, obs: Arrays, memory: np.ndarray, rng: np.random.Generator | None, masks: Arrays
    ) -> tuple[Arrays, np.ndarray]: ...


def read_file(path: Path) -> bytes:
    if not path.is_file():
        raise ConfigError(f"{path} does not exist.\nGive a run folder or an .onnx file.")
    if path.stat().st_size > MAX_BYTES:
        raise ConfigError(f"{path} is larger than a policy may be ({MAX_BYTES >> 20} MB).")
    return path.read_bytes()


def open_session(content: bytes, name: str) -> Any:
    # Otherwise onnxruntime stores a device id when it is imported, and reports to its makers.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # Its Windows backend does not read that variable.
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    try:
        return onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
    except Exception:  # onnxruntime's errors have no base of their own.
        raise ConfigError(f"{name} is damaged, or is not an ONNX file.") from None


def choose(scores: np.ndarray, rng: np.random.Generator | None, mask: np.ndarray | None) -> Any:
    """The best allowed choice, or with `rng` one drawn from these logits."""
    scores = scores + rng.gumbel(size=scores.shape) if rng else scores
    return np.argmax(scores if mask is None else np.where(mask, scores, -np.inf), axis=1)


class PolicyFile:
    """An ONNX file that gdrl wrote, which holds its own spaces."""

    def __init__(self, content: bytes, name: str) -> None:
        self.content, self._session = content, open_session(content, name)
        self._outputs = [output.name for output in self._session.get_outputs()]
        try:
            self._read(self._session.get_modelmeta().custom_metadata_map, content, name)
        except ConfigError:
            raise
        except (KeyError, TypeError, ValueError):
            raise ConfigError(f"{name} is cut short, or was not written by gdrl export.") from None

    @classmethod
    def load(cls, path: Path) -> PolicyFile:
        return cls(read_file(path), str(path))

    @property
    def can_draw(self) -> bool:
        """Whether it has any other way to play than by its best actions."""
        has_spread = any(entry.keys() & {"logits", "mean"} for entry in self._actions)
        return has_spread or self.exploration is not None

    def is_named_for(self, policy: PolicySpec) -> bool:
        return self.spec.name == policy.name

    def playing(self, policy: PolicySpec) -> Playable:
        if changes := self.spec.differences(policy):
            raise other_spaces(changes)
        return self

    def empty_memory(self, rows: int) -> np.ndarray:
        return np.zeros((rows, self._memory.get("size", 0)), np.float32)

    def decide(
        self,
        obs: Arrays,
        memory: np.ndarray,
        rng: np.random.Generator | None = None,
        masks: Arrays | None = None,
    ) -> tuple[Arrays, np.ndarray]:
        """The best actions, or with `rng` drawn ones; and the memory for the next step."""
        outputs = self._run(obs, memory)
        actions = {
            space.key: _action(space, entry, outputs, rng, (masks or {}).get(space.key))
            for space, entry in zip(self.spec.actions, self._actions, strict=True)
        }
        return actions, outputs[self._memory["output"]] if self._memory else memory

    def scores(self, obs: Arrays, memory: np.ndarray) -> ChoiceScores:
        outputs = self._run(obs, memory)
        names = {own["key"]: own.get("logits") or own.get("scores") for own in self._actions}
        scores = {key: outputs[name] for key, name in names.items() if name}
        return "logits" if any("logits" in own for own in self._actions) else "values", scores

    def _run(self, obs: Arrays, memory: np.ndarray) -> Arrays:
        feed = {entry["input"]: obs[entry["key"]] for entry in self._observations}
        if self._memory:
            feed[self._memory["input"]] = memory
        return dict(zip(self._outputs, self._session.run(None, feed), strict=True))

    def _read(self, metadata: dict[str, str], content: bytes, name: str) -> None:
        if int(metadata["gdrl_format"]) > FORMAT:
            raise ConfigError(f"{name} was written by a newer gdrl.\nUpgrade gdrl to open it.")
        if checksum.KEY in metadata and metadata[checksum.KEY] != checksum.of(content):
            raise ConfigError(
                f"{name} is damaged: it does not match its checksum.\n"
                "Copy it again, or make it anew with gdrl export."
            )
        exploration = json.loads(metadata.get("exploration", "{}"))
        self.exploration = Exploration.parse(exploration) if exploration else None
        self.action_repeat, self.step = (
            int(metadata["action_repeat"]) or None,
            int(metadata["step"]),
        )
        #: The description of its game, if that has no agent.
        self.bot: dict[str, Any] | None = json.loads(metadata.get("bot", "null"))
        self.reaction_delay = int(metadata.get("reaction_delay", 0))
        self._observations = json.loads(metadata["observations"])
        self._actions = json.loads(metadata["actions"])
        self._memory = json.loads(metadata.get("memory", "{}"))
        open_bounds = {"low": -math.inf, "high": math.inf}
        observations = [
            entry | {side: _or(entry.get(side), open_bounds[side]) for side in open_bounds}
            for entry in self._observations
        ]
        self.spec = PolicySpec.parse(
            {
                "name": metadata["policy_name"],
                "observations": observations,
                "actions": self._actions,
            }
        )


def other_spaces(changes: list[str]) -> ConfigError:
    return ConfigError(
        f"The game's spaces are not those that this policy learned: {'; '.join(changes)}."
        "\nGive the game that it was trained on."
    )


def _or(bound: Any, default: float) -> Any:
    if isinstance(bound, list):
        return [_or(item, default) for item in bound]
    return default if bound is None else bound


def _action(
    space: Space,
    entry: dict[str, str],
    outputs: Arrays,
    rng: np.random.Generator | None,
    mask: np.ndarray | None,
) -> Any:
    if space.choices:
        scores = outputs[entry.get("logits") or entry["scores"]]
        return choose(scores, rng if "logits" in entry else None, mask)
    if rng is None or "mean" not in entry:
        return outputs[entry["output"]]
    unit = rng.normal(outputs[entry["mean"]], outputs[entry["std"]])
    return space.from_unit(np.tanh(unit) if entry["squash"] == "tanh" else np.clip(unit, -1, 1))
