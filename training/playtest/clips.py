"""Films the last seconds before a finding, where a screen can be had."""

from __future__ import annotations

import contextlib
import dataclasses
import io
import shutil
import tempfile
from collections.abc import Generator, Sequence
from pathlib import Path

from gdrl.bridge.errors import GdrlError
from gdrl.bridge.options import PoolOptions
from gdrl.bridge.process import screen
from gdrl.bridge.process.launcher import Game, RenderMode
from gdrl.training.playtest import routes
from gdrl.training.playtest.findings import Finding
from gdrl.training.playtest.rollouts import Rollout
from gdrl.training.playtest.workers import Workers

MOST_CLIPS = 12
SECONDS_BEFORE = 2.5
_SECONDS_AFTER = {"crash": 0.0, "hang": 0.0, "out_of_bounds": 1.0, "stuck": 1.0}
#: The last picture stays for this long, in milliseconds.
STILL = 1200


def film(
    findings: Sequence[Finding], game: Game, options: PoolOptions
) -> Generator[bytes, None, None]:
    """Yields an animated WebP for each of the first few. It is empty if filming fails."""
    if not findings or not (screen.has_screen() or shutil.which("Xvfb")):
        return
    game = dataclasses.replace(game, render_mode=RenderMode.ON_DEMAND)
    with contextlib.ExitStack() as stack, contextlib.suppress(GdrlError):
        workers = Workers(game, dataclasses.replace(options, instances=1), is_patient=True)
        stack.callback(workers.close)
        for finding in findings[:MOST_CLIPS]:
            with tempfile.TemporaryDirectory(prefix="gdrl-") as folder:
                yield _clip(finding, workers, Path(folder))


def _clip(finding: Finding, workers: Workers, folder: Path) -> bytes:
    from PIL import Image

    setup = finding.setup
    # The step that loses the process could not be drawn anyway.
    end = finding.ticks - setup.step * finding.is_fatal
    moves = routes.until(finding.moves, end)
    moves += routes.wait(setup.ticks(_SECONDS_AFTER.get(finding.kind, 0.3)))
    clip = {"folder": folder.as_posix(), "from": end - setup.ticks(SECONDS_BEFORE)}
    (journal,) = workers.play([Rollout(setup, finding.seed, [], moves, options={"clip": clip})])
    frames = [Image.open(io.BytesIO(file.read_bytes())) for file in sorted(folder.iterdir())]
    # With a window, a game may play otherwise.
    nearest = min(
        (setup.places_between(own.position, finding.position) for own in journal.samples), default=0
    )
    if not frames or (finding.position and nearest > 2):
        return b""
    durations = [round(1000 * setup.step / setup.tick_rate)] * (len(frames) - 1) + [STILL]
    film = io.BytesIO()
    frames[0].save(
        film, "WEBP", save_all=True, append_images=frames[1:], duration=durations, method=1
    )
    return film.getvalue()
