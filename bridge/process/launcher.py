"""Starts game processes, and reports how they ended."""

from __future__ import annotations

import errno
import os
import secrets
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from pathlib import Path
from typing import Any

from gdrl.bridge.errors import ConfigError, LaunchError
from gdrl.bridge.process import godot, scenes, staging
from gdrl.bridge.process.game_log import GameLog
from gdrl.bridge.process.reaper import MARKS, OWN_GROUP, Reaper, kill_group
from gdrl.bridge.wire import old_dialect

_PLATFORMS = {
    b"\x7fELF": ("linux", "Linux"),
    b"MZ": ("win32", "Windows"),
    b"\xcf\xfa\xed\xfe": ("darwin", "macOS"),
    b"\xca\xfe\xba\xbe": ("darwin", "macOS"),
}
_BUILD_SUFFIXES = {"linux": (".x86_64", ".arm64"), "win32": (".exe",), "darwin": (".app",)}
_SILENT_WINDOW = ("--audio-driver", "Dummy", "--windowed")
_EMULATORS = ("-P", "-m", "gdrl.engine_plugin.emulators")
#: What Python runs a file of each ending with.
_PYTHON_ENGINES = {".py": (), ".yaml": _EMULATORS, ".yml": _EMULATORS, ".bk2": _EMULATORS}


class RenderMode(Enum):
    """Says what a game must render when nobody watches. The values are Godot's arguments."""

    NONE = ("--headless", "--disable-render-loop")
    CAMERAS = (*_SILENT_WINDOW, "--disable-render-loop", "--gdrl-unseen")
    EVERY_TICK = (*_SILENT_WINDOW, "--resolution", "128x72", "--disable-vsync")
    #: At the project's own size, and only when the addon asks.
    ON_DEMAND = (*_SILENT_WINDOW, "--disable-render-loop")
    #: At the project's own size, as a player sees it.
    WINDOW = (*_SILENT_WINDOW, "--disable-vsync", "--gdrl-drawn")


@dataclass(frozen=True)
class Game:
    """Describes how to start a game: its command line, environment and window."""

    program: tuple[str, ...]
    visible: bool = False
    render_mode: RenderMode = RenderMode.NONE
    #: An .avi file to which the game records a video.
    movie: Path | None = None
    variables: Mapping[str, str] = field(default_factory=dict)
    #: Other engines get none of Godot's arguments.
    is_godot: bool = True
    #: The folder of the project that the editor runs, or None for a build.
    project: Path | None = None
    #: The res:// path of the scene to start in, if not the main one.
    scene: str | None = None
    #: The user's own arguments for the game.
    args: tuple[str, ...] = ()

    @classmethod
    def at(cls, target: str | os.PathLike[str], **more: Any) -> Game:
        """Makes one from a build, a project, a scene, a Python script or an emulator's profile."""
        path = Path(os.path.expanduser(target)).absolute()
        if scenes.is_scene_file(path):
            project = scenes.project_of(path)
            scene = scenes.resource_path(path.relative_to(project).as_posix(), project)
            return cls.at(project, scene=scene, **more)
        if runs_in_godot(path):
            program, folder = _godot_program(path)
            return cls(program, project=folder, **more)
        if not path.is_file():
            raise LaunchError(f"{path} does not exist.\nCheck the game's path.")
        program = (sys.executable, "-u", *_PYTHON_ENGINES[path.suffix.lower()], str(path))
        return cls(program, is_godot=False, **more)

    def starting_with(self, scene: str | None, args: Sequence[str]) -> Game:
        if scene and not self.is_godot:
            raise ConfigError("Only a Godot game has scenes.\nLeave out --scene.")
        if args and _EMULATORS[-1] in self.program:
            raise ConfigError("An emulator takes no arguments.\nSet them in its profile.")
        path = scenes.resource_path(scene, self.project) if scene else self.scene
        return replace(self, scene=path, args=tuple(args))

    @property
    def scene_for_addon(self) -> str | None:
        """The scene that the addon has to load, since a build refuses one as an argument."""
        return None if self.project else self.scene

    def command(self, tick_rate: int, more: Sequence[str] = ()) -> list[str]:
        """`more` are arguments for Godot."""
        if not self.is_godot:
            return [*self.program, *self.args]
        scene = ("--scene", self.scene) if self.project and self.scene else ()
        display = () if self.visible else self.render_mode.value
        recording = ("--write-movie", str(self.movie)) if self.movie else ()
        pace = ["--fixed-fps", str(tick_rate), "--gdrl-fixed-fps"]
        own = ("--", *self.args) if self.args else ()
        return [*self.program, *scene, *display, *recording, *pace, *more, *own]


