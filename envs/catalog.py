"""Finds the example games, and readies them in the cache, since the package may be read-only."""

from __future__ import annotations

import hashlib
import logging
import re
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from gdrl.bridge.errors import ConfigError
from gdrl.bridge.process import godot
from gdrl.engine_plugin.godot import addon, export
from gdrl.envs import cartridges
from gdrl.settings import yaml_file

#: The scene with the agent, in a game that opens on another.
SCENE = "train.tscn"
PROFILE = "game.yaml"

log = logging.getLogger("gdrl")


@dataclass(frozen=True)
class Example(ABC):
    """Stands for one example game, which has a folder in the package."""

    folder: Path

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def config(self) -> Path:
        return self.folder / "ppo.yaml"

    @property
    def scene(self) -> str | None:
        """The scene with the agent, if the game opens on another."""
        return f"res://{SCENE}" if (self.folder / SCENE).is_file() else None

    @property
    @abstractmethod
    def description(self) -> str: ...

    @abstractmethod
    def copy_to(self, target: Path) -> Path:
        """Makes a copy that is complete, and returns what --env-path takes."""

    @abstractmethod
    def runnable(self) -> Path: ...

    def _cache_folder(self, tools: str, *more_sources: Path) -> Path:
        digest = hashlib.sha256(tools.encode())
        for folder in (self.folder, *more_sources):
            for file in addon.source_files(folder):
                digest.update(file.name.encode() + file.read_bytes())
        home = godot.cache_folder() / "examples" / f"{self.name}-{digest.hexdigest()[:12]}"
        home.mkdir(parents=True, exist_ok=True)
        return home


class GodotExample(Example):
    """Stands for an example that is a Godot project."""

    @property
    def description(self) -> str:
        settings = (self.folder / "project.godot").read_text(encoding="utf-8")
        return "".join(re.findall(r'config/description="(.*)"', settings))

    def copy_to(self, target: Path) -> Path:
        addon.copy_files(self.folder, target)
        addon.install(target)
        return target

    def runnable(self) -> Path:
        """Returns an exported build, or the slower project if Godot has no export templates."""
        editor = godot.find_editor()
        home = self._cache_folder(f"{editor} {godot.version_of(editor)}", addon.SOURCE)
        build, project = home / f"{self.name}{export.build_suffix()}", home / "project"
        with FileLock(home / "lock"):
            if not (home / "built").exists():
                log.info("Exporting the %s example", self.name)
                godot.skip_import(self.copy_to(project))
                try:
                    export.build(project, build)
                except export.MissingTemplatesError:
                    godot.forget_import(project)
                    log.info("This Godot has no export templates, so it runs the project itself")
                    return project
                (home / "built").touch()
        return build


class EmulatorExample(Example):
    """Stands for an example that is an emulator's profile, perhaps with a ROM's source."""

    @property
    def description(self) -> str:
        return str(yaml_file.read(self.folder / PROFILE, "profile", "").values["description"])

    def copy_to(self, target: Path) -> Path:
        addon.copy_files(self.folder, target)
        cartridges.build_in(target)
        return target / PROFILE

    def runnable(self) -> Path:
        home = self._cache_folder("")
        with FileLock(home / "lock"):
            if not (home / "built").exists():
                self.copy_to(home / self.name)
                (home / "built").touch()
        return home / self.name / PROFILE


def examples() -> list[Example]:
    here = Path(__file__).parent
    return [
        *(GodotExample(file.parent) for file in sorted(here.glob("*/project.godot"))),
        *(EmulatorExample(file.parent) for file in sorted(here.glob(f"*/{PROFILE}"))),
    ]


def example(name: str) -> Example:
    known = {entry.name: entry for entry in examples()}
    if name not in known:
        raise ConfigError(f'There is no example "{name}".\nChoose from: {", ".join(known)}.')
    return known[name]
