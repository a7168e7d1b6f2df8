"""Maps Gymnasium's spaces, however nested, to the protocol's flat keys and back."""

from __future__ import annotations

import functools
import operator
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces

from gdrl.bridge.errors import ConfigError, GameError
from gdrl.bridge.spec import Space

_Path = tuple[Any, ...]


@dataclass(frozen=True)
class _Leaf:
    """Links one flat key to its path in a nested space."""

    path: _Path
    space: Space
    #: The value that choice 0 stands for.
    start: int = 0

    def of(self, whole: Any) -> Any:
        try:
            return functools.reduce(operator.getitem, self.path, whole)
        except (LookupError, TypeError):
            raise GameError(f'The game gave nothing for "{self.space.key}".') from None


class Observations:
    """Flattens an observation space, and packs its observations as bytes."""

    def __init__(self, space: spaces.Space[Any]) -> None:
        self._leaves = list(_leaves(space, (), "obs", is_action=False))
        self.keys = tuple(leaf.space for leaf in self._leaves)

    def pack(self, obs: Any) -> list[bytes]:
        packed = []
        for leaf in self._leaves:
            space, value = leaf.space, leaf.of(obs)
            values = np.asarray(value - leaf.start if leaf.start else value, space.dtype)
            if values.shape != space.shape and not values.size == space.width == 1:
                raise GameError(
                    f'The game gave the shape {values.shape} for observation "{space.key}", '
                    f"but declared {space.shape}.\nIt must keep to its observation_space."
                )
            packed.append(values.tobytes())
        return packed


class Actions:
    """Flattens an action space, and rebuilds its actions from bytes."""

    def __init__(self, space: spaces.Space[Any]) -> None:
        self._space = space
        self._leaves = list(_leaves(space, (), "action", is_action=True))
        self.keys = tuple(leaf.space for leaf in self._leaves)

    def unpack(self, fields: Sequence[bytes]) -> Any:
        return _assemble(self._space, iter(fields))

    def by_key(self, action: Any) -> dict[str, Any]:
        return {leaf.space.key: np.subtract(leaf.of(action), leaf.start) for leaf in self._leaves}

    def pack_masks(self, masks: Any) -> list[bytes]:
        """Packs masks from sb3-contrib's form: one flat array with all choices in order."""
        sizes, flat = [key.choices for key in self.keys if key.choices], np.ravel(masks) != 0
        if len(flat) != sum(sizes):
            raise GameError(f"action_masks() gave {len(flat)} values for {sum(sizes)} choices.")
        return [part.tobytes() for part in np.split(flat, np.cumsum(sizes)[:-1])]


def _leaves(space: spaces.Space[Any], path: _Path, noun: str, is_action: bool) -> Iterator[_Leaf]:
    key = "_".join(map(str, path if path and isinstance(path[0], str) else (noun, *path)))
    if isinstance(space, spaces.Dict | spaces.Tuple):
        for name, part in space.items() if isinstance(space, spaces.Dict) else enumerate(space):
            yield from _leaves(part, (*path, name), noun, is_action)
    elif isinstance(space, spaces.Discrete):
        yield _Leaf(path, Space(key, (), "int32", choices=int(space.n)), int(space.start))
    elif isinstance(space, spaces.MultiBinary) and not is_action:
        yield _Leaf(path, Space(key, space.shape, low=(0,), high=(1,)))
    elif isinstance(space, spaces.MultiBinary | spaces.MultiDiscrete):
        counts = np.broadcast_to(getattr(space, "nvec", 2), space.shape)
        starts = np.broadcast_to(getattr(space, "start", 0), space.shape)
        for at in np.ndindex(space.shape):
            one: Any = spaces.Discrete(int(counts[at]), start=int(starts[at]))
            yield from _leaves(one, (*path, *at), noun, is_action)
    elif isinstance(space, spaces.Box):
        yield _Leaf(path, _box(space, key, is_action))
    else:
        raise ConfigError(
            f'"{key}" is a {type(space).__name__} space, which has no fixed size.\n'
            "Use Box, Discrete, MultiDiscrete, MultiBinary, Dict and Tuple."
        )


def _box(space: spaces.Box, key: str, is_action: bool) -> Space:
    if is_action and not space.is_bounded():
        raise ConfigError(f'The action "{key}" has no bounds.\nGive its Box a finite low and high.')
    is_picture = space.dtype == np.uint8 and len(space.shape) in (3, 4) and not is_action
    if is_picture and space.shape[-1] > 4:
        raise ConfigError(
            f'The picture "{key}" has the shape {space.shape}.\n'
            "Give it height, width and up to 4 channels, perhaps after an axis of frames."
        )
    low, high = (
        tuple(map(float, side.flat if np.any(side != side.flat[0]) else side.flat[:1]))
        for side in (space.low, space.high)
    )
    return Space(key, space.shape or (1,), "uint8" if is_picture else "float32", low, high)


def _assemble(space: Any, fields: Iterator[bytes]) -> Any:
    if isinstance(space, spaces.Discrete):
        return int.from_bytes(next(fields), "little") + int(space.start)
    if isinstance(space, spaces.Box):
        values = np.frombuffer(next(fields), "<f4").reshape(space.shape)
        is_whole = np.dtype(space.dtype).kind != "f"
        return (np.rint(values) if is_whole else values).astype(space.dtype)
    if isinstance(space, spaces.Dict):
        return {name: _assemble(part, fields) for name, part in space.items()}
    if isinstance(space, spaces.Tuple):
        return tuple(_assemble(part, fields) for part in space)
    choices = [int.from_bytes(next(fields), "little") for _ in np.ndindex(space.shape)]
    return (np.reshape(choices, space.shape) + getattr(space, "start", 0)).astype(space.dtype)
