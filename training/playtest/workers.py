"""Plays rollouts in a few processes of the game, and outlives their crashes and hangs."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import os
import queue
import re
import signal
import sys
import tempfile
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from pathlib import Path
from typing import TypeVar

import numpy as np
import psutil

from gdrl.bridge.errors import GameExitedError, GameFrozenError, LaunchError, WindowClosedError
from gdrl.bridge.fleet import Fleet
from gdrl.bridge.instance import POLL_SECONDS
from gdrl.bridge.options import PoolOptions
from gdrl.bridge.process import pinning
from gdrl.bridge.process.launcher import Game
from gdrl.bridge.wire.protocol import NeedsDisplayError
from gdrl.training.playtest.rollouts import Frame, Journal, Rollout

#: Seconds without a tick. The first makes a hang likely, and the second makes it one.
SUSPECT_SECONDS, HANG_SECONDS = 2.0, 10.0
#: A fresh start cannot free these, so a process that has this many is replaced.
MOST_ORPHANS = 100_000
_FRAME = re.compile(r"(?m)^ +\[\d+\] (.+) \((res://.+):(\d+)\)$")
_Result = TypeVar("_Result")


def result_of(future: Future[_Result]) -> _Result:
    """Waits in a way that lets Ctrl+C through on Windows."""
    while not wait([future], POLL_SECONDS).done:
        pass
    return future.result()


class Workers:
    """A rollout's journal does not depend on the process that plays it."""

    def __init__(self, game: Game, options: PoolOptions, is_patient: bool = False) -> None:
        """A game that is drawn needs `is_patient`, since it may compile shaders for seconds."""
        self.count = options.instances
        game = dataclasses.replace(game, variables={**game.variables, "GDRL_PLAYTEST": "1"})
        own = {"bot": {}, "action_repeat": 2**30, "instances": 1, "spin": False, "stats": {}}
        options = dataclasses.replace(options, **own)  # type: ignore[arg-type]
        self._threads = ThreadPoolExecutor(self.count)
        self._idle: queue.SimpleQueue[_Worker] = queue.SimpleQueue()
        self._all: list[_Worker] = []
        #: Where the game has stood still for `HANG_SECONDS`, so that nobody waits that long again.
        self._hangs: set[object] = set()
        self._is_closing = threading.Event()
        try:
            add = functools.partial(self._add, game, options)
            for launch in [self._threads.submit(add, at) for at in range(self.count)]:
                result_of(launch)
        except BaseException:
            self.close()
            raise
        self.tick_rate = self._all[0].tick_rate
        for worker in self._all if is_patient else ():
            worker.patience = HANG_SECONDS

    def start(self, rollout: Rollout) -> Future[list[Journal]]:
        return self._threads.submit(self._play, [rollout], False)

    def play(self, rollouts: Iterable[Rollout]) -> list[Journal]:
        return [result_of(future)[0] for future in list(map(self.start, rollouts))]

    def play_in_new_process(self, *rollouts: Rollout) -> list[Journal]:
        return result_of(self._threads.submit(self._play, rollouts, True))

    def close(self) -> None:
        self._is_closing.set()
        for worker in self._all:
            worker.abort()
        self._threads.shutdown(cancel_futures=True)
        for worker in self._all:
            worker.close()

    def _add(self, game: Game, options: PoolOptions, index: int) -> None:
        pin = functools.partial(pinning.pin_if_no_core_is_spare, index=index, games=self.count)
        self._all.append(worker := _Worker(game, options, self._is_closing, pin))
        self._idle.put(worker)

    def _play(self, rollouts: Sequence[Rollout], needs_new_process: bool) -> list[Journal]:
        worker = self._idle.get()
        try:
            worker.is_spent |= needs_new_process and worker.has_played
            return [self._play_out(worker, rollout) for rollout in rollouts]
        finally:
            self._idle.put(worker)

    def _play_out(self, worker: _Worker, rollout: Rollout) -> Journal:
        journal = worker.play(rollout, worker.patience)
        if journal.cause == "hang" and _where(journal) not in self._hangs:
            if worker.patience < HANG_SECONDS:
                journal = worker.play(rollout, HANG_SECONDS)
            if journal.cause == "hang":
                self._hangs.add(_where(journal))
            else:
                worker.patience = HANG_SECONDS
        return journal


