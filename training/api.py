"""The public functions. Each imports what it needs when it runs, so that `gdrl --help` is quick."""

from __future__ import annotations

import numbers
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gdrl.bridge.errors import ConfigError

if TYPE_CHECKING:
    from gdrl.settings.validation import Source
    from gdrl.training.report import Display

StrPath = str | os.PathLike[str]


def train(
    env_path: StrPath | None = None,
    config: StrPath | Mapping[str, Any] | None = None,
    *,
    run_dir: StrPath | None = None,
    resume: bool = False,
    watch: bool = False,
    _flags: Sequence[Source] = (),
    _display: Display | None = None,
    **settings: Any,
) -> Path:
    """Trains as `gdrl train` does, and returns the run folder.

    If Ctrl+C or any error ends the run, it is saved and exported before that is raised.

    Args:
        env_path: A build, a project folder, a Python game or an emulator's profile. If no game is
            named here or in the settings, it waits for Play in the editor. A project with no Sync
            node is discovered first.
        config: A YAML file, or a dict with the same keys.
        run_dir: The run folder, if not runs/GAME-N.
        resume: Continues `run_dir`, or else the game's latest run.
        watch: Shows the game, in real time.
        settings: Keys of the config or of its `env`, such as `timesteps`, `seed`, `instances` or
            `example`. They win over `config`.
    """
    from gdrl.training import job, plan
    from gdrl.training.config.sources import from_file, from_python
    from gdrl.training.report import Display

    given: Source | None
    if isinstance(config, Mapping):
        given = from_python(config, "The config given to train()")
    else:
        given = from_file(_path(config)) if config else None
    flags = [*_flags, *_keywords("train()", env_path, settings)]
    planned = plan.make(given, flags, _path(run_dir) if run_dir else None, resume, watch)
    display = _display or Display()
    if outcome := job.run_job(planned, display):
        display.finished(outcome)
        if outcome.cause:
            raise outcome.cause
    return planned.run.path


def evaluate(
    source: StrPath,
    env_path: StrPath | None = None,
    *,
    episodes: int = 100,
    sample: bool = False,
    random: bool | Iterable[str] = (),
    random_team: int | None = None,
    opponent: StrPath | None = None,
    randomness: float = 0.0,
    levels: str | Iterable[int] | None = None,
    max_steps: int = 20_000,
    watch: bool = False,
    video: StrPath | None = None,
    video_seconds: float = 12.0,
    _flags: Sequence[Source] = (),
    _on_progress: Callable[[int, int, int], None] = lambda done, total, steps: None,
    **settings: Any,
) -> dict[str, Any]:
    """Scores a policy, and returns what `gdrl eval --json` prints.

    Args:
        source: A run folder, a checkpoint or an .onnx file.
        env_path: The game. A run is scored in its own unless another is named.
        episodes: How many to score, of each policy.
        sample: Draws actions as in training, instead of taking the best.
        random: Plays at random, as a baseline. Names choose among several policies.
        random_team: A team to play at random. The others are scored.
        opponent: A run, a checkpoint or an .onnx file that plays all teams but 0.
        randomness: The share of the policy's decisions that are random, from 0 to 1.
        levels: Scores each level of "train", "test", a range such as "0-19", or a list.
        max_steps: Gives up on a longer episode.
        watch: Shows the game, in real time.
        video: Also films `video_seconds` of the game, to an .mp4 or a .gif.
        settings: As for `train`, such as `seed`, `params`, `reaction_delay` or `example`.
    """
    from gdrl.bridge.options import check_whole
    from gdrl.training.evaluation.evaluate import Evaluation
    from gdrl.training.evaluation.players import ALL, PlayOptions
    from gdrl.training.export.runs import policies_of

    check_whole("episodes", episodes, 1, 10**7)
    check_whole("max_steps", max_steps, 1, 2**63)
    if not isinstance(randomness, numbers.Real) or not 0 <= randomness <= 1:
        raise ConfigError(f"randomness must be a number from 0 to 1, not {randomness!r}.")
    if opponent and random_team is not None:
        raise ConfigError("--opponent and --random-team each choose the other side.\nKeep one.")
    if isinstance(random, bool):
        random = [ALL] if random else []
    at_random = frozenset([random] if isinstance(random, str) else random)
    flags = [*_flags, *_keywords("evaluate()", env_path, settings)]
    opponents = policies_of(_path(opponent)) if opponent else ()
    options = PlayOptions(sample, at_random, random_team, randomness, opponents)
    evaluation = Evaluation(_path(source), flags, options)
    named = list(levels) if isinstance(levels, Iterable) and not isinstance(levels, str) else levels
    chosen = None if named is None else evaluation.levels_in(named, episodes)
    if video:
        evaluation.film(_path(video), video_seconds)
    if chosen:
        return evaluation.score_levels(chosen, max_steps, watch, _on_progress)
    return evaluation.score(episodes, max_steps, watch, _on_progress)


def export_policy(
    source: Any,
    output: StrPath | None = None,
    *,
    env: Any = None,
    vec_normalize: Any = None,
    policy_name: str | None = None,
) -> list[Path]:
    """Writes ONNX files that play in the game, one for each policy, and returns their paths.

    Each is first compared with what it came from. If the addon cannot run one of a model's
    operators, a `ConfigError` names it.

    Args:
        source: A run folder, a checkpoint, an SB3 model or a torch module.
        output: A file or a folder. The default is policy.onnx, in the run folder or else here.
        env: For a model or a module: its game's path, or an environment from `gdrl.wrappers`,
            which may be wrapped or closed. The default is an SB3 model's own.
        vec_normalize: The `VecNormalize` that an SB3 model learned under, or the file that it
            saved. The default is the one around the model's environment.
        policy_name: For a model or a module: which policy it plays, if the game has several.
    """
    from gdrl.training.export import runs

    target = _path(output) if output else None
    if isinstance(source, str | os.PathLike):
        if any(own is not None for own in (env, vec_normalize, policy_name)):
            raise ConfigError(
                f"{source} is a path, and env, vec_normalize and policy_name are for a model.\n"
                "Leave them out for a run of gdrl. Load an SB3 model first, as with PPO.load()."
            )
        return runs.export_run(_path(source), target)
    from stable_baselines3.common.base_class import BaseAlgorithm
    from torch import nn

    from gdrl.training.export import user_modules, user_sb3, verify

    target = runs.output_file(target)
    if isinstance(source, BaseAlgorithm):
        trained = user_sb3.from_sb3(source, env, vec_normalize, policy_name)
    elif isinstance(source, nn.Module) and vec_normalize is None:
        trained = user_modules.from_module(source, env, policy_name)
    else:
        raise ConfigError(
            "export_policy takes a run folder, a checkpoint, an SB3 model with any vec_normalize, "
            f"or a torch module that normalises by itself.\nIt got a {type(source).__name__}."
        )
    return runs.write({trained.spec.name: verify.verified(trained)}, target)


def _path(given: StrPath) -> Path:
    return Path(os.path.expanduser(given))


def _keywords(function: str, env_path: StrPath | None, settings: dict[str, Any]) -> list[Source]:
    from gdrl.training.config.sources import from_python

    source = from_python({"path": env_path, **settings}, function)
    return [source] if source.values else []
