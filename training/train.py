"""`gdrl train`, from top to bottom."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import psutil

from gdrl.bridge.errors import ConfigError, GameError, GdrlError
from gdrl.bridge.fleet import usable_cores
from gdrl.bridge.pool import Pool
from gdrl.envs import catalog
from gdrl.training import config_sources, exporting, fit
from gdrl.training.config import Config
from gdrl.training.config_errors import Source
from gdrl.training.interrupts import Interrupts
from gdrl.training.report import Display, Outcome
from gdrl.training.rllib.settings import require_ray
from gdrl.training.run_folder import RunFolder

MOST_DEFAULT_INSTANCES = 8


def train(
    config_file: Path | None,
    flags: Sequence[Source],
    run_dir: Path | None,
    display: Display,
    *,
    resume: bool = False,
    watch: bool = False,
) -> Outcome:
    config, run = _plan(config_file, flags, run_dir, resume)
    interrupts, outcome = Interrupts(), None
    ending: GdrlError
    with interrupts.installed(), run.claimed(resume):
        if not config.env.waits_for_play:
            return _train_once(config, run, display, watch, interrupts)
        # In the editor, only the last step or Ctrl+C ends a run. Anything else ends one Play.
        while True:
            try:
                interrupts.release()
                outcome = _train_once(config, run, display, watch, interrupts)
                if not isinstance(outcome.cause, GameError):
                    return outcome
                config, ending = outcome.config, outcome.cause
            except (GameError, fit.SpacesChangedError) as error:
                ending = error
            except KeyboardInterrupt as interrupt:
                if outcome is None:
                    raise
                return dataclasses.replace(outcome, cause=interrupt)
            display.paused(ending, run)


def _train_once(
    config: Config, run: RunFolder, display: Display, watch: bool, interrupts: Interrupts
) -> Outcome:
    options = config.env.pool_options(
        # For a cluster, the game runs here only to show its spaces.
        instances=1
        if config.ray_address
        else config.env.instances or _default_instances(config, watch),
        seed=_game_seed(config, run),
        watch=watch,
        log_dir=run.logs,
    )
    with Pool(config.env.target(), options) as pool:
        fit.check(config, pool)
        from gdrl.training.stretch import Stretch  # A game's faults show before torch loads.

        outcome = Stretch(pool, config, run, display).run(interrupts)
    if outcome.checkpoint:
        return dataclasses.replace(outcome, policies=exporting.export(run.path))
    return outcome


def _plan(
    config_file: Path | None, flags: Sequence[Source], run_dir: Path | None, resume: bool
) -> tuple[Config, RunFolder]:
    sources = [*([config_sources.from_file(config_file)] if config_file else []), *flags]
    env = config_sources.env_of(sources)
    run = RunFolder(run_dir.expanduser()) if run_dir else None
    if resume:
        run = run or RunFolder.latest(None if env.waits_for_play else env.name)
        if not run.config.is_file():
            raise ConfigError(
                f"{run.path} holds no run to resume.\nLeave out --resume to start one."
            )
        sources.insert(0, config_sources.from_file(run.config))
    elif env.example and not config_file:
        sources.insert(0, config_sources.from_file(catalog.example(env.example).config))
    config = config_sources.combine(sources)
    if run and resume and (done := run.steps_done()) >= config.timesteps:
        raise ConfigError(
            f"{run.path} has done {done:,} steps, and timesteps is {config.timesteps:,}.\n"
            f"To train on, add --timesteps {2 * config.timesteps}"
        )
    if config.trainer == "rllib":
        require_ray()
    if config.ray_address and config.env.waits_for_play:
        raise ConfigError("A cluster cannot use the editor.\nName a game with --env-path.")
    return config, run or RunFolder.new(config.env.name)


def _default_instances(config: Config, watch: bool) -> int:
    """Games run while the learner waits, so each core can have one."""
    # Off-policy learners spend their time on updates, which more games do not shorten.
    if config.env.waits_for_play or watch or not config.method.on_policy:
        return 1
    physical = psutil.cpu_count(logical=False) or 1
    return min(max(physical, 2), usable_cores(), MOST_DEFAULT_INSTANCES)


def _game_seed(config: Config, run: RunFolder) -> int:
    """A resumed run does not play its first episodes over again."""
    if done := run.steps_done():
        return int(np.random.SeedSequence([config.seed, 0, done]).generate_state(1)[0])
    return config.seed