def _where(journal: Journal) -> object:
    level = journal.samples[-1].facts.level if journal.samples else ""
    return journal.backtrace[-1] if journal.backtrace else level


class _Worker:
    def __init__(
        self,
        game: Game,
        options: PoolOptions,
        is_closing: threading.Event,
        pin: Callable[[int], None],
    ) -> None:
        self._pin = pin
        self.patience = SUSPECT_SECONDS
        self.has_played = self.is_spent = self._is_playing = False
        self._is_closing, self._timeout = is_closing, options.timeout
        self._fleet = Fleet(game, options)
        (self._game,) = self._fleet.instances
        self._scratch = tempfile.TemporaryDirectory(prefix="gdrl-", ignore_cleanup_errors=True)
        self._journal = Path(self._scratch.name, "journal")
        self.tick_rate = self._game.protocol.spec.tick_rate
        if self._game.protocol.spec.policies[0].name != "playtest":
            self.close()
            raise LaunchError(
                "This build's addon cannot playtest.\nGive its project, or export it again."
            )

    def play(self, rollout: Rollout, patience: float) -> Journal:
        self._game.timeout = self._timeout
        if self.is_spent:
            self._fleet.relaunch(self._game)
        self.has_played = self.is_spent = self._is_playing = True
        try:
            failure = self._run(rollout, patience)
        except NeedsDisplayError as need:
            self._game.timeout = self._timeout
            self._fleet.relaunch(self._game, need)
            failure = self._run(rollout, patience)
        finally:
            self._is_playing = False
        journal = Journal(rollout, self._journal.read_bytes())
        if failure:
            self._note(failure, journal)
        self.is_spent = bool(failure) or journal.all("end")[0][1] > MOST_ORPHANS
        return journal

    def abort(self) -> None:
        """Ends the wait of the thread that plays."""
        if self._is_playing and (process := self._game.process):
            with contextlib.suppress(psutil.Error):
                psutil.Process(process.pid).kill()

    def close(self) -> None:
        self._fleet.close()
        self._scratch.cleanup()

    def _run(self, rollout: Rollout, patience: float) -> Exception | None:
        game = self._game
        if self._is_closing.is_set():
            raise GameExitedError("The playtest is over.")
        if sys.platform == "linux" and game.process:
            with contextlib.suppress(psutil.Error):  # Each crash would otherwise leave a core dump.
                psutil.Process(game.process.pid).rlimit(psutil.RLIMIT_CORE, (0, 0))
            self._pin(game.process.pid)
        self._journal.write_bytes(b"")
        request = {"rollout": rollout.request(self._journal.as_posix())}
        try:
            game.send(game.protocol.reset(rollout.seed, request))
            game.receive()
            game.timeout = patience
            (space,) = game.protocol.spec.policies[0].actions
            game.send(game.protocol.act([[np.zeros((1, *space.shape), space.dtype)]]))
            game.receive()
        except WindowClosedError:
            raise
        except (GameExitedError, GameFrozenError) as failure:
            return failure
        return None

    def _note(self, failure: Exception, journal: Journal) -> None:
        process = self._game.process
        assert process
        if isinstance(failure, GameFrozenError):
            journal.cause = "hang"
            if sys.platform == "linux":
                # Godot's crash handler then prints where the scripts are.
                with contextlib.suppress(OSError):
                    os.kill(process.pid, signal.SIGSEGV)
                process.exit_code(HANG_SECONDS)
        else:
            journal.cause = "quit" if process.exit_code(2) == 0 else "crash"
            journal.ending = process.describe_exit() or "closed its connection"
        _, crashed, last_words = process.log.tail().rpartition("Program crashed")
        frames = _FRAME.findall(last_words) if crashed else []
        journal.backtrace = [
            Frame(file, int(line), function)
            for function, file, line in frames
            if "/addons/gdrl/" not in file
        ]
