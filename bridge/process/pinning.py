"""Pins each game's threads to one core, for as long as that proves faster. Only on Linux.

Godot's physics hands work to other threads at every tick, however little there is. Waking another
core for that can cost as much as the tick. Yet heavy physics gains from its threads, and another
program may want the same core, so both ways are tried again and again.
"""

from __future__ import annotations

import contextlib
import os
import statistics
import sys
from collections import Counter
from collections.abc import Callable, Generator, Iterable
from pathlib import Path

TRIAL_SECONDS = 0.05
TRIAL_STEPS = 7
#: The winner stays for this many times the length of a trial.
HOLD_TRIALS = 30


class Pinning:
    """Times steps with and without CPU affinity in turn, and keeps the faster setting."""

    def __init__(self, pids: Callable[[], Iterable[int]]) -> None:
        self._pids = pids
        self._cores: set[int] = set()
        self._pinned: list[int] = []
        if sys.platform == "linux":
            self._cores = os.sched_getaffinity(0)
        self._plan = self._alternate()
        next(self._plan)

    def note(self, step_seconds: float) -> None:
        if len(self._cores) > 1:
            self._plan.send(step_seconds)

    def note_block(self, seconds: float) -> None:
        """Games that run ahead keep their cores busy. With none to spare, threads gain nothing."""
        if len(pids := list(self._pids())) < len(self._cores):
            self.note(seconds)
        elif len(self._cores) > 1 and pids != self._pinned:
            self._pin()

    def _alternate(self) -> Generator[None, float, None]:
        while True:
            free = yield from _trial()
            self._pin()
            pinned = yield from _trial()
            if free < pinned:
                self._unpin()
            remaining = HOLD_TRIALS * max(TRIAL_SECONDS, TRIAL_STEPS * max(free, pinned))
            while remaining > 0:
                remaining -= yield
            self._unpin()

    def _pin(self) -> None:
        """Pins each game to the core that it last ran on, unless another has fewer games."""
        taken: Counter[int] = Counter()
        self._pinned = list(self._pids())
        for pid in self._pinned:
            with contextlib.suppress(OSError):
                last = int(Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[36])
                core = min(self._cores, key=lambda core: (taken[core], core != last))
                taken[core] += 1
                _set_affinity(pid, {core})

    def _unpin(self) -> None:
        self._pinned = []
        for pid in self._pids():
            with contextlib.suppress(OSError):
                _set_affinity(pid, self._cores)


def pin_if_no_core_is_spare(pid: int, index: int, games: int) -> None:
    """For one of several games that never wait for each other."""
    if sys.platform == "linux" and games >= len(cores := sorted(os.sched_getaffinity(0))) > 1:
        with contextlib.suppress(OSError):
            _set_affinity(pid, {cores[index % len(cores)]})


def _trial() -> Generator[None, float, float]:
    """Collects the times of some steps, and returns their median."""
    steps: list[float] = []
    remaining = TRIAL_SECONDS
    while len(steps) < TRIAL_STEPS or remaining > 0:
        steps.append((yield))
        remaining -= steps[-1]
    return statistics.median(steps)


def _set_affinity(pid: int, cores: set[int]) -> None:
    if sys.platform == "linux":
        for thread in os.listdir(f"/proc/{pid}/task"):
            with contextlib.suppress(OSError):  # It may have ended since.
                os.sched_setaffinity(int(thread), cores)
