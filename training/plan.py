"""What `gdrl train` was asked to do: with which config, and in which folder."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from gdrl.bridge.errors import ConfigError
from gdrl.bridge.options import check_params
from gdrl.envs import catalog
from gdrl.settings.mistakes import Source
from gdrl.training import config_sources
from gdrl.training.config import Config
from gdrl.training.rllib.settings import require_ray
from gdrl.training.run_folder import HOME, RunFolder

log = logging.getLogger("gdrl")


@dataclass(frozen=True)
class Plan:
    config: Config
    sources: Sequence[Source]
    run: RunFolder
    resume: bool
    watch: bool


def make(
    config_file: Path | None,
    flags: Sequence[Source],
    run_dir: Path | None,
    resume: bool = False,
    watch: bool = False,
) -> Plan:
    sources = [*([config_sources.from_file(config_file)] if config_file else []), *flags]
    env = config_sources.env_of(sources)
    run = RunFolder(run_dir) if run_dir else None
    if resume:
        run = run or RunFolder.latest(None if env.waits_for_play else env.name)
    if resume and run and run.config.is_file():
        sources.insert(0, config_sources.from_file(run.config))
    else:
        if resume:
            _start_instead(run.path if run else HOME.absolute(), env.waits_for_play)
        resume = False
        if env.example and not config_file:
            sources.insert(0, config_sources.from_file(catalog.example(env.example).config))
    config = config_sources.combine(sources)
    _check_course(config)
    if config.trainer == "rllib":
        require_ray()
    if config.ray_address and config.env.waits_for_play:
        raise ConfigError("A cluster cannot use the editor.\nName a game with --env-path.")
    return Plan(config, sources, run or RunFolder.new(config.env.name), resume, watch)


def _check_course(config: Config) -> None:
    changing = {name for lesson in config.curriculum or () for name in lesson.params}
    for name in (changing | ({"level"} if config.levels else set())) & config.env.params.keys():
        raise ConfigError(
            f"env.params fixes {name}, which levels or the curriculum would change.\nKeep one."
        )
    for lesson in range(len(config.curriculum or ())):
        check_params(config.params(lesson))
    if config.demos and (not config.method.on_policy or config.algorithm == "recurrent_ppo"):
        raise ConfigError(f"{config.algorithm} cannot start from demos.\nUse algorithm: ppo.")


def _start_instead(folder: Path, no_game_named: bool) -> None:
    """A job that a scheduler may kill and requeue can then carry --resume from the start."""
    if no_game_named:
        raise ConfigError(
            f"{folder} holds no run to resume.\n"
            "Name its folder with --run-dir, or leave out --resume to start one."
        )
    log.warning("%s holds no run to resume, so a new one starts.", folder)
