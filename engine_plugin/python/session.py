"""Implements the engine's side of docs/protocol.md for one environment."""

from __future__ import annotations

import contextlib
import os
import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from gdrl.bridge.errors import GameExitedError, GameFrozenError, GdrlError
from gdrl.bridge.wire.protocol import VERSION, NeedsDisplayError
from gdrl.engine_plugin.python.agent import Agent, Message
from gdrl.engine_plugin.python.connection import Connection
from gdrl.engine_plugin.python.viewer import Viewer

_TRACEBACK_FRAMES = 4


@dataclass(frozen=True)
class EnvSettings:
    """Holds what is known before the environment is made."""

    action_repeat: int | None
    #: The keys held down in its window, by their names in Tk. The set is kept up to date.
    keys: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class ServedEnv:
    """Holds an environment to serve, and its timing."""

    env: Any
    tick_rate: int
    action_repeat: int
    #: How many of the environment's steps make one. With 1 it repeats actions by itself.
    calls: int = 1


def run(game: str, engine: str, make_env: Callable[[EnvSettings], ServedEnv]) -> None:
    """Serves a game until the trainer is done. A failure is sent to it, and exits with 1."""
    with contextlib.ExitStack() as resources:
        connection = resources.enter_context(contextlib.closing(Connection()))
        token = os.environ.get("GDRL_TOKEN", "").strip()
        identity = {"game": game, "engine": engine, "capabilities": ["snapshots"]}
        connection.send({"type": "hello", "protocol": VERSION, "token": token, **identity})
        if (welcome := connection.receive())["type"] != "welcome":
            sys.exit(f"The trainer refused this game: {welcome.get('message', 'it hung up')}.")
        try:
            _serve(connection, *_start(connection, game, welcome, make_env, resources))
        except (GameExitedError, GameFrozenError) as error:
            sys.exit(str(error))  # An emulator is gone, and a trainer restarts a game that exits.
        except Exception as error:
            needs = "display" if isinstance(error, NeedsDisplayError) else ""
            connection.send({"type": "error", "message": _describe(error), "needs": needs})
            sys.exit(str(error) if isinstance(error, GdrlError) else traceback.format_exc())


def _start(
    connection: Connection,
    game: str,
    welcome: Message,
    make_env: Callable[[EnvSettings], ServedEnv],
    resources: contextlib.ExitStack,
) -> tuple[Agent, Viewer]:
    settings = EnvSettings(welcome["action_repeat"])
    served = make_env(settings)
    resources.callback(getattr(served.env, "close", lambda: None))
    rate = served.tick_rate * served.calls / served.action_repeat
    viewer = Viewer(served.env, game, rate, welcome["realtime"], settings.keys)
    resources.callback(viewer.close)
    connection.spin_seconds, connection.idle = welcome["spin_usec"] / 1e6, viewer.process_events
    agent = Agent(served.env, served.calls, welcome, viewer.show)
    pace = {"tick_rate": served.tick_rate, "action_repeat": served.action_repeat}
    roster = {"policies": [agent.policy.describe()], "agents": [[0, 0, game]]}
    modes = {"autoreset": welcome["autoreset"], "renders": viewer.can_render}
    connection.send({"type": "spec", **modes, **pace, **roster})
    return agent, viewer


def _serve(connection: Connection, agent: Agent, viewer: Viewer) -> None:
    while (kind := (message := connection.receive())["type"]) not in ("close", "error"):
        if "params" in message:
            agent.episode_state.params = message["params"]
        if kind == "act":
            connection.send({"type": "step", "batches": [agent.act(message["actions"][0])]})
        elif kind == "reset":
            connection.send(_reset(agent, message))
        elif kind == "save":
            connection.send({"type": "state", "state": agent.save()})
        elif kind == "render":
            frame = viewer.render()
            connection.send({"type": "frame", "shape": frame.shape, "pixels": frame.tobytes()})
        elif kind == "load":
            agent.load(message["state"])
            connection.send({"type": "state", "state": b""})
        else:
            raise GdrlError(f'This game does not know the message "{kind}".\nUpgrade its gdrl.')


def _reset(agent: Agent, message: Message) -> Message:
    now = agent.episode_state
    if "origin" in message:
        now.seed, now.episode = message["origin"]
    elif message["seed"] is not None:
        now.seed, now.episode = message["seed"], -1
    now.options, origin = message["options"], [now.seed, now.episode]
    batch = agent.rest() if message.get("resting") else agent.begin()
    return {"type": "step", "batches": [batch], "origin": origin}


def _describe(error: Exception) -> str:
    if isinstance(error, GdrlError):
        return str(error)
    calls = traceback.extract_tb(error.__traceback__)
    own = [call for call in calls if not call.filename.startswith(os.path.dirname(__file__))]
    places = (f"  at {c.filename}:{c.lineno}, in {c.name}" for c in own[::-1][:_TRACEBACK_FRAMES])
    return "\n".join([f"The game raised {type(error).__name__}: {error}", *places])
