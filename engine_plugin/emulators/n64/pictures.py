"""Captures the screen, from the console's memory or from a video plugin that draws 3D."""

from __future__ import annotations

import ctypes
import functools
from ctypes import byref, c_int

import numpy as np
from PIL import Image

from gdrl.engine_plugin.emulators.n64.core import Core, Slot

WIDTH, HEIGHT = 320, 240
_STATUS, _ORIGIN, _WIDTH, _LINES, _Y_SCALE = 0, 1, 2, 10, 13
_SHORT_PIXELS = 2
_GL_READ_BUFFER, _GL_BACK, _GL_RGB, _GL_UNSIGNED_BYTE = 0xC02, 0x405, 0x1907, 0x1401
_Drawn = ctypes.CFUNCTYPE(None, c_int)


def framebuffer(words: np.ndarray, registers: np.ndarray) -> Image.Image:
    """Reads the picture in the console's memory. Without a plugin, only the CPU draws there."""
    depth, origin, width, lines, scale = (
        int(registers[at]) for at in (_STATUS, _ORIGIN, _WIDTH, _LINES, _Y_SCALE)
    )
    height = ((lines & 0x3FF) - (lines >> 16 & 0x3FF)) // 2 * (scale & 0xFFF) // 1024
    is_short, first = depth & 3 == _SHORT_PIXELS, (origin & 0xFFFFFF) // 4
    count = (width * height + is_short) // (1 + is_short)
    if depth & 3 < _SHORT_PIXELS or count <= 0 or first + count > len(words):
        return Image.new("RGB", (WIDTH, HEIGHT))
    raw = words[first : first + count].astype(">u4")
    pixels = _colours()[raw.view(">u2")] if is_short else raw
    return Image.frombytes("RGB", (width, height), pixels.tobytes(), "raw", "RGBX")


@functools.cache
def _colours() -> np.ndarray:
    """Returns a lookup table from 16-bit pixels, with five bits a colour, to 32-bit ones."""
    channels = np.arange(1 << 16)[:, None] >> [11, 6, 1, 0] & 31
    return np.ascontiguousarray(channels << 3 | channels >> 2, np.uint8).view(np.uint32).ravel()


class PluginCapture:
    """Keeps the last picture that the video plugin Glide64mk2 has finished."""

    #: The plugin writes its settings over this many pictures at first.
    CAPTIONED = 91

    def __init__(self, core: Core) -> None:
        self.count, self._is_stale = 0, False
        self.pixels = bytearray(3 * WIDTH * HEIGHT)
        size = {"ScreenWidth": WIDTH, "ScreenHeight": HEIGHT}
        self._plugin = core.start_plugin(Slot.VIDEO, "video-glide64mk2")
        core.configure("Video-General", {"Fullscreen": False, "VerticalSync": False, **size})
        # Otherwise a picture is swapped only once the next is begun.
        core.configure("Video-Glide64mk2", {"swapmode": 0})
        self._gl = ctypes.CDLL("libGL.so.1")
        self._on_drawn = _Drawn(self._capture)

    def listen(self) -> None:
        """Installs the callback. Call it once the core runs, since that sets one of its own."""
        self._plugin.SetRenderingCallback(self._on_drawn)

    def restore(self, pixels: bytes) -> None:
        """Restores a state's picture, and ignores the next frame's, which may be older."""
        self.pixels[:], self._is_stale = pixels, True

    def end_frame(self) -> None:
        self._is_stale = False

    def picture(self) -> Image.Image:
        return Image.frombytes("RGB", (WIDTH, HEIGHT), self.pixels, "raw", "RGB", 0, -1)

    def _capture(self, _is_new: int) -> None:
        """Reads the back buffer before the swap. The plugin's ReadScreen2 may lag a picture."""
        gl, before, self.count = self._gl, c_int(), self.count + 1
        if self._is_stale:
            return
        gl.glGetIntegerv(_GL_READ_BUFFER, byref(before))
        gl.glReadBuffer(_GL_BACK)
        into = (ctypes.c_char * len(self.pixels)).from_buffer(self.pixels)
        gl.glReadPixels(0, 0, WIDTH, HEIGHT, _GL_RGB, _GL_UNSIGNED_BYTE, into)
        gl.glReadBuffer(before)
