"""Films a game with its engine's own movie writer, and converts the result."""

from __future__ import annotations

import contextlib
import importlib.util
import io
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from gdrl.bridge import avi
from gdrl.bridge.errors import ConfigError, GdrlError
from gdrl.bridge.extras import install_command
from gdrl.bridge.process.launcher import Game, runs_in_godot
from gdrl.bridge.process.screen import any_screen
from gdrl.training.run.files import atomic_write

GIF_RATE, GIF_WIDTH = 20, 640
#: The first frames are from before the first episode.
SKIPPED_SECONDS = 0.04


def check_name(output: Path) -> None:
    if output.suffix.lower() not in (".mp4", ".gif"):
        raise ConfigError(f"The video {output} should end in .mp4 or .gif.")
    if output.suffix.lower() == ".mp4" and not importlib.util.find_spec("imageio_ffmpeg"):
        raise ConfigError(
            f"An .mp4 needs ffmpeg.\nAsk for a .gif, or run: {install_command('video')}"
        )


@contextlib.contextmanager
def filming(target: Path | None, output: Path) -> Iterator[Game]:
    """Gives the game to launch. It must have quit by the end, which completes its file."""
    if target is None:
        raise ConfigError("A video needs a game that gdrl launches.\nName it with --env-path.")
    with tempfile.TemporaryDirectory() as scratch:
        raw, done = Path(scratch, "raw.avi"), Path(scratch, f"done{output.suffix.lower()}")
        with contextlib.ExitStack() as screen:
            variables = screen.enter_context(any_screen()) if runs_in_godot(target) else {}
            yield Game.at(target, visible=True, movie=raw, variables=variables)
        (_write_gif if done.suffix == ".gif" else _write_mp4)(raw, done)
        with done.open("rb") as converted, atomic_write(output) as file:
            shutil.copyfileobj(converted, file)


def _write_gif(raw: Path, done: Path) -> None:
    from PIL import Image

    jpegs, rate = avi.unpack(raw.read_bytes())
    shown = min(rate, GIF_RATE)
    if not jpegs:
        raise GdrlError("The game has filmed nothing.")
    first = min(SKIPPED_SECONDS * rate, len(jpegs) - 1)
    frames = []
    for at in np.arange(first, len(jpegs), rate / shown):
        frame = Image.open(io.BytesIO(jpegs[int(at)]))
        frame.thumbnail((GIF_WIDTH, 4 * GIF_WIDTH))
        frames.append(frame.quantize(method=Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE))
    frames[0].save(done, save_all=True, append_images=frames[1:], duration=1000 / shown, loop=0)


def _write_mp4(raw: Path, done: Path) -> None:
    import imageio_ffmpeg

    command = [imageio_ffmpeg.get_ffmpeg_exe(), "-nostdin", "-v", "error", "-i", raw, "-an"]
    # Players want even sides and the usual pixel format.
    picture = "pad=ceil(iw/2)*2:ceil(ih/2)*2,scale=out_range=tv,format=yuv420p"
    command += ["-ss", str(SKIPPED_SECONDS), "-vf", picture, "-movflags", "+faststart", done]
    result = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if result.returncode != 0:
        raise GdrlError(f"ffmpeg could not write the video:\n{result.stderr[-1000:]}")
