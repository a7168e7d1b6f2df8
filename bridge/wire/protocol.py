"""Implements the server's side of docs/protocol.md as a state machine that does no I/O."""

from __future__ import annotations

import hmac
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import PurePath
from typing import Any

import msgpack
import numpy as np

from gdrl.bridge.ahead import Span
from gdrl.bridge.batch import Batch
from gdrl.bridge.errors import ConfigError, GameError
from gdrl.bridge.roster import Roster
from gdrl.bridge.spec import Autoreset, GameSpec, PolicySpec
from gdrl.bridge.wire import limits, old_dialect
from gdrl.bridge.wire.decoding import BatchDecoder
from gdrl.bridge.wire.framing import FrameReader, frame

VERSION = 1
#: The most characters of an error or a warning that are shown.
MAX_TEXT = 4000
_MALFORMED = (AttributeError, LookupError, TypeError, ValueError, OverflowError, RecursionError)


@dataclass(frozen=True)
class Welcome:
    """Holds the settings that the server sends a game in answer to its hello."""

    seed: int
    autoreset: Autoreset
    action_repeat: int | None = None
    params: Mapping[str, Any] = field(default_factory=dict)
    realtime: bool = False
    spin_usec: int = 0
    demonstrate: bool = False
    fixed_agents: bool = False
    #: How often a game that has nobody to decide, as in a pause, says that it is alive.
    heartbeat_msec: int = 0
    #: For a game that gdrl did not launch: how it should have been started.
    scene: str | None = None
    args: Sequence[str] = ()
    user_data: str | None = None
    #: Ticks from a decision to its action, by team. The last holds for all later teams.
    reaction_delays: Sequence[int] = ()
    #: By the name of a stat: the property whose last value each episode records.
    stats: Mapping[str, str] = field(default_factory=dict)
    #: Whether the server understands `inspect`.
    sends_scores: bool = True


@dataclass(frozen=True)
class Saved:
    """Holds a game's answer to a save or a load. `state` is None if the game could not do it."""

    state: bytes | None


@dataclass(frozen=True)
class Hello:
    """Holds a game's first message, which says what it is and what it supports."""

    game: str
    engine: str
    capabilities: frozenset[str]
    #: The version of gdrl's Godot addon, or "" for any other plugin.
    addon: str = ""

    @property
    def may_pause(self) -> bool:
        """Under the editor's debugger, a breakpoint looks just like a frozen game."""
        return "debugger" in self.capabilities


Event = Hello | GameSpec | list[Batch] | Saved | np.ndarray


class RefusedError(GameError):
    """The peer is not the game that this port is waiting for."""


class HandshakeTimeoutError(GameError):
    """The peer said hello, but did not finish the handshake in time."""


class NeedsDisplayError(GameError):
    """The game has a camera, or another use for a display, and was started with none."""


class NeedsDrawingError(NeedsDisplayError):
    """The game's logic depends on what is drawn, so every tick must be."""


class State(Enum):
    """Says which message a connection is waiting for, if any."""

    AWAITING_HELLO = auto()
    GREETED = auto()
    AWAITING_SPEC = auto()
    IDLE = auto()
    AWAITING_STEP = auto()
    AWAITING_STATE = auto()
    AWAITING_FRAME = auto()


#: The message that each state waits for, and the state that it leads to.
_EXPECTED = {
    State.AWAITING_HELLO: ("hello", State.GREETED),
    State.AWAITING_SPEC: ("spec", State.IDLE),
    State.AWAITING_STEP: ("step", State.IDLE),
    State.AWAITING_STATE: ("state", State.IDLE),
    State.AWAITING_FRAME: ("frame", State.IDLE),
}
_AT_ANY_TIME = ("error", "warning", "heartbeat", "inspect")
_NEEDS = {"display": NeedsDisplayError, "drawing": NeedsDrawingError}


def encode(message: dict[str, Any]) -> bytes:
    try:
        limits.check_depth(message)
        return frame(msgpack.packb(message, default=_plain))
    except (TypeError, ValueError, OverflowError) as error:
        raise ConfigError(
            f"Cannot send this to the game: {error}.\n"
            "Params and options may hold numbers, text, bools, lists and dicts."
        ) from None


def _plain(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, PurePath):
        return str(value)
    raise TypeError(f"{value!r} is not plain data")


def refusal(reason: str) -> bytes:
    return encode({"type": "error", "message": reason})


