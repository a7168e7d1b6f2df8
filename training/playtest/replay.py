"""`gdrl replay` of a finding's file."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Sequence
from pathlib import Path

from gdrl.bridge.errors import ConfigError
from gdrl.bridge.process.launcher import Game
from gdrl.bridge.process.screen import require_screen
from gdrl.bridge.shell import command
from gdrl.training.config.schema import Config
from gdrl.training.diagnostics.findings import Finding as Verdict
from gdrl.training.evaluation import video
from gdrl.training.playtest import checks, finding_file, routes
from gdrl.training.playtest.finding_file import Stored
from gdrl.training.playtest.findings import Finding
from gdrl.training.playtest.rollouts import Rollout
from gdrl.training.playtest.target import Target
from gdrl.training.playtest.workers import Workers

#: Seconds that are shown after a finding's inputs.
SHOWN_AFTER = 3.0


def replay(
    file: Path, config: Config, rules: Sequence[str], watch: bool, film: Path | None
) -> Verdict:
    stored = finding_file.read(file)
    finding, target = stored.finding, Target.of(config, instances=1)
    target = target.starting_in(target.launch.scene or stored.launch.scene)
    if problem := missing_for(stored, target, rules):
        raise ConfigError(f"{file} {problem}")
    if watch:
        require_screen()
        _show(finding, dataclasses.replace(target.game, visible=True), target, watch=True)
    if film:
        video.check_name(film)
        with video.filming(target.staged, film) as game:
            _show(finding, game, target, grace=60)
    with contextlib.closing(Workers(target.game, target.options)) as workers:
        if workers.tick_rate != finding.setup.tick_rate:
            raise ConfigError(
                f"{file} is from a game with {finding.setup.tick_rate} ticks a second, and this "
                f"one has {workers.tick_rate}.\nIts inputs would not fit, so playtest it anew."
            )
        if found := checks.confirmed(finding, workers):
            return Verdict("fault", file.name, found.message, "\n".join(map(str, found.backtrace)))
        doubt = checks.doubt_about(finding, workers)
    return Verdict("warning" if doubt else "ok", file.name, "It no longer happens.", doubt)


def missing_for(stored: Stored, target: Target, rules: Sequence[str]) -> str:
    """What a finding needs, and only the user may give. It is the end of a sentence."""
    rule, needed, given = stored.finding.subject, stored.launch, target.launch
    if stored.finding.kind == "rule" and rule not in rules and not finding_file.only_reads(rule):
        return f"has a rule that may run code.\nIf you trust it, add: {command('--never', rule)}"
    if needed.args and not given.args:
        flags = command(*(f"--game-arg={own}" for own in needed.args))
        return f"was found with arguments for the game.\nIf you trust them, add: {flags}"
    if needed.has_user_data and not given.has_user_data:
        return "was found with saved games.\nGive the same folder with --user-data."
    return ""


def _show(finding: Finding, game: Game, target: Target, **options: object) -> None:
    setup = finding.setup
    moves = finding.moves + (finding.loop or routes.wait(setup.ticks(SHOWN_AFTER)))
    if game.movie and finding.is_fatal:
        # Only a game that quits completes its film.
        moves = routes.until(moves, finding.ticks - setup.step)
    shown = dataclasses.replace(target.options, **options)  # type: ignore[arg-type]
    with contextlib.closing(Workers(game, shown, is_patient=True)) as workers:
        workers.play([Rollout(setup, finding.seed, moves, routes.wait(1))])
