"""Plays trials in a few processes of the game, each from a fresh start."""

from __future__ import annotations

import contextlib
import dataclasses
import json
import queue
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from gdrl.bridge.batch import Batch, Reason
from gdrl.bridge.errors import GameError
from gdrl.bridge.fleet import usable_cores
from gdrl.bridge.options import PoolOptions
from gdrl.bridge.pool import Pool
from gdrl.bridge.process.launcher import Game
from gdrl.training.discovery.records import Record, Trial

MOST_PROCESSES = 4
#: A trial's end is noticed within this many ticks.
ACTION_REPEAT = 15
CRASHED = json.dumps({"cause": "quit", "choices": 0, "moments": []})


class Trials:
    """A trial's record does not depend on the process that plays it."""

    def __init__(self, game: Path, options: PoolOptions, on_trial: Callable[[], None]) -> None:
        own = {"bot": {}, "action_repeat": ACTION_REPEAT, "instances": 1, "spin": False}
        options = dataclasses.replace(options, **own)  # type: ignore[arg-type]
        count, self._on_trial = min(usable_cores(), MOST_PROCESSES), on_trial
        self._resources = contextlib.ExitStack()
        self._idle: queue.SimpleQueue[Pool] = queue.SimpleQueue()
        self._threads = ThreadPoolExecutor(count)
        imported = Game.at(game)
        try:
            for _ in range(count):
                self._idle.put(pool := self._resources.enter_context(Pool(imported, options)))
        except BaseException:
            self.close()
            raise
        self.tick_rate = pool.spec.tick_rate

    def play(self, trials: Iterable[Trial]) -> list[Record]:
        return list(self._threads.map(self._play, trials))

    def play_one(self, trial: Trial) -> Record:
        return self.play([trial])[0]

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)
        self._resources.close()

    def _play(self, trial: Trial) -> Record:
        pool = self._idle.get()
        try:
            (batch,) = pool.reset(trial.seed, {"trial": self._message(trial)})
            while not (text := _record_in(batch)):
                if len(batch.decisions):
                    raise GameError("The game's addon does not play trials.\nExport it again.")
                keys = pool.spec.policies[0].actions
                pool.send([{key.key: np.zeros((0, *key.shape), key.dtype) for key in keys}])
                (batch,) = pool.receive()
        finally:
            self._idle.put(pool)
        self._on_trial()
        return Record(text, trial)

    def _message(self, trial: Trial) -> str:
        sample_ticks = max(1, round(trial.sample_seconds * self.tick_rate))
        inputs = [(round(second * self.tick_rate), *rest) for second, *rest in trial.inputs]
        return json.dumps(
            {
                "start": trial.start,
                "ticks": round(trial.seconds / trial.sample_seconds) * sample_ticks,
                "inputs": sorted(inputs, key=lambda one: one[0]),
                "sample_ticks": sample_ticks,
                "stops_at_end": trial.stops_at_end,
                "describes": trial.describes,
            }
        )


def _record_in(batch: Batch) -> str:
    if batch.endings and Reason.LOST in batch.endings.reasons:
        return CRASHED
    infos = (batch.endings or batch.decisions).infos or [{}]
    return str(infos[0].get("record", ""))