class _MsgpackDialect:
    """Encodes and decodes the messages of gdrl's own protocol."""

    has_token = True
    frame_limit = limits.MAX_FRAME

    def __init__(self) -> None:
        self._packer = msgpack.Packer(default=np.ndarray.tobytes)

    def read(self, body: bytearray) -> Iterator[dict[str, Any]]:
        yield limits.unpack(body)

    def write(self, message: dict[str, Any]) -> bytes:
        return frame(self._packer.pack(message)) if message["type"] == "act" else encode(message)


class Protocol:
    """Tracks the state of one connection. Methods that return bytes give what must be sent."""

    hello: Hello
    spec: GameSpec

    def __init__(
        self, token: str, first_id: int, warn: Callable[[str], None], launched: bool = False
    ) -> None:
        """`launched` says that the port is on loopback, and was told to one game alone."""
        self.state = State.AWAITING_HELLO
        self.roster = Roster(first_id)
        #: Where the game's last reset began from, in its own terms.
        self.origin: Any = None
        #: Params that wait to be sent with the next step or reset.
        self.new_params: Mapping[str, Any] | None = None
        #: Whether the game said that it can start in another scene.
        self.takes_scene = False
        self.takes_user_data = False
        self.takes_reaction_delays = False
        #: Whether it said that it can send a picture of itself.
        self.renders = False
        self.runs_ahead = False
        #: The steps that the game played by itself before its last answer.
        self.played: list[Span] = []
        #: Counts the game's signs of life during long steps.
        self.heartbeats = 0
        #: The agent that the game's inspector shows, if it is open.
        self.inspected: int | None = None
        self._body = self._last_step = bytearray()
        self._warn, self._token, self._launched = warn, token, launched
        self._dialect: _MsgpackDialect | old_dialect.OldDialect = _MsgpackDialect()
        self._frames = FrameReader(limits.MAX_HELLO)
        self._unread: Iterator[dict[str, Any]] = iter(())
        self._decoder = BatchDecoder(self.roster)
        self._autoreset = Autoreset.SAME_STEP

    def feed(self, data: bytes) -> None:
        self._frames.feed(data)

    def next_event(self) -> Event | None:
        """Returns the game's next answer, or None if more bytes are needed."""
        try:
            while True:
                for message in self._unread:
                    if (event := self._handle(message)) is not None:
                        return event
                if (body := self._frames.next_frame()) is None:
                    return None
                if self.state is State.AWAITING_HELLO and old_dialect.recognises(body):
                    self._dialect = old_dialect.OldDialect(self._launched)
                self._body, self._unread = body, self._dialect.read(body)
        except _MALFORMED as error:
            raise GameError(f"The game sent a message that is not valid: {error}.") from None

    def welcome(self, settings: Welcome) -> bytes:
        self._transition(State.GREETED, State.AWAITING_SPEC)
        self._frames.limit = self._dialect.frame_limit
        self._autoreset = settings.autoreset
        return self._dialect.write({"type": "welcome", "protocol": VERSION, **vars(settings)})

    def reset(
        self,
        seed: int | None,
        options: Mapping[str, Any],
        resting: Sequence[int] = (),
        origin: Any = None,
    ) -> bytes:
        """Encodes a reset. The agents in `resting` begin one step after the others."""
        late = [agent - self.roster.first_id for agent in resting]
        more = {name: value for name, value in (("resting", late), ("origin", origin)) if value}
        data = self._write({"type": "reset", "seed": seed, "options": dict(options), **more})
        self._transition(State.IDLE, State.AWAITING_STEP)
        self._decoder.step = 0
        return data

    def act(
        self,
        actions: Sequence[Sequence[np.ndarray]],
        ids: Sequence[np.ndarray] | None = None,
        ahead: Mapping[str, Any] | None = None,
    ) -> bytes:
        """Encodes actions: for each policy, an array of the wire's type for each key."""
        self._transition(State.IDLE, State.AWAITING_STEP)
        self._decoder.step += 1
        message: dict[str, Any] = {"type": "act", "actions": actions}
        if ids is not None:
            first = self.roster.first_id
            message["ids"] = [(part - first).astype("<i4").tobytes() for part in ids]
        if ahead:
            message["ahead"] = ahead
        return self._write(message)

    def scores(self, fields: Mapping[str, Any]) -> bytes:
        """Encodes what the policy thinks of the inspected agent's choices. It has no answer."""
        agent = (self.inspected or 0) - self.roster.first_id
        return self._dialect.write({"type": "scores", "agent": agent, **fields})

    def save(self) -> bytes:
        self._transition(State.IDLE, State.AWAITING_STATE)
        return self._dialect.write({"type": "save"})

    def load(self, state: bytes, step: int) -> bytes:
        self._transition(State.IDLE, State.AWAITING_STATE)
        self._decoder.step = step
        return self._dialect.write({"type": "load", "state": state})

    def render(self) -> bytes:
        self._transition(State.IDLE, State.AWAITING_FRAME)
        return self._dialect.write({"type": "render"})

    def last_answer(self) -> tuple[int, list[Batch]]:
        """Returns the last step's number and batches, decoded anew as the caller owns those."""
        message = {"batches": limits.unpack(self._last_step)["batches"]}
        return self._decoder.step, self._decoder.decode_batches(self.spec.policies, message)

    def close(self) -> bytes:
        return self._dialect.write({"type": "close"})

    def _write(self, message: dict[str, Any]) -> bytes:
        if self.new_params is not None:
            message["params"], self.new_params = dict(self.new_params), None
        return self._dialect.write(message)

    def _transition(self, current: State, to: State) -> None:
        if self.state is not current:
            raise RuntimeError(f"The connection is {self.state.name}, not {current.name}.")
        self.state = to

    def _handle(self, message: dict[str, Any]) -> Event | None:
        expected, then = _EXPECTED.get(self.state, (None, self.state))
        kind = message["type"]
        if kind != expected:
            if kind not in _AT_ANY_TIME or self.state is State.AWAITING_HELLO:
                raise ValueError(f'"{kind}" is out of turn')
            if kind == "error":
                failure = _NEEDS.get(str(message.get("needs")), GameError)
                raise failure(str(message["message"])[:MAX_TEXT])
            if kind == "heartbeat":
                self.heartbeats += 1
            elif kind == "inspect":
                agent = message["agent"]
                self.inspected = None if agent is None else self.roster.first_id + int(agent)
            else:
                self._warn(str(message["message"])[:MAX_TEXT])
            return None
        event: Event
        if kind == "step":
            self.played = list(map(self._read_span, message.get("played", ())))
            self.roster.update(message, len(self.spec.policies))
            event = self._decoder.decode_batches(self.spec.policies, message)
            self._last_step, self.origin = self._body, message.get("origin", self.origin)
        elif kind == "state":
            event = Saved(None if message["state"] is None else bytes(memoryview(message["state"])))
        elif kind == "frame":
            height, width, _ = message["shape"]
            event = np.frombuffer(message["pixels"], np.uint8).reshape(height, width, 3).copy()
        elif kind == "spec":
            event = self.spec = self._read_spec(message)
        else:
            event = self.hello = self._read_hello(message)
        self.state = then
        return event

    def _read_span(self, span: dict[str, Any]) -> Span:
        (policy,) = self.spec.policies
        self.roster.update(span, 1)
        return self._decoder.decode_span(policy, span)

    def _read_hello(self, message: dict[str, Any]) -> Hello:
        token = str(message.get("token", ""))
        required = self._token and (self._dialect.has_token or not self._launched)
        if required and not hmac.compare_digest(token.encode(), self._token.encode()):
            raise RefusedError("its token is not the trainer's")
        if message["protocol"] < VERSION:
            raise ValueError(f"there is no protocol version {message['protocol']}")
        capabilities = frozenset(map(str, message.get("capabilities", ())))
        engine = str(message["engine"])
        addon = str(message.get("addon", ""))[:32]
        return Hello(str(message["game"]), engine, capabilities, addon)

    def _read_spec(self, message: dict[str, Any]) -> GameSpec:
        if message["autoreset"] != self._autoreset:
            raise ValueError(f"it cannot serve {self._autoreset} autoreset")
        policies = tuple(map(PolicySpec.parse, message["policies"]))
        tick_rate, repeat = int(message["tick_rate"]), message["action_repeat"]
        repeat = None if repeat is None else int(repeat)
        if not policies or tick_rate < 1 or (repeat is not None and repeat < 1):
            raise ValueError("it needs a policy, a tick rate and an action repeat")
        self.roster.update(message, len(policies))
        if not all(map(self.roster.of_policy, range(len(policies)))):
            raise ValueError("each policy needs an agent")
        self.takes_scene = message.get("takes_scene") is True
        self.takes_user_data = message.get("takes_user_data") is True
        self.takes_reaction_delays = message.get("takes_reaction_delays") is True
        self.renders = message.get("renders") is True
        self.runs_ahead = message.get("runs_ahead") is True
        identity = self.hello.game, self.hello.engine, self.hello.capabilities
        return GameSpec(*identity, tick_rate, repeat, self._autoreset, policies)
