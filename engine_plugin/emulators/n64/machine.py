"""Runs the Nintendo 64 in lock-step with the trainer."""

from __future__ import annotations

import contextlib
import ctypes
import gzip
import os
import queue
import sys
import tempfile
import threading
import time
import zlib
from collections import deque
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from gdrl.bridge.errors import GameError, GameExitedError, LaunchError
from gdrl.bridge.process import screen
from gdrl.bridge.wire.protocol import NeedsDisplayError
from gdrl.engine_plugin.emulators import roms
from gdrl.engine_plugin.emulators.machine import Machine, Pad, ProfileFile
from gdrl.engine_plugin.emulators.n64 import pad, pictures
from gdrl.engine_plugin.emulators.n64.core import Command, Core, Parameter, Slot

MEMORY_BYTES = 8 << 20
SAVE_SECONDS = 30
_MAX_CAPTIONED_FRAMES = 1800
_MIRRORS = (0, 0x80000000, 0xA0000000)
_RDRAM, _VIDEO_REGISTERS = 1, 4
_RUNNING, _OWN_FORMAT, _CACHED_INTERPRETER = 2, 1, 1
_PAL_REGIONS = b"DFIPSUXY"
_Event, _Break = ctypes.CFUNCTYPE(None), ctypes.CFUNCTYPE(None, ctypes.c_uint)


