"""Describes a game's observation and action spaces, which are fixed at the handshake."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any

import numpy as np

from gdrl.bridge.text import one_line
from gdrl.bridge.wire.limits import MAX_WIDTH


class Autoreset(StrEnum):
    """Says whether a new episode begins in the step that ended the last one, or in the next."""

    SAME_STEP = "same_step"
    NEXT_STEP = "next_step"


@dataclass(frozen=True)
class Space:
    """Describes one key: a box of numbers or, if `choices` is set, a discrete choice."""

    key: str
    shape: tuple[int, ...] = ()
    dtype: str = "float32"
    low: tuple[float, ...] = (-math.inf,)
    high: tuple[float, ...] = (math.inf,)
    choices: int = 0
    #: For an entry of `input_actions`: the names that it presses, for each player of the policy.
    inputs: tuple[tuple[str, ...], ...] = field(default=(), compare=False)
    #: For a picture of a 3D camera: the renderer that drew it, and the one that the project has.
    renderer: str = field(default="", compare=False)
    project_renderer: str = field(default="", compare=False)

    @property
    def width(self) -> int:
        return math.prod(self.shape)

    @property
    def is_picture(self) -> bool:
        """A picture is bytes of height by width by channels, perhaps after an axis of frames."""
        return self.dtype == "uint8" and len(self.shape) in (3, 4)

    def bounds(self) -> tuple[np.ndarray, np.ndarray]:
        low, high = np.array(self.low, self.dtype), np.array(self.high, self.dtype)
        return np.resize(low, self.shape), np.resize(high, self.shape)

    def from_unit(self, values: np.ndarray) -> np.ndarray:
        """Rescales values from the range -1 to 1 to this space's bounds."""
        if self.choices or (self.low, self.high) == ((-1,), (1,)):
            return values
        low, high = self.bounds()
        stretched: np.ndarray = (high + low) / 2 + values * ((high - low) / 2)
        return stretched

    def to_unit(self, values: np.ndarray) -> np.ndarray:
        if self.choices:
            return values
        low, high = self.bounds()
        shrunk: np.ndarray = (2 * values - (high + low)) / np.where(high > low, high - low, 1)
        return shrunk

    @classmethod
    def parse(cls, entry: dict[str, Any]) -> Space:
        space = cls._parse_values(entry)
        inputs = tuple(tuple(map(str, names)) for names in entry.get("inputs", ()))
        fitting = {space.choices - 1} if space.choices else {1, 2}
        if (counts := set(map(len, inputs))) and (len(counts) > 1 or not counts <= fitting - {0}):
            raise ValueError(f'"{space.key}" needs a name for each of its input actions')
        drawn, wanted = (str(entry.get(name, "")) for name in ("renderer", "project_renderer"))
        return replace(space, inputs=inputs, renderer=drawn, project_renderer=wanted)

    @classmethod
    def _parse_values(cls, entry: dict[str, Any]) -> Space:
        key = str(entry["key"])
        if entry["kind"] == "discrete":
            if not 1 <= entry["choices"] <= MAX_WIDTH:
                raise ValueError(f'"{key}" needs 1 to {MAX_WIDTH:,} choices')
            choices = int(entry["choices"])
            return cls(key, (), "int32", (0,), (choices - 1,), choices)
        if entry["kind"] != "box" or entry["dtype"] not in ("float32", "uint8"):
            raise ValueError(f'"{key}" is of a kind that this version of gdrl does not know')
        shape = tuple(int(size) for size in entry["shape"])
        if not shape or min(shape) < 1 or math.prod(shape) > MAX_WIDTH:
            raise ValueError(f'"{key}" needs 1 to {MAX_WIDTH:,} values')
        low, high = (tuple(map(float, np.ravel(entry[side]))) for side in ("low", "high"))
        if {len(low), len(high)} - {1, math.prod(shape)} or not np.less_equal(low, high).all():
            raise ValueError(f'"{key}" needs bounds that fit its size, with low up to high')
        return cls(key, shape, entry["dtype"], low, high)

    def describe(self) -> dict[str, Any]:
        """The inverse of `parse`."""
        notes = {
            "inputs": list(map(list, self.inputs)),
            "renderer": self.renderer,
            "project_renderer": self.project_renderer,
        }
        return self._describe_values() | {name: note for name, note in notes.items() if note}

    def _describe_values(self) -> dict[str, Any]:
        if self.choices:
            return {"key": self.key, "kind": "discrete", "choices": self.choices}
        low, high = (side[0] if len(side) == 1 else list(side) for side in (self.low, self.high))
        box = {"key": self.key, "kind": "box", "dtype": self.dtype, "shape": list(self.shape)}
        return {**box, "low": low, "high": high}

    def __str__(self) -> str:
        names = f": {', '.join(self.inputs[0])}" if self.inputs else ""
        return one_line(f"{self.key} ({self._size}{names})")

    @property
    def _size(self) -> str:
        if self.choices:
            return f"{self.choices} choices"
        unit = "picture" if self.is_picture else "value" + "s" * (self.width > 1)
        return f"{'x'.join(map(str, self.shape))} {unit}"


