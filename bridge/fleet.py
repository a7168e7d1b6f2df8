"""Starts, restarts and stops the instances of one game."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import json
import logging
import math
import os
import secrets
import shutil
import tempfile
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from gdrl.bridge import versions
from gdrl.bridge.errors import ConfigError, GameError, GameExitedError, GdrlError, LaunchError
from gdrl.bridge.instance import POLL_SECONDS, Instance
from gdrl.bridge.options import LOOPBACK, PoolOptions, instance_seed
from gdrl.bridge.process import scenes, screen, user_data
from gdrl.bridge.process.game_log import GameLog
from gdrl.bridge.process.launcher import Game, GameProcess, RenderMode
from gdrl.bridge.process.pinning import Pinning
from gdrl.bridge.process.reaper import Reaper
from gdrl.bridge.server import HandshakeSettings, Server
from gdrl.bridge.wire import old_dialect
from gdrl.bridge.wire.protocol import (
    HandshakeTimeoutError,
    NeedsDisplayError,
    NeedsDrawingError,
    Welcome,
)

DEFAULT_TICK_RATE = 60
#: An agent's id has its instance's index above this many bits.
ID_BITS = 32
#: How long a game polls for our answer before it sleeps, where each has a core to itself.
SPIN_USEC = 1000
#: The wait before a hint is logged. Most games connect in well under a second.
HINT_SECONDS = 8.0

log = logging.getLogger("gdrl")


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class Fleet:
    """Launches and connects every instance. If that fails, it leaves nothing running."""

    def __init__(self, game: Game | None, options: PoolOptions) -> None:
        if game is None and options.instances != 1:
            raise ConfigError("The editor runs one instance.\nFor more, name a build or a project.")
        self._options = options
        self._user_data = user_data.checked(options.user_data) if options.user_data else None
        self.params = dict(options.params)
        self._seed = secrets.randbits(31) if options.seed is None else options.seed
        self._restarts: Counter[int] = Counter()
        # Every instance, and every restart, meets the same script errors.
        self._warn = functools.lru_cache(1000)(functools.partial(log.warning, "%s"))
        self._owner = os.getpid()
        self._resources = contextlib.ExitStack()
        self.instances = [Instance(index, options) for index in range(options.instances)]
        self.pinning = Pinning(self._pinnable_pids)
        try:
            self._server = self._resources.enter_context(contextlib.closing(Server()))
            if game is None:
                self._wait_for_play()
            else:
                self._launch(game)
        except BaseException:
            self.close()
            raise

    def relaunch(self, instance: Instance, cause: GdrlError | None = None) -> None:
        """Restarts an instance with a new seed, so that it does not repeat its episodes."""
        self._stop([instance], grace=0)
        if isinstance(cause, NeedsDrawingError):
            self._use_display(RenderMode.WINDOW)
        elif isinstance(cause, NeedsDisplayError):
            self._use_display(RenderMode.CAMERAS)
        self._restarts[instance.index] += 1
        self._start([instance])
        self._check_spec(instance, "after its restart than before")

    def set_params(self, params: Mapping[str, Any]) -> None:
        self.params = dict(params)
        for instance in self.instances:
            instance.protocol.new_params = self.params

    def close(self) -> None:
        # A forked child inherits this object, but the games are not its to end.
        if os.getpid() == self._owner:
            with self._resources:
                self._stop(self.instances, self._options.grace)

    def _pinnable_pids(self) -> list[int]:
        games = [] if self._options.watch else self.instances
        processes = (game.process for game in games if game.process)
        return [process.pid for process in processes if process.exit_code() is None]

    def _handshake_settings(self, index: int, token: str, launched: bool) -> HandshakeSettings:
        options = self._options
        welcome = Welcome(
            instance_seed(self._seed, index, self._restarts[index]),
            options.autoreset,
            options.action_repeat,
            self.params,
            realtime=options.watch and index == 0,
            spin_usec=SPIN_USEC if options.spin and options.instances < usable_cores() else 0,
            demonstrate=options.demonstrate,
            fixed_agents=options.fixed_agents,
            heartbeat_msec=math.ceil(min(options.timeout / 4, 5) * 1000),
            reaction_delays=options.reaction_delays if any(options.reaction_delays) else (),
            stats=dict(options.stats),
        )
        if not launched:
            scene = options.scene and scenes.resource_path(options.scene, None)
            welcome = dataclasses.replace(
                welcome, scene=scene, args=list(options.args), user_data=self._user_data
            )
        first_id = index << ID_BITS
        return HandshakeSettings(token, welcome, first_id, options.timeout, self._warn, launched)

    def _wait_for_play(self) -> None:
        (game,), host, port = self.instances, self._options.host, self._options.port
        game.listener = self._server.open(
            host, port, self._handshake_settings(0, self._options.required_token(), launched=False)
        )
        if host == LOOPBACK:
            log.info("Waiting for a game on port %d. Press Play in the Godot editor.", port)
        else:
            log.info(
                "Waiting for a game on %s, port %d. Set Host and Token on its Sync node, or "
                "GDRL_HOST and GDRL_TOKEN in its environment. Press Play, or start it.",
                *(host, port),
            )
        while True:
            try:
                if game.try_connect(POLL_SECONDS):
                    self._check_addon(bool(self._options.scene or self._options.args))
                    self._check_reaction_delays()
                    return
            except GameExitedError:
                game.disconnect()
            except HandshakeTimeoutError as error:
                log.warning("%s Still waiting for one.", error)
                game.disconnect()

    def _launch(self, game: Game) -> None:
        if self._options.host != LOOPBACK:
            log.warning("host is for a game that you start yourself. Launched ones use loopback.")
        scratch = tempfile.TemporaryDirectory(prefix="gdrl-", ignore_cleanup_errors=True)
        self._scratch = Path(self._resources.enter_context(scratch))
        self._logs = self._options.log_dir or self._scratch
        self._logs.mkdir(parents=True, exist_ok=True)
        self._reaper = self._resources.enter_context(contextlib.closing(Reaper()))
        self._game = game.starting_with(self._options.scene, self._options.args)
        self._tick_rate = DEFAULT_TICK_RATE
        if self._options.renders and game.is_godot:
            self._use_display(RenderMode.WINDOW)
        elif game.render_mode is not RenderMode.NONE:
            self._use_display(game.render_mode)
        self._start_with_what_it_needs()
        self._check_addon(self._game.scene_for_addon is not None)
        self._check_reaction_delays()
        if self._options.renders and not self.instances[0].protocol.renders:
            raise LaunchError(
                "This game cannot render.\nFor a Godot game, run `gdrl addon install PROJECT`. "
                'A Python game needs a render() that returns a picture, or render_mode="rgb_array".'
            )
        if "render_loop" in self.instances[0].protocol.spec.capabilities:
            self._stop(self.instances, 0)
            self._use_display(RenderMode.EVERY_TICK)
            self._start(self.instances)
        # Frames must match ticks from the command line on, but only the game knows its rate.
        rate = self.instances[0].protocol.spec.tick_rate
        if game.is_godot and rate != DEFAULT_TICK_RATE:
            self._stop(self.instances, self._options.grace)
            self._tick_rate = rate
            self._start(self.instances)
        self._spec = self.instances[0].protocol.spec
        for other in self.instances[1:]:
            self._check_spec(other, "than instance 0")

    def _start_with_what_it_needs(self) -> None:
        """Starts the instances, and again with a display or with drawing if the game asks."""
        try:
            self._start(self.instances)
        except NeedsDisplayError as need:
            draws = isinstance(need, NeedsDrawingError)
            wanted = RenderMode.WINDOW if draws else RenderMode.CAMERAS
            if self._game.render_mode in (wanted, RenderMode.WINDOW):
                raise
            if draws:
                self._warn(
                    f"{need}\nSo every tick is drawn, which makes training many times slower."
                )
            self._stop(self.instances, 0)
            self._use_display(wanted)
            self._start_with_what_it_needs()

    def _check_addon(self, chooses_start: bool) -> None:
        addon = self.instances[0].protocol.hello.addon
        if addon and (problem := versions.mismatch(addon)):
            self._warn(problem)
        protocol = self.instances[0].protocol
        lacks_user_data = self._user_data and not protocol.takes_user_data
        if lacks_user_data or (chooses_start and not protocol.takes_scene):
            raise LaunchError(
                "gdrl cannot choose this game's scene, arguments or user data.\nFor a Godot game, "
                "run `gdrl addon install PROJECT`, and export it again if it is a build."
            )

    def _check_reaction_delays(self) -> None:
        protocol = self.instances[0].protocol
        if any(self._options.reaction_delays) and not protocol.takes_reaction_delays:
            raise LaunchError(
                "This game cannot delay its actions, so leave out the reaction delay.\n"
                "A Godot game can, after `gdrl addon install PROJECT` and a new export."
            )

    def _use_display(self, render_mode: RenderMode) -> None:
        self._game = dataclasses.replace(self._game, render_mode=render_mode)
        if not screen.has_screen() and "DISPLAY" not in self._game.variables:
            variables = self._resources.enter_context(screen.virtual_screen())
            # Threads cost more than they save on small pictures.
            threads = {"LP_NUM_THREADS": os.environ.get("LP_NUM_THREADS", "0")}
            threads = {} if render_mode is RenderMode.WINDOW else threads
            variables = {**threads, **self._game.variables, **variables}
            self._game = dataclasses.replace(self._game, variables=variables)

    def _check_spec(self, instance: Instance, than: str) -> None:
        if instance.protocol.spec != self._spec:
            raise GameError(
                f"{instance.label} has other policies or spaces {than}.\n"
                "They must not depend on chance, and the build must stay the same during a run."
            )

    def _start(self, instances: Sequence[Instance]) -> None:
        for instance in instances:
            self._spawn(instance)
        waiting, began, hinted = instances, time.monotonic(), False
        while waiting:
            if (waited := time.monotonic() - began) > self._options.timeout:
                raise waiting[0].connect_timeout_error()
            if waited > HINT_SECONDS and not hinted and not waiting[0].listener.busy:
                hinted = True
                log.info("%s has not connected yet. %s", waiting[0].label, waiting[0].connect_hint)
            poll_seconds = POLL_SECONDS / len(waiting)
            waiting = [instance for instance in waiting if not instance.try_connect(poll_seconds)]

    def _spawn(self, instance: Instance) -> None:
        """Starts a process on a new port, which no earlier process can connect to."""
        if instance.process:
            self._server.close_listener(instance.listener)
        settings = self._handshake_settings(instance.index, secrets.token_hex(16), launched=True)
        instance.listener = self._server.open(LOOPBACK, 0, settings)
        variables = {
            **self._game.variables,
            "GDRL_HOST": LOOPBACK,
            "GDRL_PORT": str(instance.listener.port),
            "GDRL_TOKEN": settings.token,
            "GDRL_SEED": str(settings.welcome.seed),
            "GDRL_SCENE": self._game.scene_for_addon or "",
            "GDRL_BOT": "" if self._options.bot is None else json.dumps(self._options.bot),
        }
        game = self._game if instance.index == 0 else dataclasses.replace(self._game, visible=False)
        engine_log = self._scratch / f"godot-{instance.index}.log"
        output = GameLog(self._logs / f"instance-{instance.index}.log", engine_log)
        seed, repeat = settings.welcome.seed, settings.welcome.action_repeat
        for_old_addon = old_dialect.arguments(instance.listener.port, seed, repeat)
        command = game.command(self._tick_rate, ["--log-file", str(engine_log), *for_old_addon])
        if game.is_godot:
            home = self._scratch / f"data-{instance.index}"
            shutil.rmtree(home, ignore_errors=True)
            home.mkdir(exist_ok=True)
            variables |= user_data.variables(home) | {"GDRL_USER_DATA": self._user_data or ""}
        else:
            instance.connect_hint = "Does it call serve()?"
            # The log is read as UTF-8, and on Windows a print() could not spell every letter.
            variables |= {"GDRL_MOVIE": str(game.movie or ""), "PYTHONIOENCODING": "utf-8"}
        instance.process = GameProcess(command, variables, output, self._reaper)

    @staticmethod
    def _stop(instances: Sequence[Instance], grace: float) -> None:
        """Asks the connected games to quit, and kills any that remain after `grace` seconds."""
        asked = [instance.disconnect() for instance in instances]
        deadline = time.monotonic() + grace
        for instance, was_asked in zip(instances, asked, strict=True):
            if instance.process:
                instance.process.stop(max(0, deadline - time.monotonic()) if was_asked else 0)
