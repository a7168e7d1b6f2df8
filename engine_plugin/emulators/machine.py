"""Defines the interface that every emulator implements."""

from __future__ import annotations

import importlib
import random
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from PIL.Image import Image

from gdrl.bridge.errors import ConfigError, LaunchError
from gdrl.bridge.extras import install_command
from gdrl.engine_plugin.emulators.profile import Profile
from gdrl.settings import yaml_file
from gdrl.settings.validation import Source

#: What is held during one frame: 1 for a button, and -1 to 1 for an axis.
Pad = Mapping[str, float]


@dataclass(frozen=True)
class ProfileFile:
    """Holds a profile with its file, to resolve its paths and to name lines in errors."""

    profile: Profile
    source: Source
    folder: Path

    def mistake(self, problem: str, *keys: str | int) -> ConfigError:
        return ConfigError(f"{self.source.place_of(keys)}: {problem}")

    def file(self, text: str, *keys: str) -> Path:
        path = Path(yaml_file.absolute(text, self.folder, lambda: self.source.place_of(keys)))
        if not path.is_file():
            raise self.mistake(
                f"{path} does not exist.\nPaths start at the profile's folder.", *keys
            )
        return path

    def check_addresses(self, addresses: Sequence[int], spans: Sequence[range]) -> None:
        for address in addresses:
            if not any(address in span for span in spans):
                cells = self.profile.memory.items()
                _, name = max((one.address, key) for key, one in cells if one.address <= address)
                known = ", ".join(f"{span[0]:#x} to {span[-1]:#x}" for span in spans)
                raise self.mistake(
                    f"{name} is outside the memory, which is {known}.", "memory", name
                )


class Machine(ABC):
    """Is the base of all emulators. Each is made from a `ProfileFile` and addresses to read."""

    frame_rate: float = 60
    buttons: Sequence[str] = ()
    axes: Sequence[str] = ()
    #: Defaults for the keys that a profile leaves out.
    defaults: Mapping[str, Any] = {}
    #: How many frames must run after a load until the picture is right.
    frames_after_load = 1

    @abstractmethod
    def run(self, frames: Sequence[Pad]) -> None: ...

    @abstractmethod
    def peek(self) -> bytes:
        """Reads one byte of memory for each address."""

    @abstractmethod
    def screen(self) -> Image: ...

    @abstractmethod
    def save(self) -> bytes: ...

    @abstractmethod
    def load(self, state: bytes) -> None:
        """Restores a state. Memory and picture may lag until the next frame has run."""

    @abstractmethod
    def close(self) -> None: ...

    def values(self) -> dict[str, float]:
        """Returns the named values that the emulator knows without a profile."""
        return {}

    def begin(self, start: bytes, params: Mapping[str, Any], rng: random.Random) -> None:
        self.load(start)
        self.run([{}] * self.frames_after_load)


def import_emulator(name: str, extra: str) -> Any:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError:
        raise LaunchError(
            f"The emulator {extra} is not installed.\nRun: {install_command(extra)}"
        ) from None
