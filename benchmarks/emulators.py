"""Each emulator's example through the bridge, beside the emulator with no bridge.

"Alone" plays the same frames and takes each step's picture, but has no rules and does not resize.
For MAME that is a Lua loop. Resets and the pauses between rounds are left out on both sides.
"""

from __future__ import annotations

import argparse
import contextlib
import functools
import os
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import harness
import numpy as np

from gdrl.engine_plugin.emulators import loading, mame
from gdrl.engine_plugin.emulators.game import ProfiledGame
from gdrl.envs import catalog
from gdrl.wrappers.gym import GameEnv

SECONDS = 0.5
_LOOP = """
local plugin, frames, began, start = {}, 0
function plugin.startplugin()
  emu.register_frame_done(function()
    if manager.machine.time:as_double() == 0 then return end
    frames, began = frames + 1, began or emu.osd_ticks()
    start = start or manager.machine.ioport.ports[":ctrl1:joypad:JOYPAD"].fields["P1 Start"]
    start:set_value(frames // 4 % 2)
    if frames % SKIP == 0 then manager.machine.screens[":screen"]:pixels() end
    local seconds = (emu.osd_ticks() - began) / emu.osd_ticks_per_second()
    if seconds > SECONDS then print(frames / SKIP / seconds) manager.machine:exit() end
  end)
end
return plugin
"""


def rate(step: Callable[[], bool], reset: Callable[[], object]) -> float:
    steps, seconds = 0, 0.0
    while seconds < SECONDS:
        reset()
        began, over = time.perf_counter(), False
        while not over and seconds + time.perf_counter() - began < SECONDS:
            over, steps = step(), steps + 1
        seconds += time.perf_counter() - began
    return steps / seconds


def bridged(env: GameEnv) -> float:
    actions = iter([env.action_space.sample() for _ in range(10_000)])
    return rate(lambda: any(env.step(next(actions))[2:4]), env.reset)


def in_process(game: ProfiledGame) -> float:
    actions = iter([game.action_space.sample() for _ in range(10_000)])
    reset = functools.partial(game.reset, seed=0, options=None)
    return rate(lambda: any(game.step(next(actions))[2:4]), reset)


def alone(game: ProfiledGame) -> float:
    machine, count = game.machine, iter(range(1, 1 << 30))
    move = np.array([4], np.int32)

    def step() -> bool:
        if pool := getattr(machine, "_pool", None):
            pool.step(move)
        else:
            machine.run([{}] * game.frame_skip)
            machine.screen()
        return next(count) % 200 == 0

    return rate(step, functools.partial(game.reset, seed=0, options=None))


def mame_alone(rom: Path, frame_skip: int) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        (plugin := Path(scratch, "alone")).mkdir()
        about = (mame.PLUGINS / "gdrl" / "plugin.json").read_text()
        (plugin / "plugin.json").write_text(about.replace('"gdrl"', '"alone"'))
        (plugin / "init.lua").write_text(f"local SKIP, SECONDS = {frame_skip}, {SECONDS}{_LOOP}")
        game = mame.command("nes", rom, Path(scratch))
        words = [*game.program[:-3], "alone", "-pluginspath", f"{game.program[-1]};{scratch}"]
        variables = {**os.environ, **game.variables}
        done = subprocess.run(words, env=variables, capture_output=True, text=True, timeout=60)
    return float(done.stdout.split()[0])


@contextlib.contextmanager
def without_rounds(profile: Path) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copytree(profile.parent, Path(scratch, "game")) / profile.name
        copy.write_text(re.sub(r"(?s)rounds:.*end: mode == 3", "end: mode > 1", copy.read_text()))
        yield copy


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("examples", nargs="*", default=["retro", "coinrun", "mame", "n64"])
    parser.add_argument("--rounds", type=int, default=21)
    asked = parser.parse_args()
    for name in asked.examples:
        with (
            without_rounds(catalog.example(name).runnable()) as profile,
            GameEnv(profile, seed=0) as env,
            contextlib.closing(loading.open_game(profile, None, set())) as game,
        ):
            measures = {
                f"{name}, steps/s": functools.partial(bridged, env),
                "  its profile, in this process": functools.partial(in_process, game),
                "  alone": functools.partial(
                    mame_alone, profile.with_name("duel.nes"), game.frame_skip
                )
                if name == "mame"
                else functools.partial(alone, game),
            }
            ours, _, bare = harness.in_turns(measures, asked.rounds).values()
        print(f"  share of its speed alone: {ours / bare:.0%}", flush=True)


if __name__ == "__main__":
    main()
