"""Finds the example games, and readies them in the cache, since the package may be read-only."""

from __future__ import annotations

import hashlib
import logging
import re
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from gdrl.bridge import godot
from gdrl.bridge.errors import ConfigError
from gdrl.engine_plugin.godot import addon, export

log = logging.getLogger("gdrl")


@dataclass(frozen=True)
class Example:
    folder: Path

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def config(self) -> Path:
        return self.folder / "ppo.yaml"

    @property
    def description(self) -> str:
        settings = (self.folder / "project.godot").read_text(encoding="utf-8")
        return "".join(re.findall(r'config/description="(.*)"', settings))

    def copy_to(self, project: Path) -> Path:
        """Makes a project that is complete with the addon."""
        addon.copy_files(self.folder, project)
        addon.install(project)
        return project

    def runnable(self) -> Path:
        """An exported build; or the project, which runs slower, if Godot has no templates."""
        home = godot.cache_folder() / "examples" / f"{self.name}-{self._fingerprint()}"
        build, project = home / f"{self.name}{export.build_suffix()}", home / "project"
        home.mkdir(parents=True, exist_ok=True)
        with FileLock(home / "lock"):
            if not (home / "built").exists():
                log.info("Exporting the %s example", self.name)
                try:
                    export.build(self.copy_to(project), build)
                except export.MissingTemplatesError:
                    log.info("This Godot has no export templates, so it runs the project itself")
                    return project
                (home / "built").touch()
        return build

    def _fingerprint(self) -> str:
        editor = godot.find_editor()
        digest = hashlib.sha256(f"{editor} {godot.version_of(editor)}".encode())
        for file in (*addon.source_files(self.folder), *addon.source_files(addon.SOURCE)):
            digest.update(file.name.encode() + file.read_bytes())
        return digest.hexdigest()[:12]


def examples() -> list[Example]:
    return [Example(file.parent) for file in sorted(Path(__file__).parent.glob("*/project.godot"))]


def example(name: str) -> Example:
    known = {entry.name: entry for entry in examples()}
    if name not in known:
        raise ConfigError(f'There is no example "{name}".\nChoose from: {", ".join(known)}.')
    return known[name]
