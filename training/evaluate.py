"""`gdrl eval`: scores a policy in its game, and films it."""

from __future__ import annotations

import itertools
import logging
import math
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from gdrl.bridge.batch import Batch
from gdrl.bridge.errors import ConfigError, GameError
from gdrl.bridge.pool import Pool
from gdrl.training import config_sources, video
from gdrl.training.config_sources import Source, from_flag
from gdrl.training.exporting import policy_of
from gdrl.training.run_folder import RunFolder
from gdrl.training.scores import Scores
from gdrl.wrappers._slots import Slots

#: Not training's usual 0, whose first episodes the policy has seen.
DEFAULT_SEED = 1000

log = logging.getLogger("gdrl")


class Evaluation:
    def __init__(self, source: Path, flags: Sequence[Source], sample: bool) -> None:
        """`source` is a run folder, a checkpoint or an .onnx file. A run knows its own game."""
        source = source.expanduser()
        self._policy, self._sample = policy_of(source), sample
        run = RunFolder.around(source)
        # One instance, so that a score does not depend on the machine.
        own = {"env.instances": 1, "env.action_repeat": self._policy.action_repeat}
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
        env = self._config.env
        with Pool(env.target(), env.pool_options(seed=self._config.seed, watch=watch)) as pool:
            scores = Scores(pool.agents(0), episodes)
            for _ in self._play(pool, scores.add):
                on_progress(len(scores.returns))
                if not scores.owed.any():
                    break
                if scores.lengths_so_far[scores.owed > 0].max() >= max_steps:
                    raise GameError(
                        f"An episode has not ended after {max_steps:,} steps.\n"
                        "Set reset_after on the game's controllers, or raise --max-steps."
                    )
        return scores.summary()

    def film(self, output: Path, seconds: float) -> None:
        video.check_name(output)
        log.info("Filming %g seconds of play", seconds)
        env = self._config.env
        options = env.pool_options(seed=self._config.seed, instances=1, grace=60)
        with video.filming(env.target(), output) as game, Pool(game, options) as pool:
            steps = math.ceil(seconds * pool.spec.tick_rate / pool.spec.action_repeat)
            for _ in itertools.islice(self._play(pool, None), steps):
                pass

    def _play(self, pool: Pool, on_batch: Callable[[Batch], None] | None) -> Iterator[None]:
        slots = Slots(pool, on_batch)
        if changes := self._policy.spec.differences(slots.policy):
            raise ConfigError(
                f"The game's spaces are not those that this policy learned: {'; '.join(changes)}."
                "\nGive the game that it was trained on."
            )
        rng = np.random.default_rng(self._config.seed) if self._sample else None
        step, memory = slots.reset(None, None), self._policy.empty_memory(len(slots))
        while True:
            actions, memory = self._policy.decide(step.obs, memory, rng)
            slots.send(actions)
            step = slots.receive()
            memory[step.terminated | step.truncated] = 0
            yield
