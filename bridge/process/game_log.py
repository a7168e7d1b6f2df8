"""Captures what a game prints, and finds the causes of failures in it."""

from __future__ import annotations

import contextlib
import re
import sys
from pathlib import Path

from gdrl.bridge.errors import LaunchError
from gdrl.bridge.process import godot

#: An error in every tick prints megabytes a second, which would fill any disk overnight.
MAX_BYTES = 16 << 20
_HEAD_BYTES = 256 << 10
_TAIL_BYTES = 16 << 10
_FSCTL_SET_SPARSE = 0x900C4


def _free_space_of(path: Path) -> None:
    """Empties a file that is being written. What went before becomes a hole that takes no space."""
    with path.open("r+b") as file:
        if sys.platform == "win32":
            import ctypes
            import msvcrt

            handle, size = ctypes.c_void_p(msvcrt.get_osfhandle(file.fileno())), ctypes.c_ulong()
            request = handle, _FSCTL_SET_SPARSE, None, 0, None, 0, ctypes.byref(size), None
            if not ctypes.windll.kernel32.DeviceIoControl(*request):
                return
        file.truncate(0)


class GameLog:
    """Owns the file that takes one game's output, and keeps only its start and its end."""

    def __init__(self, path: Path, engine_log: Path | None = None) -> None:
        """`engine_log` is Godot's own copy of the output, which cannot be turned off."""
        self._path, self._engine_log = path, engine_log
        try:
            self.file = path.open("ab", buffering=0)
        except OSError as error:
            raise LaunchError(f"Cannot write {path}: {error.strerror}.") from None
        self._start = self.file.tell()

    def trim(self) -> None:
        with contextlib.suppress(OSError):
            if self._path.stat().st_size > MAX_BYTES:
                tail = self.tail()
                # On Windows the game writes at this very handle's position.
                self.file.truncate(_HEAD_BYTES)
                self._start = self.file.seek(_HEAD_BYTES)
                self.file.write(f"\n(gdrl has dropped output here.)\n{tail}".encode())
                if self._engine_log:
                    _free_space_of(self._engine_log)

    def tail(self) -> str:
        try:
            with self._path.open("rb") as file:
                file.seek(max(self._start, self._path.stat().st_size - _TAIL_BYTES))
                return godot.without_colour(file.read(_TAIL_BYTES).decode(errors="replace"))
        except OSError:
            return ""

    def excerpt(self) -> str:
        """Returns the last lines, formatted for the end of an error message."""
        lines = [line[:300] for line in self.tail().splitlines() if line.strip()][-15:]
        return "".join(["\nIts log ends:", *(f"\n  {line}" for line in lines)]) if lines else ""

    def shows_quit(self) -> bool:
        """Says whether the addon saw the game end itself in the middle of training."""
        return "gdrl: the game called quit()" in self.tail()

    def startup_error(self) -> str | None:
        output = self.tail()
        if problem := godot.parse_error_in(output):
            return problem
        if extension := re.search(r"Error loading extension: '(.+)'", output):
            return (
                f"The GDExtension {extension[1]} did not load.\nGet or build its library for this "
                "system, and keep it where that file says. If the game does not need it, remove it."
            )
        if lost := re.search(r"referenced non-existent resource at: (.+)\.\s", output):
            return (
                f"A scene needs {lost[1]}, which is missing or could not be loaded.\nOpen it "
                "in the editor to mend that. C# scripts need Godot's .NET edition."
            )
        # A missing .NET runtime alone is no fault, since the game may have only GDScript.
        if script := re.search(r"Cannot instantiate C# script.*? Script: '(.+?)'", output):
            return (
                f"The C# script {script[1]} did not load.\nBuild the project once in Godot's .NET "
                "editor, with the class named as its file. Keep a build's data_ folder beside it."
            )
        if "Couldn't load project data" in output:
            return (
                "The game cannot find its .pck file.\nKeep it beside the build, with the same name."
            )
        if "Unable to create DisplayServer" in output:
            remedy = "Update the graphics driver, and run gdrl from a desktop."
            if sys.platform == "linux":
                packages = "xvfb libgl1 libgl1-mesa-dri"
                remedy = (
                    f"On a Linux server, unset DISPLAY and run: sudo apt-get install {packages}"
                )
            return f"The game cannot open a window.{self.excerpt()}\n{remedy}"
        if missing := re.search(r"gdrl: the game has no scene (.+)", output):
            return f"The build has no scene {missing[1].strip()}.\nCheck the path, or export again."
        if "no main scene defined" in output:
            return "The project has no main scene.\nChoose one in Project Settings > Run."
        return None
