"""`gdrl record`: plays from one reset after another, and saves each as soon as it ends."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Generator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout

from gdrl.bridge.actions import ActionPacker
from gdrl.bridge.batch import Arrays, Batch, Decisions
from gdrl.bridge.errors import ConfigError, GameError
from gdrl.bridge.options import instance_seed
from gdrl.bridge.pool import Pool
from gdrl.bridge.spec import PolicySpec
from gdrl.settings.validation import Source
from gdrl.training.config.schema import Config
from gdrl.training.config.sources import from_flag
from gdrl.training.demos.recordings import PATTERN, Recording
from gdrl.training.evaluation import known_games
from gdrl.training.evaluation.players import File, Lineup, PlayOptions
from gdrl.training.rollout.collector import Collector
from gdrl.training.rollout.players import ScriptedPlayer

GAME_PLAYS, RANDOM = "get_action", "random"
LONGEST_MOVIE = 1_000_000
_MOVIE_KEYS = ("env.path", "env.params.movie")


def movie_settings(movie: Path) -> list[Source]:
    """Settings that play a movie in its own game, unless later ones give a profile for it."""
    return [from_flag(str(movie), key, str(movie.absolute())) for key in _MOVIE_KEYS]


def record(
    config: Config,
    player: str,
    files: Sequence[File],
    folder: Path,
    *,
    sample: bool,
    watch: bool,
    max_steps: int,
) -> Generator[list[float]]:
    """Records for as long as it is asked to. Gives each recording's returns once it is saved."""
    known_games.remember(config)
    options = config.single_arena_options(watch=watch, demonstrate=player == GAME_PLAYS)
    with Pool(config.env.target(), options) as pool, _claim(folder):
        policies = pool.spec.policies
        if player == GAME_PLAYS:
            scripts = (functools.partial(_demonstrated, pool, policy) for policy in policies)
            collector = Collector(pool, list(map(ScriptedPlayer, scripts)))
        else:
            at_random = frozenset(policy.name for policy in policies if not files)
            collector = Lineup(pool, files, PlayOptions(sample, at_random), config.seed).collector()
        env = {"params": dict(options.params), "action_repeat": pool.spec.action_repeat}
        game = config.env.model_dump(include={"path", "example", "scene", "args", "user_data"})
        game |= {
            key: own for key, own in config.env.model_dump(include={"bot", "stats"}).items() if own
        }
        settings = {"seed": config.seed, "env": game | env}
        for number in itertools.count(_last_number(folder) + 1):
            kept = Recording(settings, policies, player, instance_seed(config.seed, number), {})
            for batches in collector.play_once(kept.seed, kept.options, max_steps):
                if kept.steps:
                    kept.actions.append(
                        [*map(_as_played, policies, collector.actions, kept.steps[-1])]
                    )
                kept.steps.append(batches)
            kept.save(folder / f"episode-{number:06d}.npz")
            yield [sum(one.rewards) for at in range(len(policies)) for one in kept.episodes(at)]


def _claim(folder: Path) -> Any:
    folder.mkdir(parents=True, exist_ok=True)
    try:
        return FileLock(folder / ".lock", timeout=0).acquire()
    except Timeout:
        raise ConfigError(f"Another recorder is using {folder}.\nChoose another folder.") from None


def _last_number(folder: Path) -> int:
    numbers = (file.stem.removeprefix("episode-") for file in folder.glob(PATTERN))
    return max((int(number) for number in numbers if number.isdecimal()), default=0)


def _as_played(policy: PolicySpec, actions: Arrays, batch: Batch) -> Arrays:
    """The actions clipped, and in the types that reach the game."""
    packed = ActionPacker(policy).pack(actions, len(batch.decisions))
    return {space.key: values for space, values in zip(policy.actions, packed, strict=True)}


def _demonstrated(pool: Pool, policy: PolicySpec, asked: Decisions) -> Arrays:
    """What the game's own get_action() would do."""
    actions = {space.key: np.zeros((len(asked), *space.shape)) for space in policy.actions}
    for row, agent in enumerate(asked.ids.tolist()):
        given: Any = asked.infos[row].get("action") if asked.infos else None
        try:
            for space in policy.actions:
                actions[space.key][row] = np.reshape(given[space.key], space.shape)
        except (IndexError, KeyError, TypeError, ValueError):
            raise GameError(
                f"The get_action() of agent {pool.member(agent).name} gave {given}.\n"
                f"It must give a Dictionary with {', '.join(map(str, policy.actions))}. "
                "Or name a policy to record."
            ) from None
    return actions
