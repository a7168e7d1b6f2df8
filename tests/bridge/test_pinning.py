"""Keeping games on cores of their own. benchmarks/ measures what that gains."""

import os
import sys

import pytest

from gdrl.bridge.process.pinning import Pinning


@pytest.mark.skipif(sys.platform != "linux" or os.cpu_count() < 2, reason="needs Linux, 2 cores")
@pytest.mark.all_cores
@pytest.mark.parametrize("pinned_step", [0.001, 0.004])
def test_games_stay_on_cores_of_their_own_only_while_that_is_faster(spawn, pinned_step):
    pids = [spawn("sleep", 60).pid for _ in range(2)]
    pinning, seconds = Pinning(lambda: pids), {True: 0.0, False: 0.0}
    for _ in range(5000):
        one, other = map(os.sched_getaffinity, pids)
        pinned = one != os.sched_getaffinity(0)
        assert not (pinned and one & other)
        pinning.note(step := pinned_step if pinned else 0.002)
        seconds[pinned] += step
    assert 0.9 < seconds[pinned_step < 0.002] / sum(seconds.values()) < 1


@pytest.mark.skipif(sys.platform != "linux" or os.cpu_count() < 2, reason="needs Linux, 2 cores")
@pytest.mark.all_cores
def test_games_that_run_ahead_on_every_core_keep_theirs_also_after_a_restart(spawn):
    pids = [spawn("sleep", 60).pid for _ in os.sched_getaffinity(0)]
    pinning = Pinning(lambda: pids)
    for _ in range(2):
        pinning.note_block(0.1)
        assert sorted(tuple(os.sched_getaffinity(pid)) for pid in pids) == [
            (core,) for core in sorted(os.sched_getaffinity(0))
        ]
        pids[0] = spawn("sleep", 60).pid
