"""Drives MAME over gdrl's protocol, through the Lua plugin in engine_plugin/mame."""

from __future__ import annotations

import contextlib
import dataclasses
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from gdrl.bridge.batch import Batch
from gdrl.bridge.errors import LaunchError
from gdrl.bridge.options import PoolOptions
from gdrl.bridge.pool import Pool
from gdrl.bridge.process.launcher import Game
from gdrl.engine_plugin.emulators import roms
from gdrl.engine_plugin.emulators.machine import Machine, Pad, ProfileFile

PLUGINS = Path(__file__).parents[1] / "mame"
#: The trainer's own timeout is the one that counts.
_TIMEOUT = 3600
_QUIET = "-noreadconfig -video none -sound none -nothrottle -skip_gameinfo -nonvram_save"


def find_program() -> Path:
    folders = os.pathsep.join([os.environ.get("PATH", ""), "/usr/games"])
    if not (found := shutil.which(os.environ.get("MAME") or "mame", path=folders)):
        raise LaunchError(
            "The emulator mame is not installed.\n"
            "Run: sudo apt-get install mame\nOr set MAME to its program."
        )
    return Path(found).resolve()


def command(system: str | None, rom: Path | None, scratch: Path) -> Game:
    """Returns how to start MAME. A ROM with no system is an arcade set, named as its system."""
    program = find_program()
    words = [system or (rom.stem if rom else "")]
    if rom:
        words += ["-rompath", str(rom.parent), *(["-cart", str(rom)] if system else [])]
    for kept in ("cfg", "nvram", "state", "diff"):
        words += [f"-{kept}_directory", str(scratch)]
    words += ["-homepath", str(scratch), *_QUIET.split()]
    words += ["-plugin", "gdrl", "-pluginspath", f"{_own_plugins(program)};{PLUGINS}"]
    return Game((str(program), *words), variables={"SDL_VIDEODRIVER": "dummy"}, is_godot=False)


def _own_plugins(program: Path) -> str:
    """Returns the folder with MAME's boot.lua, which starts every plugin."""
    if (beside := program.with_name("plugins")).is_dir():
        return str(beside)
    shown = subprocess.run([program, "-showconfig"], capture_output=True, text=True, timeout=60)
    return "".join(re.findall(r'^pluginspath +"?(.*?)"?$', shown.stdout, re.M))


class Mame(Machine):
    """Runs MAME as a child process, and steps it through a pool of one instance."""

    frames_after_load = 2

    def __init__(self, file: ProfileFile, addresses: Sequence[int]) -> None:
        profile, self._count = file.profile, len(addresses)
        rom = roms.find(file) if profile.rom or not profile.system else None
        params: dict[str, Any] = {"addresses": list(addresses)}
        if profile.start.state:
            params["state"] = str(file.file(profile.start.state, "start", "state"))
        with contextlib.ExitStack() as resources:
            scratch = resources.enter_context(tempfile.TemporaryDirectory(prefix="gdrl-mame-"))
            options = PoolOptions(params=params, timeout=_TIMEOUT, max_restarts=0, spin=False)
            game = command(profile.system, rom, Path(scratch))
            self._pool = resources.enter_context(Pool(game, options))
            self._store_step(self._pool.reset())
            about = self._info
            file.check_addresses(addresses, [range(about["address_mask"] + 1)])
            self._template = self._pool.get_state()
            self._resources = resources.pop_all()
        self.frame_rate, self.axes = self._pool.spec.tick_rate, about["axes"]
        self.buttons = [name for name in about["inputs"] if name not in self.axes]
        self._columns = {name: at for at, name in enumerate(about["inputs"])}
        self._shape = self._pool.spec.policies[0].actions[0].shape

    def run(self, frames: Sequence[Pad]) -> None:
        most = self._shape[0]
        for first in range(0, len(frames), most):
            inputs, part = np.zeros(self._shape, np.float32), frames[first : first + most]
            for row, pad in enumerate(part):
                for name, value in pad.items():
                    inputs[row, self._columns[name]] = value
            self._pool.send([{"inputs": inputs[None], "more_frames": [len(part) - 1]}])
            self._store_step(self._pool.receive())

    def peek(self) -> bytes:
        return self._obs["memory"].tobytes()[: self._count]

    def screen(self) -> Image.Image:
        pixels, info = self._obs["screen"][0], self._info
        size = info.get("width", pixels.shape[1]), info.get("height", pixels.shape[0])
        return Image.frombuffer("RGB", size, info.get("pixels", pixels), "raw", "BGRX")

    def save(self) -> bytes:
        return self._pool.get_state().saved[0]

    def load(self, state: bytes) -> None:
        self._pool.set_state(dataclasses.replace(self._template, saved=[state]))

    def close(self) -> None:
        self._resources.close()

    def _store_step(self, batches: list[Batch]) -> None:
        decisions = batches[0].decisions
        self._obs, self._info = decisions.obs, decisions.infos[0] if decisions.infos else {}
