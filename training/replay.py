"""`gdrl replay`: plays a recording's actions in a fresh process, and compares every step."""

from __future__ import annotations

import contextlib
import tempfile
from collections.abc import Sequence
from pathlib import Path

from gdrl.bridge.batch import Arrays, Batch
from gdrl.bridge.compare import difference
from gdrl.bridge.errors import ConfigError
from gdrl.bridge.pool import Pool
from gdrl.bridge.process.launcher import Game, is_movie
from gdrl.settings.mistakes import Source
from gdrl.training import config_sources, record, takes, video
from gdrl.training.findings import Finding
from gdrl.training.recordings import Recording, files_at
from gdrl.training.takes import Take


class _DivergenceError(Exception):
    pass


def replay(path: Path, flags: Sequence[Source], watch: bool, film: Path | None) -> Finding:
    recording = _imported(path, flags) if is_movie(path) else Recording.load(path)
    config = config_sources.combine([Source(recording.settings, lambda _: str(path)), *flags])
    with contextlib.ExitStack() as stack:
        game: Game | Path | None = config.env.target()
        if film:
            video.check_name(film)
            game = stack.enter_context(video.filming(config.env.target(), film))
        pool = stack.enter_context(Pool(game, takes.pool_options(config, watch=watch, grace=60)))
        if pool.spec.policies != recording.policies:
            raise ConfigError(
                f"The game's spaces are not those of {path}.\nGive the game that it is from."
            )
        try:
            _follow(pool, recording.take)
        except _DivergenceError as divergence:
            remedy = "Has the game changed since? If not, gdrl check finds the cause."
            return Finding("fault", path.name, str(divergence), remedy)
    return Finding("ok", path.name, f"{len(recording.take.actions):,} steps replay bit for bit")


def _imported(movie: Path, flags: Sequence[Source]) -> Recording:
    config = config_sources.combine([*record.movie_settings(movie), *flags])
    how = {"sample": False, "watch": False}
    with tempfile.TemporaryDirectory() as scratch:
        folder, most = Path(scratch), record.LONGEST_MOVIE
        kept = record.record(config, record.GAME_PLAYS, [], folder, max_steps=most, **how)
        with contextlib.closing(kept):
            next(kept)
        return Recording.load(files_at(folder)[0])


def _follow(pool: Pool, recorded: Take) -> None:
    again = Take(recorded.seed, recorded.options)

    def compare(batches: list[Batch]) -> Sequence[Arrays]:
        step = len(again.steps) - 1
        if found := difference(batches, recorded.steps[step], lambda at: pool.member(at).name):
            raise _DivergenceError(f"At step {step}, {found}.")
        return recorded.actions[step] if step < len(recorded.actions) else ()

    takes.play(pool, again, compare, len(recorded.actions))
    compare(again.steps[-1])
