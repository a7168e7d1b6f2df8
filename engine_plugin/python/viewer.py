"""Shows what an environment renders in a window, in real time, or records it as a video."""

from __future__ import annotations

import io
import os
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

from gdrl.bridge import avi
from gdrl.bridge.errors import ConfigError, LaunchError

#: Small pictures are enlarged by a whole number, up to this height.
SHOWN_HEIGHT = 600


class Viewer:
    """Shows or records frames. `show` is called `rate` times in a second of game time."""

    def __init__(self, env: Any, title: str, rate: float, realtime: bool, keys: set[str]) -> None:
        self._env, self._title, self._rate, self._keys = env, title, rate, keys
        self._realtime, self._due = realtime, 0.0
        self._movie = os.environ.get("GDRL_MOVIE")
        self._jpegs: list[bytes] = []
        self._window: _Window | None = None
        self._size: tuple[int, int] | None = None
        mode = getattr(env, "render_mode", "rgb_array" if hasattr(env, "render") else None)
        self.can_render = mode == "rgb_array"
        self._draws = self.can_render and bool(realtime or self._movie)
        if (self._movie and not self._draws) or (realtime and mode is None):
            raise ConfigError(
                "This game draws nothing to watch or to film.\n"
                'Give it a render() that returns a picture, or render_mode="rgb_array".'
            )

    def render(self) -> np.ndarray:
        from PIL import Image

        if (frame := self._env.render()) is None:
            raise ConfigError("The game's render() gave no picture.\nCall reset() first.")
        return np.asarray(Image.fromarray(np.asarray(frame, np.uint8)).convert("RGB"))

    def show(self) -> None:
        if self._realtime:
            time.sleep(max(0, self._due - time.perf_counter()))
            self._due = max(self._due, time.perf_counter() - 0.1) + 1 / self._rate
        if not self._draws or (frame := self._env.render()) is None:
            return
        from PIL import Image

        picture = Image.fromarray(np.asarray(frame, np.uint8)).convert("RGB")
        scale = max(1, SHOWN_HEIGHT // picture.height)
        self._size = self._size or (picture.width * scale, picture.height * scale)
        picture = picture.resize(self._size, Image.Resampling.NEAREST)
        if self._movie:
            picture.save(jpeg := io.BytesIO(), "JPEG", quality=95, subsampling=0)
            self._jpegs.append(jpeg.getvalue())
        else:
            self._window = self._window or _Window(self._title, self._keys)
            self._window.show(picture)

    def process_events(self) -> None:
        if self._window:
            self._window.process_events()

    def close(self) -> None:
        if self._movie and self._size:
            Path(self._movie).write_bytes(avi.pack(self._jpegs, self._size, self._rate))


class _Window:
    """Shows frames in a Tk window, and tracks the keys held. Closing it ends the game."""

    def __init__(self, title: str, keys: set[str]) -> None:
        try:
            import tkinter
        except ImportError:
            raise LaunchError(
                "Watching this game needs Python's tkinter.\nRun: sudo apt-get install python3-tk"
            ) from None
        self._root, self._closed = tkinter.Tk(), False
        self._root.title(title)
        self._root.protocol("WM_DELETE_WINDOW", lambda: setattr(self, "_closed", True))
        self._root.bind("<KeyPress>", lambda event: keys.add(event.keysym.lower()))
        self._root.bind("<KeyRelease>", lambda event: keys.discard(event.keysym.lower()))
        self._root.bind("<FocusOut>", lambda _: keys.clear())
        self._image = tkinter.PhotoImage()
        tkinter.Label(self._root, image=self._image, borderwidth=0).pack()

    def show(self, picture: Any) -> None:
        self._image.configure(data=b"P6 %d %d 255 " % picture.size + picture.tobytes())
        self.process_events()

    def process_events(self) -> None:
        self._root.update()
        if self._closed:
            sys.exit(0)
