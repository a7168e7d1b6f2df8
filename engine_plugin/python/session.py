"""The engine's side of the protocol in docs/protocol.md, for one environment."""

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
from gdrl.engine_plugin.python.link import Link
from gdrl.engine_plugin.python.viewer import Viewer

_SHOWN_CALLS = 4


@dataclass(frozen=True)
class Setup:
    """What is known before the environment is made."""

    action_repeat: int | None
    #: Those held down in its window, by their names in Tk. It is kept up to date.
    keys: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class Hosted:
    env: Any
    tick_rate: int
    action_repeat: int
    #: How many of the environment's steps make one. With 1 it repeats actions by itself.
    calls: int = 1


def run(game: str, engine: str, host: Callable[[Setup], Hosted]) -> None:
    """A failure goes to the trainer, and exits with 1."""
    with contextlib.ExitStack() as resources:
        link = resources.enter_context(contextlib.closing(Link()))
        token = os.environ.get("GDRL_TOKEN", "").strip()
        identity = {"game": game, "engine": engine, "capabilities": ["snapshots"]}
        link.send({"type": "hello", "protocol": VERSION, "token": token, **identity})
        if (welcome := link.receive())["type"] != "welcome":
            sys.exit(f"The trainer refused this game: {welcome.get('message', 'it hung up')}.")
        try:
            _serve(link, _start(link, game, welcome, host, resources))
        except (GameExitedError, GameFrozenError) as error:
            sys.exit(str(error))  # An emulator is gone, and a trainer restarts a game that exits.
        except Exception as error:
            needs = "display" if isinstance(error, NeedsDisplayError) else ""
            link.send({"type": "error", "message": _describe(error), "needs": needs})
            sys.exit(str(error) if isinstance(error, GdrlError) else traceback.format_exc())


def _start(
    link: Link,
    game: str,
    welcome: Message,
    host: Callable[[Setup], Hosted],
    resources: contextlib.ExitStack,
) -> Agent:
    setup = Setup(welcome["action_repeat"])
    hosted = host(setup)
    resources.callback(getattr(hosted.env, "close", lambda: None))
    rate = hosted.tick_rate * hosted.calls / hosted.action_repeat
    viewer = Viewer(hosted.env, game, rate, welcome["realtime"], setup.keys)
    resources.callback(viewer.close)
    link.spin_seconds, link.idle = welcome["spin_usec"] / 1e6, viewer.respond
    agent = Agent(hosted.env, hosted.calls, welcome, viewer.show)
    pace = {"tick_rate": hosted.tick_rate, "action_repeat": hosted.action_repeat}
    cast = {"policies": [agent.policy.describe()], "agents": [[0, 0, game]]}
    link.send({"type": "spec", "autoreset": welcome["autoreset"], **pace, **cast})
    return agent


def _serve(link: Link, agent: Agent) -> None:
    while (kind := (message := link.receive())["type"]) not in ("close", "error"):
        if "params" in message:
            agent.progress.params = message["params"]
        if kind == "act":
            link.send({"type": "step", "batches": [agent.act(message["actions"][0])]})
        elif kind == "reset":
            link.send(_reset(agent, message))
        elif kind == "save":
            link.send({"type": "state", "state": agent.save()})
        elif kind == "load":
            agent.load(message["state"])
            link.send({"type": "state", "state": b""})
        else:
            raise GdrlError(f'This game does not know the message "{kind}".\nUpgrade its gdrl.')


def _reset(agent: Agent, message: Message) -> Message:
    now = agent.progress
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
    places = (f"  at {c.filename}:{c.lineno}, in {c.name}" for c in own[::-1][:_SHOWN_CALLS])
    return "\n".join([f"The game raised {type(error).__name__}: {error}", *places])
