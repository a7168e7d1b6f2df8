"""Binds mupen64plus's core library and its plugins through ctypes."""

from __future__ import annotations

import ctypes
import ctypes.util
import os
import sysconfig
from collections.abc import Mapping
from ctypes import CFUNCTYPE, byref, c_char_p, c_int, c_void_p
from enum import IntEnum
from pathlib import Path
from typing import Any

from gdrl.bridge.errors import LaunchError

_API_VERSION = 0x020001
_HAS_DEBUGGER = 2
_ERROR, _WARNING = 1, 2
_SETTING_TYPES = {int: 1, float: 2, bool: 3, str: 4}
_Message = CFUNCTYPE(None, c_void_p, c_int, c_char_p)
_Change = CFUNCTYPE(None, c_void_p, c_int, c_int)


class Command(IntEnum):
    """Lists the values of mupen64plus's m64p_command that gdrl uses."""

    ROM_OPEN = 1
    EXECUTE = 5
    STOP = 6
    STATE_LOAD = 10
    STATE_SAVE = 11
    CORE_STATE_SET = 17


class Parameter(IntEnum):
    """Lists the values of mupen64plus's m64p_core_param that gdrl uses."""

    SPEED_LIMITER = 5
    LOAD_COMPLETE = 10


class Slot(IntEnum):
    """Lists the kinds of plugin, as in mupen64plus's m64p_plugin_type."""

    RSP = 1
    VIDEO = 2
    AUDIO = 3
    INPUT = 4


def missing(what: str, packages: str) -> LaunchError:
    return LaunchError(f"{what} is not installed.\nRun: sudo apt-get install {packages}")


def find_core() -> str:
    if not (name := ctypes.util.find_library("mupen64plus")):
        raise missing("The emulator n64", "libmupen64plus2 mupen64plus-{input-sdl,rsp-hle}")
    return name


class Core:
    """Wraps the core library, which a process can load once. Its settings stay in `folder`."""

    def __init__(self, folder: Path) -> None:
        self.api = ctypes.CDLL(find_core())
        #: The latest value of each `Parameter`.
        self.reported: dict[int, int] = {}
        self.last_error = ""
        self._on_message = _Message(self._note)
        self._on_change = _Change(lambda _, which, value: self.reported.update({which: value}))
        self._plugins: dict[Slot, ctypes.CDLL] = {}
        abilities = c_int()
        self.api.PluginGetVersion(None, None, None, None, byref(abilities))
        if not abilities.value & _HAS_DEBUGGER:
            raise LaunchError("This mupen64plus lacks its debugger.\nBuild it with DEBUGGER=1.")
        self.api.DebugMemGetPointer.restype = c_void_p
        # Plugins keep caches and dumps in these.
        os.environ.update(XDG_DATA_HOME=str(folder), XDG_CACHE_HOME=str(folder))
        callbacks = None, self._on_message, None, self._on_change
        self._check(self.api.CoreStartup(_API_VERSION, os.fsencode(folder), None, *callbacks))

    def configure(self, section: str, settings: Mapping[str, int | float | bool | str]) -> None:
        handle = c_void_p()
        self._check(self.api.ConfigOpenSection(section.encode(), byref(handle)))
        for name, value in settings.items():
            number = ctypes.c_float if isinstance(value, float) else c_int
            raw = os.fsencode(value) if isinstance(value, str) else byref(number(value))  # type: ignore[arg-type]
            self.api.ConfigSetParameter(handle, name.encode(), _SETTING_TYPES[type(value)], raw)

    def start_plugin(self, slot: Slot, name: str) -> ctypes.CDLL:
        multiarch = sysconfig.get_config_var("MULTIARCH")
        folders = ["/usr/local/lib", f"/usr/lib/{multiarch}", "/usr/lib"]
        files = (Path(folder, "mupen64plus", f"mupen64plus-{name}.so") for folder in folders)
        if not (file := next(filter(Path.exists, files), None)):
            raise missing(f"mupen64plus's plugin {name}", f"mupen64plus-{name}")
        plugin = self._plugins[slot] = ctypes.CDLL(str(file))
        self._check(plugin.PluginStartup(c_void_p(self.api._handle), None, self._on_message))
        return plugin

    def attach_plugins(self) -> None:
        """Attaches the plugins once the ROM is open. An empty slot gets the core's dummy."""
        for slot in (Slot.VIDEO, Slot.AUDIO, Slot.INPUT, Slot.RSP):
            handle = self._plugins[slot]._handle if slot in self._plugins else None
            self._check(self.api.CoreAttachPlugin(slot, c_void_p(handle)))

    def do(self, command: Command, number: int = 0, pointer: Any = None) -> None:
        self._check(self.api.CoreDoCommand(command, number, pointer))

    def _note(self, _context: int, level: int, text: bytes) -> None:
        if level <= _WARNING:
            print(line := text.decode(errors="replace"))
            self.last_error = line if level == _ERROR else self.last_error

    def _check(self, code: int) -> None:
        if code:
            raise LaunchError(f"mupen64plus failed with code {code}. {self.last_error}".strip())
