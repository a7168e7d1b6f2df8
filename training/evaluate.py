"""`gdrl eval`: scores a policy in its game, and films it."""

from __future__ import annotations

import itertools
import logging
import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from gdrl.bridge.errors import ConfigError
from gdrl.bridge.pool import Pool
from gdrl.settings.mistakes import Source
from gdrl.training import config_sources, level_scores, levels, takes, video
from gdrl.training.config import Config
from gdrl.training.config_sources import from_flag
from gdrl.training.exporting import policies_of
from gdrl.training.players import File, Players, Style
from gdrl.training.run_folder import RunFolder
from gdrl.training.scores import Scores

#: Not training's usual 0, whose first episodes the policy has seen.
DEFAULT_SEED = 1000
USUAL_REPEAT = 8

log = logging.getLogger("gdrl")


def setup(source: Path, flags: Sequence[Source]) -> tuple[Sequence[File], Config]:
    """`source` is a run folder, a checkpoint or an .onnx file. A run knows its own game."""
    files, run = policies_of(source), RunFolder.around(source)
    # One instance, so that a score does not depend on the machine.
    own = {"env.instances": 1, "env.action_repeat": files[0].action_repeat, "seed": DEFAULT_SEED}
    sources = [config_sources.from_file(run.config)] if run else []
    sources += [from_flag("", key, value) for key, value in own.items()]
    return files, config_sources.combine([*sources, *flags])


class Evaluation:
    def __init__(self, source: Path, flags: Sequence[Source], style: Style) -> None:
        self._policies, self._config = setup(source, flags)
        self._style = style

    def levels(self, named: str, most: int) -> Sequence[int]:
        """`named` is train, test, or levels themselves, of which `most` is no limit."""
        sets = self._config.levels.sets if self._config.levels else {}
        try:
            return sets[named][:most] if named in sets else levels.parse(named)
        except ValueError as error:
            known = f", or the run's {' or '.join(sets)}" if sets else ""
            raise ConfigError(f"--levels {error}{known}.") from None

    def score_levels(
        self, chosen: Sequence[int], max_steps: int, watch: bool, on_progress: Callable[[int], None]
    ) -> dict[str, Any]:
        config, scores = self._config, []
        with Pool(config.env.target(), takes.pool_options(config, watch=watch)) as pool:
            players = Players(pool, self._policies, self._style, config.seed)
            for score in level_scores.play(pool, players, chosen, config.seed, max_steps):
                scores.append(score)
                on_progress(len(scores))
        rows = [
            {"level": level, **_as_summary(own)} for level, own in zip(chosen, scores, strict=True)
        ]
        return {**_as_summary(level_scores.means(scores)), "levels": rows}

    def score(
        self, episodes: int, max_steps: int, watch: bool, on_progress: Callable[[int], None]
    ) -> dict[str, Any]:
        """With several policies, each gets `episodes`, and its result is under "policies"."""
        env = self._config.env
        with Pool(env.target(), self._config.pool_options(watch=watch)) as pool:
            players = Players(pool, self._policies, self._style, self._config.seed)
            scores = {
                policy.name: Scores(players.scored(index), episodes)
                for index, policy in enumerate(pool.spec.policies)
            }
            known = waited = 0
            for batches in players.play():
                for (name, own), batch in zip(scores.items(), batches, strict=True):
                    own.add(name, batch, players.is_scored)
                done = [len(own.returns) for own in scores.values()]
                on_progress(min(done))
                if min(done) >= episodes:
                    break
                known, waited = sum(done), (waited + 1 if sum(done) == known else 0)
                if waited >= max_steps:
                    raise takes.endless(max_steps)
        results = {name: own.summary() for name, own in scores.items()}
        return {"policies": results} if len(results) > 1 else results.popitem()[1]

    def film(self, output: Path, seconds: float) -> None:
        video.check_name(output)
        log.info("Filming %g seconds of play", seconds)
        env = self._config.env
        options = self._config.pool_options(instances=1, grace=60, max_restarts=0)
        with video.filming(env.target(), output) as game, Pool(game, options) as pool:
            steps = math.ceil(
                seconds * pool.spec.tick_rate / (pool.spec.action_repeat or USUAL_REPEAT)
            )
            players = Players(pool, self._policies, self._style, self._config.seed)
            for _ in itertools.islice(players.play(), steps + 1):
                pass


def _as_summary(score: level_scores.Score) -> dict[str, Any]:
    stats = {name[6:]: value for name, value in score.items() if name.startswith("stats/")}
    means = {"mean_return": score.get("episode_return"), "mean_length": score.get("episode_length")}
    return {**means, "stats": stats}
