"""Scores policies level by level, each from a reset of its own."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from statistics import fmean

from gdrl.bridge.options import instance_seed
from gdrl.bridge.pool import Pool
from gdrl.training import takes
from gdrl.training.players import Players
from gdrl.training.takes import Take

Score = dict[str, float]


def play(
    pool: Pool, players: Players, levels: Iterable[int], seed: int, max_steps: int
) -> Iterator[Score]:
    """The means over each level's episodes, of which there is one for each agent."""
    for level in levels:
        players.forget()
        take = takes.play(
            pool, Take(instance_seed(seed, level), {"level": level}), players.act, max_steps
        )
        values = defaultdict(list)
        for policy in range(len(pool.spec.policies)):
            for _, episode in filter(
                lambda pair: players.is_scored(pair[0]), take.episodes(policy)
            ):
                values["episode_return"].append(sum(episode.rewards))
                values["episode_length"].append(len(episode.rewards))
                for name, own in episode.stats.items():
                    values[f"stats/{name}"] += own
        yield {name: fmean(own) for name, own in values.items()}


def means(scores: Iterable[Score]) -> Score:
    values = defaultdict(list)
    for score in scores:
        for name, value in score.items():
            values[name].append(value)
    return {name: fmean(own) for name, own in values.items()}
