"""What `gdrl train` was asked to do: with which config, and in which folder."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from gdrl.bridge.errors import ConfigError
from gdrl.bridge.options import check_params
from gdrl.envs import catalog
from gdrl.settings.validation import Keys, Source, place_of
from gdrl.training.config import network_size
from gdrl.training.config import sources as config_sources
from gdrl.training.config.algorithms import Settings
from gdrl.training.config.defaults import ALGORITHMS
from gdrl.training.config.schema import Config
from gdrl.training.discovery import needs
from gdrl.training.export import policy_file
from gdrl.training.learners.registry import TRAINERS
from gdrl.training.run import damage, stored_config
from gdrl.training.run.folder import HOME, RunFolder

#: For a game with no agent, unless the settings say how long to train.
USUAL_MINUTES = 5
UNLIMITED_STEPS = 10**9

log = logging.getLogger("gdrl")


@dataclass(frozen=True)
class Plan:
    config: Config
    sources: Sequence[Source]
    run: RunFolder
    resume: bool
    watch: bool


def make(
    given: Source | None,
    flags: Sequence[Source],
    run_dir: Path | None,
    resume: bool = False,
    watch: bool = False,
) -> Plan:
    """Merges a resumed run's or an example's config, the `given` one and then the flags."""
    sources = [*([given] if given else []), *flags]
    env = config_sources.env_of(sources)
    run = _run_at(run_dir, resume) if run_dir else None
    if resume:
        run = run or RunFolder.latest(None if env.waits_for_play else env.name)
    if resume and run and (run.config.is_file() or run.steps_done()):
        damage.fall_back(run)
        sources.insert(0, stored_config.read(run))
    else:
        if resume:
            _start_instead(run.path if run else HOME.absolute(), env.waits_for_play)
        resume = False
        if env.example and not given:
            sources.insert(0, config_sources.from_file(catalog.example(env.example).config))
    own = len(flags) + bool(given)
    sources.insert(len(sources) - own, _length(sources, own, resume, needs.has_no_agent(env)))
    if not resume and isinstance(config_sources.overlaid_values(sources).get("init_from"), str):
        config = _starting_from(sources, under=own)
    else:
        config = config_sources.combine(sources)
    if resume and run:
        stored_config.warn_of_edits(run, sources[0])
    _check_networks(config, sources, resume)
    _check_levels_and_demos(config)
    _check_reward_signals(config, sources)
    if config.ray_address and not TRAINERS[config.trainer].uses_clusters:
        able = next(name for name, trainer in TRAINERS.items() if trainer.uses_clusters)
        place = place_of(("ray_address",), sources)
        raise ConfigError(f"{place}: ray_address needs the line `trainer: {able}`.")
    TRAINERS[config.trainer].require()
    if config.ray_address and config.env.waits_for_play:
        raise ConfigError("A cluster cannot use the editor.\nName a game with --env-path.")
    return Plan(config, sources, run or RunFolder.new(config.env.name), resume, watch)


def _length(sources: Sequence[Source], own: int, resume: bool, has_no_agent: bool) -> Source:
    """Whichever of timesteps and minutes the user gives ends the run, and not the other."""
    asked = config_sources.overlaid_values(sources[len(sources) - own :])
    has_steps, has_minutes = (asked.get(key) is not None for key in ("timesteps", "minutes"))
    values: dict[str, int | None] = {"minutes": None} if has_steps else {}
    if not has_steps and (has_minutes or (has_no_agent and not resume)):
        values = {"timesteps": UNLIMITED_STEPS, "minutes": USUAL_MINUTES}
    return Source(values, lambda _: "The length of the run")


def _starting_from(sources: list[Source], under: int) -> Config:
    """Adds the earlier run's network to the sources, under that many of the user's own."""
    from gdrl.training import warm_start

    earlier = warm_start.settings_of(config_sources.overlaid_values(sources)["init_from"])
    sources.insert(len(sources) - under, earlier)
    warm_start.check(config_sources.overlaid_values(sources), earlier, sources)
    return config_sources.combine(sources)


def _run_at(path: Path, resume: bool) -> RunFolder:
    """The run that a folder is. To resume, its newest checkpoint may stand for it."""
    if not resume or path.suffix != ".pt" or path.is_dir():
        return RunFolder(path)
    if not (run := RunFolder.around(path)) or not path.is_file():
        raise ConfigError(f"{path} is no checkpoint of a run.\nName a run folder with --run-dir.")
    if not (newest := run.newest_checkpoint()) or not path.samefile(newest):
        raise ConfigError(
            f"A run resumes from its newest checkpoint, and {path} is not that.\n"
            f"To go on from the newest, use --run-dir {run.path} --resume. To use this one, "
            "give it to gdrl eval or gdrl export."
        )
    return run


def _check_networks(config: Config, sources: Sequence[Source], resume: bool) -> None:
    places: list[tuple[Keys, Settings]] = [((), config.hyperparameters)]
    places += [(("policies", name), config.hyperparameters_of(name)) for name in config.policies]
    for under, settings in places:
        try:
            network_size.check(settings, largest_policy=None if resume else policy_file.MAX_BYTES)
        except ConfigError as error:
            place = place_of((*under, "hyperparameters"), sources)
            raise ConfigError(f"{place}: {error}") from None


def _check_levels_and_demos(config: Config) -> None:
    changing = {name for lesson in config.curriculum or () for name in lesson.params}
    for name in (changing | ({"level"} if config.levels else set())) & config.env.params.keys():
        raise ConfigError(
            f"env.params fixes {name}, which levels or the curriculum would change.\nKeep one."
        )
    for lesson in range(len(config.curriculum or ())):
        check_params(config.params(lesson))
    if config.demos and not config.method.demos:
        raise ConfigError(f"{config.algorithm} cannot start from demos.\nUse algorithm: ppo.")


def _check_reward_signals(config: Config, sources: Sequence[Source]) -> None:
    for name in ("curiosity", "gail"):
        if not getattr(config, name):
            continue
        start = f"{place_of((name,), sources)}: {name}"
        if not any(own.reward_signals for own in ALGORITHMS[config.trainer].values()):
            raise ConfigError(
                f"{start} is built into the default trainer alone.\nUse trainer: sb3."
            )
        if not config.method.reward_signals:
            raise ConfigError(
                f"{start} changes its rewards as it learns, and {config.algorithm} would replay "
                "old ones.\nUse algorithm: ppo."
            )
        if name == "gail" and not config.demos:
            raise ConfigError(
                f"{start} needs recordings to imitate.\nMake some with gdrl record, for --demos."
            )


def _start_instead(folder: Path, no_game_named: bool) -> None:
    """Starts a run where there is none, so that a job that may be requeued can carry --resume."""
    if no_game_named:
        raise ConfigError(
            f"{folder} holds no run to resume.\n"
            "Name its folder with --run-dir, or leave out --resume to start one."
        )
    log.warning("%s holds no run to resume, so a new one starts.", folder)
