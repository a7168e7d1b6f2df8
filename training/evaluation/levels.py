"""Scores policies level by level, each from a reset of its own."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence

from gdrl.bridge.errors import GameError, LaunchError
from gdrl.bridge.options import instance_seed
from gdrl.bridge.pool import Pool
from gdrl.training.config.schema import Config
from gdrl.training.evaluation.episodes import FinishedScorer
from gdrl.training.evaluation.players import File, Lineup, PlayOptions
from gdrl.training.rollout.scorer import joined, means

MAX_STEPS = 20_000

Averages = dict[str, float]

log = logging.getLogger("gdrl")


def play(
    lineup: Lineup,
    levels: Iterable[int],
    seed: int,
    max_steps: int,
    on_step: Callable[[], None] = lambda: None,
) -> Iterator[Averages]:
    """Gives the means over each level's episodes, of which there is one for each agent."""
    for level in levels:
        scorers = [FinishedScorer() for _ in lineup.players]
        collector = lineup.collector(scorers)
        for _ in collector.play_once(instance_seed(seed, level), {"level": level}, max_steps):
            on_step()
        yield means(joined(scorer.scores for scorer in scorers))


def overall(levels: Iterable[Averages]) -> Averages:
    """The means over levels, each of which counts the same."""
    return means(joined({name: [value] for name, value in own.items()} for own in levels))


def metrics(config: Config, files: Sequence[File], lesson: int) -> Averages:
    """Evaluates a run on its train and test levels, in a game apart from the learner's."""
    assert config.levels
    line: Averages = {}
    try:
        options = config.single_arena_options(params=config.params(lesson))
        with Pool(config.env.target(), options) as pool:
            pool.reward_weights = config.weights(lesson)
            lineup = Lineup(pool, files, PlayOptions(sample=config.levels.sample), config.seed)
            for name, levels in config.levels.sets.items():
                chosen = levels[: config.levels.evaluate_levels]
                averages = overall(play(lineup, chosen, config.seed, MAX_STEPS))
                line |= {f"eval/{name}/{key}": mean for key, mean in averages.items()}
    except (GameError, LaunchError) as error:
        log.warning("The evaluation of levels failed, and training goes on. %s", error)
    return line
