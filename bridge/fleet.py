"""Brings the instances of one game up, and takes them down."""

from __future__ import annotations

import contextlib
import logging
import os
import secrets
import tempfile
import time
from pathlib import Path

from gdrl.bridge.errors import ConfigError, GameError, GameExitedError
from gdrl.bridge.instance import GLANCE_SECONDS, Instance
from gdrl.bridge.launcher import Game, GameProcess
from gdrl.bridge.options import PoolOptions, instance_seed
from gdrl.bridge.protocol import Welcome
from gdrl.bridge.reaper import Reaper
from gdrl.bridge.server import Server

USUAL_TICK_RATE = 60
#: An agent's id has its instance's index above this many bits.
ID_BITS = 32
#: How long a game watches for our answer before it sleeps, where each has a core to itself.
SPIN_USEC = 1000

log = logging.getLogger("gdrl")


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class Fleet:
    """Returns with every instance connected, or raises and leaves nothing running."""

    def __init__(self, game: Game | None, options: PoolOptions) -> None:
        if game is None and options.instances != 1:
            raise ConfigError("The editor runs one instance.\nFor more, name a build or a project.")
        self.instances: list[Instance] = []
        self._options = options
        self._owner = os.getpid()
        self._resources = contextlib.ExitStack()
        try:
            self._listen(launching=game is not None)
            if game is None:
                self._wait_for_play()
            else:
                self._launch(game)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        # A forked child inherits this object, but the games are not its to end.
        if os.getpid() == self._owner:
            with self._resources:
                self._stop_all()

    def _listen(self, launching: bool) -> None:
        options = self._options
        seed = secrets.randbits(31) if options.seed is None else options.seed
        server = self._resources.enter_context(contextlib.closing(Server()))
        for index in range(options.instances):
            welcome = Welcome(
                instance_seed(seed, index),
                options.autoreset,
                options.action_repeat,
                dict(options.params),
                realtime=options.watch and index == 0,
                spin_usec=SPIN_USEC if options.instances < usable_cores() else 0,
            )
            port, token = (0, secrets.token_hex(16)) if launching else (options.port, "")
            door = server.open(port, token, welcome, first_id=index << ID_BITS)
            label = "The game" if options.instances == 1 else f"Game instance {index}"
            self.instances.append(Instance(door, label, options.timeout))

    def _wait_for_play(self) -> None:
        (game,) = self.instances
        log.info("Waiting for a game on port %d. Press Play in the Godot editor.", game.door.port)
        while True:
            try:
                if game.try_connect(GLANCE_SECONDS):
                    return
            except GameExitedError:
                game.hang_up()

    def _launch(self, game: Game) -> None:
        logs = self._options.log_dir or Path(
            self._resources.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
        )
        logs.mkdir(parents=True, exist_ok=True)
        reaper = self._resources.enter_context(contextlib.closing(Reaper()))
        self._start_all(game, USUAL_TICK_RATE, logs, reaper)
        # Frames must match ticks from the command line on, but only the game knows its rate.
        if (rate := self.instances[0].protocol.spec.tick_rate) != USUAL_TICK_RATE:
            self._stop_all()
            self._start_all(game, rate, logs, reaper)
        for other in self.instances[1:]:
            if other.protocol.spec != self.instances[0].protocol.spec:
                raise GameError(
                    f"{other.label} has other policies or spaces than instance 0.\n"
                    "They must not depend on chance."
                )

    def _start_all(self, game: Game, tick_rate: int, logs: Path, reaper: Reaper) -> None:
        for index, instance in enumerate(self.instances):
            door = instance.door
            variables = {
                **game.variables,
                "GDRL_PORT": str(door.port),
                "GDRL_TOKEN": door.token,
                "GDRL_SEED": str(door.welcome.seed),
            }
            command = (game if index == 0 else Game(game.program)).command(tick_rate)
            instance.process = GameProcess(
                command, variables, logs / f"instance-{index}.log", reaper
            )
        waiting, deadline = self.instances, time.monotonic() + self._options.timeout
        while waiting:
            if time.monotonic() > deadline:
                raise waiting[0].never_connected()
            glance = GLANCE_SECONDS / len(waiting)
            waiting = [instance for instance in waiting if not instance.try_connect(glance)]

    def _stop_all(self) -> None:
        """Those that can hear are asked to quit, and have a moment to do it."""
        asked = [instance.hang_up() for instance in self.instances]
        deadline = time.monotonic() + self._options.grace
        for instance, heard in zip(self.instances, asked, strict=True):
            if instance.process:
                instance.process.stop(max(0, deadline - time.monotonic()) if heard else 0)