def is_movie(path: Path) -> bool:
    return path.suffix.lower() == ".bk2"


def runs_in_godot(path: Path) -> bool:
    return path.suffix.lower() not in _PYTHON_ENGINES or path.is_dir()


def _godot_program(path: Path) -> tuple[tuple[str, ...], Path | None]:
    """Returns the command that runs a build or a project, and the project, imported if needed."""
    if not path.exists():
        # Explorer and Finder hide these endings, and the manual's commands have that of Linux.
        stem = str(path).removesuffix(".x86_64")
        named = (Path(stem + ending) for ending in _BUILD_SUFFIXES.get(sys.platform, ()))
        path = next(filter(Path.exists, named), path)
    if path.name == "project.godot":
        path = path.parent
    if (path / "project.godot").is_file():
        if not any((path / "addons" / name).is_dir() for name in ("gdrl", old_dialect.ADDON)):
            raise LaunchError(f'{path} lacks the gdrl addon.\nRun: gdrl addon install "{path}"')
        editor, imported = staging.ready_to_run(path)
        return (str(editor), "--path", str(imported)), path
    path = godot.program_in(path)
    _check_build(path)
    return (str(path),), None


def _check_build(path: Path) -> None:
    if not path.exists():
        raise LaunchError(
            f"{path} does not exist.\nGive an exported game or a Godot project folder. "
            f"To export one: gdrl build PROJECT -o {path.name}"
        )
    if path.is_dir():
        raise LaunchError(
            f"{path} has no project.godot.\n"
            "Give a Godot project folder, an exported game, a Python script or a game's .yaml."
        )
    with path.open("rb") as file:
        header = file.read(4)
    if header == b"GDPC":
        raise LaunchError(f"{path} is a game's data.\nGive the executable beside it.")
    for magic, (platform, name) in _PLATFORMS.items():
        if header.startswith(magic) and platform != sys.platform:
            raise LaunchError(
                f"{path} is a build for {name}.\nExport one for this system with gdrl build."
            )
    if not os.access(path, os.X_OK):
        raise LaunchError(f'{path} is not executable.\nRun: chmod +x "{path}"')


class GameProcess:
    """Runs one game as a child process, and closes its log when it stops."""

    def __init__(
        self, command: Sequence[str], variables: dict[str, str], log: GameLog, reaper: Reaper
    ) -> None:
        self.log = log
        self._reaper, mark = reaper, secrets.token_hex(16)
        try:
            self._process = subprocess.Popen(
                command,
                env={**os.environ, **variables, MARKS: os.environ.get(MARKS, "") + mark},
                stdin=subprocess.DEVNULL,
                stdout=log.file,
                stderr=subprocess.STDOUT,
                **OWN_GROUP,
            )
        except OSError as error:
            log.file.close()
            cause = error.strerror
            if error.errno == errno.ENOENT and os.path.exists(command[0]):
                cause = "it needs system libraries that this machine lacks"
            raise LaunchError(
                f"Cannot start {command[0]}: {cause}.\n"
                "Export the game for this machine with gdrl build."
            ) from None
        self.pid = self._process.pid
        reaper.watch(self.pid, mark)

    def exit_code(self, wait: float = 0) -> int | None:
        try:
            return self._process.wait(wait)
        except subprocess.TimeoutExpired:
            return None

    def describe_exit(self, wait: float = 0) -> str | None:
        """Returns a phrase such as "exited with code 1", or None while the game runs."""
        if (code := self.exit_code(wait)) is None:
            return None
        if code < 0 and -code in set(signal.Signals):
            return f"was killed by {signal.Signals(-code).name}"
        # Windows reports a crash as a status code, which is known by its hex form.
        return f"exited with code {hex(code) if code > 0xFFFF else code}"

    def stop(self, grace: float = 0) -> None:
        if not self.log.file.closed:
            self.log.file.close()
            self.exit_code(grace)
            kill_group(self.pid)
            self.exit_code(5)
            self._reaper.forget(self.pid)
