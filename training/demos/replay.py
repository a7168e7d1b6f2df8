"""`gdrl replay`: plays a recording's actions in a fresh process, and compares every step."""

from __future__ import annotations

import contextlib
import tempfile
from collections.abc import Sequence
from pathlib import Path

from gdrl.bridge.compare import difference
from gdrl.bridge.errors import ConfigError
from gdrl.bridge.input_order import InputOrder, InputsChangedError
from gdrl.bridge.ordered_pool import OrderedPool
from gdrl.bridge.pool import Pool
from gdrl.bridge.process.launcher import Game, is_movie
from gdrl.settings.validation import Source
from gdrl.training.config import sources as config_sources
from gdrl.training.demos import record
from gdrl.training.demos.recordings import Recording, files_at
from gdrl.training.diagnostics.findings import Finding
from gdrl.training.evaluation import known_games, video
from gdrl.training.rollout.collector import Collector
from gdrl.training.rollout.players import Player, ScriptedPlayer


def replay(path: Path, flags: Sequence[Source], watch: bool, film: Path | None) -> Finding:
    recording = _imported(path, flags) if is_movie(path) else Recording.load(path)
    config = config_sources.combine([Source(recording.settings, lambda _: str(path)), *flags])
    known_games.require(config, flags, path)
    with contextlib.ExitStack() as stack:
        game: Game | Path | None = config.env.target()
        if film:
            video.check_name(film)
            game = stack.enter_context(video.filming(config.env.target(), film))
        options = config.single_arena_options(watch=watch, grace=60)
        pool = stack.enter_context(ordered := OrderedPool(game, options))
        if change := _follow(recording, ordered):
            raise ConfigError(
                f"The game's spaces are not those of {path}: {change}.\n"
                "Give the game that it is from."
            )
        if divergence := _divergence(pool, recording):
            remedy = "Has the game changed since? If not, gdrl check finds the cause."
            return Finding("fault", path.name, divergence, remedy)
    return Finding("ok", path.name, f"{len(recording.actions):,} steps replay bit for bit")


def _follow(recording: Recording, pool: OrderedPool) -> str | None:
    """Has the pool take input actions in the recording's order. Says what else has changed."""
    if len(pool.spec.policies) != len(recording.policies):
        return "it has other policies"
    try:
        pool.use_order(list(map(InputOrder, recording.policies, pool.spec.policies)))
    except InputsChangedError as change:
        return str(change)
    for recorded, policy in zip(recording.policies, pool.spec.policies, strict=True):
        if recorded != policy:
            return "; ".join(recorded.differences(policy)) or f"policy {policy.name} has changed"
    return None


def _imported(movie: Path, flags: Sequence[Source]) -> Recording:
    config = config_sources.combine([*record.movie_settings(movie), *flags])
    how = {"sample": False, "watch": False}
    with tempfile.TemporaryDirectory() as scratch:
        folder, most = Path(scratch), record.LONGEST_MOVIE
        kept = record.record(config, record.GAME_PLAYS, [], folder, max_steps=most, **how)
        with contextlib.closing(kept):
            next(kept)
        return Recording.load(files_at(folder)[0])


def _divergence(pool: Pool, recording: Recording) -> str | None:
    """Plays the recorded actions, and describes the first step that turns out otherwise."""
    step = 0

    def player(policy: int) -> Player:
        return ScriptedPlayer(lambda _: recording.actions[step][policy])

    collector = Collector(pool, list(map(player, range(len(recording.policies)))))
    play = collector.play_once(recording.seed, recording.options, len(recording.actions))
    for step, (recorded, batches) in enumerate(zip(recording.steps, play, strict=False)):
        if found := difference(batches, recorded, lambda agent: pool.member(agent).name):
            return f"At step {step}, {found}."
    return None
