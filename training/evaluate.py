"""`gdrl eval`: scores a policy in its game, and films it."""

from __future__ import annotations

import itertools
import logging
import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from gdrl.bridge.errors import GameError
from gdrl.bridge.pool import Pool
from gdrl.training import config_sources, video
from gdrl.training.config_errors import Source
from gdrl.training.config_sources import from_flag
from gdrl.training.exporting import policies_of
from gdrl.training.players import Players, Style
from gdrl.training.run_folder import RunFolder
from gdrl.training.scores import Scores

#: Not training's usual 0, whose first episodes the policy has seen.
DEFAULT_SEED = 1000
USUAL_REPEAT = 8

log = logging.getLogger("gdrl")


class Evaluation:
    def __init__(self, source: Path, flags: Sequence[Source], style: Style) -> None:
        """`source` is a run folder, a checkpoint or an .onnx file. A run knows its own game."""
        self._policies, self._style = policies_of(source), style
        run = RunFolder.around(source)
        # One instance, so that a score does not depend on the machine.
        own = {"env.instances": 1, "env.action_repeat": self._policies[0].action_repeat}
        self._config = config_sources.combine(
            [
                *([config_sources.from_file(run.config)] if run else []),
                *(
                    from_flag("", key, value)
                    for key, value in (own | {"seed": DEFAULT_SEED}).items()
                ),
                *flags,
            ]
        )

    def score(
        self, episodes: int, max_steps: int, watch: bool, on_progress: Callable[[int], None]
    ) -> dict[str, Any]:
        """With several policies, each gets `episodes`, and its result is under "policies"."""
        env = self._config.env
        with Pool(env.target(), env.pool_options(seed=self._config.seed, watch=watch)) as pool:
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
                    raise GameError(
                        f"An episode has not ended after {max_steps:,} steps.\n"
                        "Set reset_after on the game's controllers, or raise --max-steps."
                    )
        results = {name: own.summary() for name, own in scores.items()}
        return {"policies": results} if len(results) > 1 else results.popitem()[1]

    def film(self, output: Path, seconds: float) -> None:
        video.check_name(output)
        log.info("Filming %g seconds of play", seconds)
        env = self._config.env
        options = env.pool_options(seed=self._config.seed, instances=1, grace=60, max_restarts=0)
        with video.filming(env.target(), output) as game, Pool(game, options) as pool:
            steps = math.ceil(
                seconds * pool.spec.tick_rate / (pool.spec.action_repeat or USUAL_REPEAT)
            )
            players = Players(pool, self._policies, self._style, self._config.seed)
            for _ in itertools.islice(players.play(), steps + 1):
                pass
