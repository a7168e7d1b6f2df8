"""`gdrl record`: each take goes into a file of its own as soon as it ends."""

from __future__ import annotations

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
from gdrl.settings.mistakes import Source
from gdrl.training import takes
from gdrl.training.config import Config
from gdrl.training.config_sources import from_flag
from gdrl.training.players import File, Players, Style
from gdrl.training.recordings import PATTERN, Recording
from gdrl.training.takes import Take

GAME_PLAYS, RANDOM = "get_action", "random"
LONGEST_MOVIE = 1_000_000
_MOVIE_KEYS = ("env.path", "env.params.movie")


def movie_settings(movie: Path) -> list[Source]:
    """A movie names its own game, unless later settings give a profile for it."""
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
    """Goes on for as long as it is asked to. Gives the returns of each take, once that is saved."""
    options = takes.pool_options(config, watch=watch, demonstrate=player == GAME_PLAYS)
    with Pool(config.env.target(), options) as pool, _claim(folder):
        policies = pool.spec.policies
        names = frozenset(policy.name for policy in policies if not files)
        players = Players(pool, files, Style(sample, names), config.seed)
        env = {"params": dict(options.params), "action_repeat": pool.spec.action_repeat}
        settings = {
            "seed": config.seed,
            "env": config.env.model_dump(include={"path", "example"}) | env,
        }

        def choose(batches: list[Batch]) -> list[Arrays]:
            if player != GAME_PLAYS:
                return list(map(_as_played, policies, players.act(batches), batches))
            return [_demonstrated(pool, *pair) for pair in zip(policies, batches, strict=True)]

        for number in itertools.count(_last_number(folder) + 1):
            players.forget()
            take = takes.play(pool, Take(instance_seed(config.seed, number), {}), choose, max_steps)
            Recording(settings, policies, player, take).save(folder / f"episode-{number:06d}.npz")
            episodes = (episode for at in range(len(policies)) for _, episode in take.episodes(at))
            yield [sum(episode.rewards) for episode in episodes]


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
    """Clipped, and in the types that reach the game."""
    packed = ActionPacker(policy).pack(actions, len(batch.decisions))
    return {space.key: values for space, values in zip(policy.actions, packed, strict=True)}


def _demonstrated(pool: Pool, policy: PolicySpec, batch: Batch) -> Arrays:
    asked: Decisions = batch.decisions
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
    return _as_played(policy, actions, batch)
