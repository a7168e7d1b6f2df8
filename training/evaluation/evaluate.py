"""`gdrl eval`: scores a policy in its game, and films it."""

from __future__ import annotations

import itertools
import logging
import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from gdrl.bridge.errors import ConfigError, GameError
from gdrl.bridge.pool import Pool
from gdrl.settings.validation import Source
from gdrl.training.config.levels import parse
from gdrl.training.config.schema import Config
from gdrl.training.config.sources import combine, from_flag
from gdrl.training.evaluation import known_games, levels, video
from gdrl.training.evaluation.episodes import QuotaScorer, details, of_policies
from gdrl.training.evaluation.matches import MatchQuotaScorer
from gdrl.training.evaluation.players import File, Lineup, PlayOptions
from gdrl.training.export.runs import policies_of
from gdrl.training.rollout.collector import endless
from gdrl.training.run import stored_config
from gdrl.training.run.folder import RunFolder

#: Not training's usual 0, whose first episodes the policy has seen.
DEFAULT_SEED = 1000
USUAL_REPEAT = 8

#: Is told how many episodes or levels are done, of how many, and how many steps were played.
OnProgress = Callable[[int, int, int], None]

log = logging.getLogger("gdrl")


class Interrupted(KeyboardInterrupt):
    """Ctrl+C during an evaluation. `result` has what was scored by then, if anything."""

    def __init__(self, result: dict[str, Any] | None) -> None:
        super().__init__()
        self.result = result


def setup(source: Path, flags: Sequence[Source]) -> tuple[Sequence[File], Config]:
    """Loads the policies of a run, a checkpoint or an .onnx file, and the config of their game."""
    files, run = policies_of(source), RunFolder.around(source)
    # One instance, so that a score does not depend on the machine.
    own = {"env.instances": 1, "env.action_repeat": files[0].action_repeat, "seed": DEFAULT_SEED}
    own["env.reaction_delay"] = files[0].reaction_delay
    sources = [stored_config.read(run)] if run else []
    if files[0].bot:
        sources.append(Source({"env": {"bot": files[0].bot}}, lambda _: str(source)))
    sources += [from_flag("", key, value) for key, value in own.items()]
    config = combine([*sources, *flags])
    known_games.require(config, flags, run.config if run else source)
    return files, config


class Evaluation:
    def __init__(self, source: Path, flags: Sequence[Source], options: PlayOptions) -> None:
        self._policies, self._config = setup(source, flags)
        self._options = options
        #: What an opponent changes in the pool's options.
        self._sides: dict[str, Any] = {}
        for opponent in options.opponents[:1]:
            if opponent.action_repeat not in (None, repeat := self._config.env.action_repeat):
                raise ConfigError(
                    f"The opponent learned with an action repeat of {opponent.action_repeat}, and "
                    f"this game is played with {repeat}.\nBoth sides need the same."
                )
            delays = [self._config.env.reaction_delay or 0, opponent.reaction_delay]
            self._sides = {"reaction_delays": delays}

    def levels_in(self, named: Any, most: int) -> Sequence[int]:
        """The first `most` of the run's train or test levels, or all those that are listed."""
        sets = self._config.levels.sets if self._config.levels else {}
        try:
            return sets[named][:most] if str(named) in sets else parse(named)
        except ValueError as error:
            known = f", or the run's {' or '.join(sets)}" if sets else ""
            raise ConfigError(f"--levels {error}{known}.") from None

    def score_levels(
        self, chosen: Sequence[int], max_steps: int, watch: bool, on_progress: OnProgress
    ) -> dict[str, Any]:
        config, steps = self._config, itertools.count(1)
        scores: list[levels.Averages] = []

        def on_step() -> None:
            on_progress(len(scores), len(chosen), next(steps))

        options = config.single_arena_options(watch=watch, **self._sides)
        with Pool(config.env.target(), options) as pool:
            try:
                scores.extend(
                    levels.play(self._lineup(pool), chosen, config.seed, max_steps, on_step)
                )
            except KeyboardInterrupt:
                raise Interrupted(_of_levels(chosen, scores) if scores else None) from None
        return _of_levels(chosen, scores)

    def score(
        self, episodes: int, max_steps: int, watch: bool, on_progress: OnProgress
    ) -> dict[str, Any]:
        """Scores that many episodes of each policy. Several have their results under "policies"."""
        options = self._config.pool_options(watch=watch, **self._sides)
        kind = MatchQuotaScorer if self._options.opponents else QuotaScorer
        with Pool(self._config.env.target(), options) as pool:
            lineup, names = self._lineup(pool), [policy.name for policy in pool.spec.policies]
            scorers = [kind(lineup.scored(index), episodes) for index in range(len(names))]
            try:
                _play(lineup, scorers, episodes, max_steps, on_progress)
            except KeyboardInterrupt:
                raise Interrupted(of_policies(names, scorers) or None) from None
        return of_policies(names, scorers)

    def film(self, output: Path, seconds: float) -> None:
        video.check_name(output)
        log.info("Filming %g seconds of play", seconds)
        env = self._config.env
        options = self._config.pool_options(instances=1, grace=60, max_restarts=0, **self._sides)
        with video.filming(env.target(), output) as game, Pool(game, options) as pool:
            steps = math.ceil(
                seconds * pool.spec.tick_rate / (pool.spec.action_repeat or USUAL_REPEAT)
            )
            for _ in itertools.islice(self._lineup(pool).collector().play(), steps + 1):
                pass

    def _lineup(self, pool: Pool) -> Lineup:
        pool.reward_weights = self._config.weights()
        return Lineup(pool, self._policies, self._options, self._config.seed)


def _play(
    lineup: Lineup,
    scorers: Sequence[QuotaScorer],
    episodes: int,
    max_steps: int,
    on_progress: OnProgress,
) -> None:
    known = waited = 0
    counted = [scorer for at, scorer in enumerate(scorers) if lineup.scored(at)]
    collector = lineup.collector(scorers, [scorer.traces for scorer in scorers])
    for step, _ in enumerate(collector.play()):
        done = [scorer.count for scorer in counted]
        on_progress(min(done), episodes, step)
        if min(done) >= episodes:
            return
        known, waited = sum(done), (waited + 1 if sum(done) == known else 0)
        if waited >= max_steps:
            for trace in (trace for scorer in counted for trace in scorer.stuck_now()):
                stuck = f"The bot is stuck from step {trace.stuck_since():,} of an episode on."
                raise GameError(f"{stuck} {endless(max_steps)}")
            raise endless(max_steps)


def _of_levels(chosen: Sequence[int], scores: Sequence[levels.Averages]) -> dict[str, Any]:
    rows = [{"level": at, **_as_summary(own)} for at, own in zip(chosen, scores, strict=False)]
    return {**_as_summary(levels.overall(scores)), "levels": rows}


def _as_summary(own: levels.Averages) -> dict[str, Any]:
    means = {"mean_return": own.get("episode_return"), "mean_length": own.get("episode_length")}
    return means | details(own)
