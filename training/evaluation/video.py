"""Films a game with its engine's own movie writer, and converts the result."""

from __future__ import annotations

import contextlib
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from gdrl.bridge.errors import ConfigError, GdrlError
from gdrl.bridge.process.launcher import Game, runs_in_godot
from gdrl.bridge.process.screen import any_screen
from gdrl.training.run.files import atomic_write

_GIF = "fps=20,scale='min(640,iw)':-1:flags=lanczos,split[a][b];[a]palettegen[p];[b][p]paletteuse"
_FORMATS = {
    # Players want even sides and the usual pixel format.
    ".mp4": ["-vf", "pad=ceil(iw/2)*2:ceil(ih/2)*2,format=yuv420p", "-movflags", "+faststart"],
    ".gif": ["-vf", f"{_GIF}=dither=none"],
}


def check_name(output: Path) -> None:
    if output.suffix.lower() not in _FORMATS:
        raise ConfigError(f"The video {output} should end in {' or '.join(_FORMATS)}.")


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
        _convert(raw, done)
        with done.open("rb") as converted, atomic_write(output) as file:
            shutil.copyfileobj(converted, file)


def _convert(raw: Path, done: Path) -> None:
    import imageio_ffmpeg

    # The first frames are from before the first episode.
    command = [imageio_ffmpeg.get_ffmpeg_exe(), "-nostdin", "-v", "error", "-i", raw, "-ss", "0.04"]
    command += ["-an", *_FORMATS[done.suffix], done]
    result = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if result.returncode != 0:
        raise GdrlError(f"ffmpeg could not write the video:\n{result.stderr[-1000:]}")