@dataclass(frozen=True)
class PolicySpec:
    """Describes the spaces that all agents of one policy share."""

    name: str
    observations: tuple[Space, ...]
    actions: tuple[Space, ...]
    #: Its agents decide when they ask to, not at every step.
    on_request: bool = False
    #: Its decisions carry action masks.
    masked: bool = False

    @classmethod
    def parse(cls, entry: dict[str, Any]) -> PolicySpec:
        observations = tuple(map(Space.parse, entry["observations"]))
        actions = tuple(map(Space.parse, entry["actions"]))
        for spaces in (observations, actions):
            if not spaces or len({space.key for space in spaces}) < len(spaces):
                raise ValueError("observations and actions each need one or more distinct keys")
        for space in actions:
            if not space.choices and not np.isfinite(space.low + space.high).all():
                raise ValueError(f'action "{space.key}" needs finite bounds')
        on_request, masked = bool(entry.get("on_request")), bool(entry.get("masked"))
        return cls(str(entry["name"]), observations, actions, on_request, masked)

    def describe(self) -> dict[str, Any]:
        """The inverse of `parse`."""
        return {
            "name": self.name,
            "observations": [space.describe() for space in self.observations],
            "actions": [space.describe() for space in self.actions],
            "on_request": self.on_request,
            "masked": self.masked,
        }

    def differences(self, now: PolicySpec) -> list[str]:
        """Lists, a phrase each, how the spaces of `now` differ. Key order does not count."""
        phrases = []
        for noun, ours, theirs in (
            ("observation", self.observations, now.observations),
            ("action", self.actions, now.actions),
        ):
            before, after = ({space.key: space for space in side} for side in (ours, theirs))
            for key, space in {**before, **after}.items():
                if key not in after:
                    phrases.append(f"{noun} {space} is gone")
                elif key not in before:
                    phrases.append(f"{noun} {space} is new")
                elif before[key]._size != space._size:
                    phrases.append(f"{noun} {before[key]} is now {space}")
                elif before[key] != space:
                    phrases.append(f"{noun} {space} has other bounds")
        return phrases

    def with_notes_of(self, now: PolicySpec) -> PolicySpec:
        """Has the input names and the renderers of `now`, whose spaces are otherwise the same."""

        def renewed(ours: tuple[Space, ...], theirs: tuple[Space, ...]) -> tuple[Space, ...]:
            by_key = {space.key: space for space in theirs}
            return tuple(by_key[space.key] for space in ours)

        observations = renewed(self.observations, now.observations)
        return replace(self, observations=observations, actions=renewed(self.actions, now.actions))


@dataclass(frozen=True)
class GameSpec:
    """Describes a connected game: its engine, its timing and its policies."""

    game: str
    engine: str
    capabilities: frozenset[str]
    tick_rate: int
    #: None if the game does not tell.
    action_repeat: int | None
    autoreset: Autoreset
    policies: tuple[PolicySpec, ...]

    @property
    def is_godot(self) -> bool:
        return self.engine.startswith("Godot")