class Nintendo64(Machine):
    """Runs the core in a thread, which waits inside each video interrupt for the next input."""

    buttons, axes = tuple(pad.BUTTONS), pad.AXES

    def __init__(self, file: ProfileFile, addresses: Sequence[int]) -> None:
        rom, video = roms.find(file).read_bytes(), file.profile.render_3d
        file.check_addresses(addresses, [range(at, at + MEMORY_BYTES) for at in _MIRRORS])
        if video and not screen.has_screen():
            raise NeedsDisplayError("render_3d needs a display.")
        # Memory is kept in words of this machine's byte order.
        swap = 3 if sys.byteorder == "little" else 0
        self._offsets = np.array(addresses, np.int64) % MEMORY_BYTES ^ swap
        self._scratch = tempfile.TemporaryDirectory(prefix="gdrl-n64-")
        self._state_file = Path(self._scratch.name, "state")
        #: A state that the core loads when it next runs.
        self._loading: bytes | None = None
        self._core = core = Core(Path(self._scratch.name))
        self._configure()
        self._plugin_capture = pictures.PluginCapture(core) if video else None
        try:
            core.do(Command.ROM_OPEN, len(rom), rom)
        except LaunchError:
            raise file.mistake("this is not a Nintendo 64 ROM.", "rom") from None
        # The region lies in its word where 0x12 does in the first, whatever the byte order.
        self.frame_rate = 50 if rom[0x3C + rom[:4].index(0x12)] in _PAL_REGIONS else 60
        core.attach_plugins()
        self._start()
        if name := file.profile.start.state:
            try:
                self._load(file.file(name, "start", "state").read_bytes())
                self.run([{}])
            except GameError:
                raise file.mistake(
                    f"{name} is not a state of this game.", "start", "state"
                ) from None
        if self._plugin_capture:
            self._skip_caption(self._plugin_capture)

    def run(self, frames: Sequence[Pad]) -> None:
        self._pad.hold(frames[0])
        self._waiting.extend(frames[1:])
        self._resume.put(None)
        self._await_core()
        if self._core.reported.get(Parameter.LOAD_COMPLETE) == 0:
            raise GameError(f"mupen64plus could not load a state. {self._core.last_error}")

    def peek(self) -> bytes:
        return bytes(self._words.view(np.uint8)[self._offsets])

    def screen(self) -> Image.Image:
        if self._plugin_capture:
            return self._plugin_capture.picture()
        return pictures.framebuffer(self._words, self._registers)

    def save(self) -> bytes:
        """Saves a state. The core must run a frame to do so, which is then undone."""
        if self._loading is None:
            picture = bytes(self._plugin_capture.pixels) if self._plugin_capture else b""
            self._state_file.unlink(missing_ok=True)
            self._core.do(Command.STATE_SAVE, _OWN_FORMAT, os.fsencode(self._state_file))
            self.run([{}])
            self.load(picture + self._written_state())
        assert self._loading
        return self._loading

    def load(self, state: bytes) -> None:
        """Restores a state with its picture, since a game may not draw in every frame."""
        size = len(self._plugin_capture.pixels) if self._plugin_capture else 0
        if self._plugin_capture:
            self._plugin_capture.restore(state[:size])
        self._load(state[size:])
        self._loading = state

    def close(self) -> None:
        if self._thread.is_alive():
            self._core.do(Command.STOP)
            self._waiting.extend([{}] * 1000)
            self._resume.put(None)
            self._thread.join(5)
        self._scratch.cleanup()

    def _skip_caption(self, capture: pictures.PluginCapture) -> None:
        start = self.save()
        for _ in range(_MAX_CAPTIONED_FRAMES):
            if capture.count < capture.CAPTIONED:
                self.run([{}])
        self.load(start)

    def _load(self, state: bytes) -> None:
        self._state_file.write_bytes(state)
        self._core.reported.pop(Parameter.LOAD_COMPLETE, None)
        self._core.do(Command.STATE_LOAD, 0, os.fsencode(self._state_file))

    def _configure(self) -> None:
        core, folder = self._core, self._scratch.name
        settings: dict[str, int | float | bool | str] = {
            # Without these two, the core opens the webcam.
            "Version": 1.01,
            "GbCameraVideoCaptureBackend1": "",
            "EnableDebugger": True,
            "RandomizeInterrupt": False,
            "OnScreenDisplay": False,
            "R4300Emulator": _CACHED_INTERPRETER,
            "SaveSRAMPath": folder,
        }
        core.configure("Core", settings)
        self._pad = pad.VirtualPad()
        for port in range(1, 5):
            core.configure(f"Input-SDL-Control{port}", self._pad.settings(port))
        core.start_plugin(Slot.INPUT, "input-sdl")
        core.start_plugin(Slot.RSP, "rsp-hle")

    def _start(self) -> None:
        api = self._core.api
        self._waiting: deque[Pad] = deque()
        self._resume: queue.SimpleQueue[None] = queue.SimpleQueue()
        self._halts: queue.SimpleQueue[bool] = queue.SimpleQueue()
        self._callbacks = _Event(self._on_start), _Break(self._on_break), _Event(self._on_frame)
        api.DebugSetCallbacks(*self._callbacks)
        self._thread = threading.Thread(target=self._execute, daemon=True)
        self._thread.start()
        self._await_core()
        self._words, self._registers = (
            np.ctypeslib.as_array((ctypes.c_uint32 * size).from_address(api.DebugMemGetPointer(at)))
            for at, size in ((_RDRAM, MEMORY_BYTES // 4), (_VIDEO_REGISTERS, 14))
        )

    def _execute(self) -> None:
        with contextlib.suppress(LaunchError):
            self._core.do(Command.EXECUTE)
        self._halts.put(False)

    def _on_start(self) -> None:
        off = ctypes.c_int(0)
        self._core.do(Command.CORE_STATE_SET, Parameter.SPEED_LIMITER, ctypes.byref(off))
        if self._plugin_capture:
            self._plugin_capture.listen()

    def _on_break(self, _address: int) -> None:
        """Resumes the debugger, which halts before the first instruction."""
        self._core.api.DebugSetRunState(_RUNNING)
        self._core.api.DebugStep()

    def _on_frame(self) -> None:
        if self._plugin_capture:
            self._plugin_capture.end_frame()
        if self._waiting:
            self._pad.hold(self._waiting.popleft())
        else:
            self._halts.put(True)
            self._resume.get()

    def _await_core(self) -> None:
        self._loading = None
        if not self._halts.get():
            raise GameExitedError(f"mupen64plus has stopped. {self._core.last_error}")

    def _written_state(self) -> bytes:
        """Waits for the state's file, since the core reports a save before that is complete."""
        deadline = time.monotonic() + SAVE_SECONDS
        while time.monotonic() < deadline:
            with contextlib.suppress(OSError, EOFError, zlib.error):
                if gzip.decompress(state := self._state_file.read_bytes()):
                    return state
            time.sleep(0.02)
        raise GameError(f"mupen64plus could not save a state. {self._core.last_error}")
