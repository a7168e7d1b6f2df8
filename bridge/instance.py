"""Sends to and receives from one running game, and notices when it exits or freezes.

After the handshake the socket is used directly. A trip through an event loop would make each
round trip several times slower.
"""

from __future__ import annotations

import contextlib
import os
import queue
import selectors
import socket
import time
from typing import Any

from gdrl.bridge.errors import GameExitedError, GameFrozenError, LaunchError, WindowClosedError
from gdrl.bridge.options import PoolOptions
from gdrl.bridge.process.launcher import GameProcess
from gdrl.bridge.server import Connection, Listener
from gdrl.bridge.wire.protocol import HandshakeTimeoutError, Protocol

#: How often a wait looks at the process and the clock, and lets Ctrl+C through on Windows.
POLL_SECONDS = 0.25
SPIN_SECONDS = 0.006
#: The fewest polls before a timeout, since a machine that wakes finds every deadline passed.
MIN_POLLS = 4

# poll() costs nothing to set up, unlike epoll. Windows has only select().
_Selector = getattr(selectors, "PollSelector", selectors.SelectSelector)
_yield_cpu = getattr(os, "sched_yield", lambda: time.sleep(0))


class Instance:
    """Holds one game's listener, its socket, and its process if gdrl launched it."""

    listener: Listener
    protocol: Protocol

    def __init__(self, index: int, options: PoolOptions) -> None:
        self.index = index
        self.label = "The game" if options.instances == 1 else f"Game instance {index}"
        self.connect_hint = (
            "Is there a Sync node in its scene? If it opens on a menu, name the level with --scene."
        )
        self.process: GameProcess | None = None
        #: When the message that it now has to answer was sent.
        self.sent_at = 0.0
        #: Seconds spent waiting for its answers.
        self.waited = 0.0
        self.timeout = options.timeout
        self._log_due = 0.0
        self._mean_wait = 0.0
        self._heartbeats = 0
        self._sock: socket.socket | None = None

    def try_connect(self, seconds: float) -> bool:
        """Waits up to `seconds` for the handshake to finish. Raises if it never will."""
        try:
            result = self.listener.results.get(timeout=seconds)
        except queue.Empty:
            self._raise_startup_error()
            self._trim_log()
            # Once a game has said hello, the server reports its end, perhaps with its last words.
            if not self.listener.busy:
                self._raise_if_exited(wait=0)
            return False
        self._raise_startup_error()
        if isinstance(result, GameExitedError):
            self._raise_if_exited(wait=2)
        if isinstance(result, HandshakeTimeoutError) and self.process:
            raise self.connect_timeout_error()
        if not isinstance(result, Connection):
            raise result
        self._sock, self.protocol = result.sock, result.protocol
        self._sock.setblocking(False)
        return True

    def connect_timeout_error(self) -> LaunchError:
        waited = f"within {self.timeout:g} s"
        if self.listener.busy or self.listener.hello_timed_out:
            cause = f"connected, but did not finish the handshake {waited}."
        else:
            cause = f"is running, but did not connect {waited}.\n{self.connect_hint}"
        return LaunchError(f"{self.label} {cause} {self._timeout_hint()}{self._log_excerpt()}")

    def can_restart(self) -> bool:
        """Says whether gdrl launched this game, and no watching user closed its window."""
        watched = self.listener.settings.welcome.realtime
        return self.process is not None and not (watched and self.process.exit_code() == 0)

    def send(self, data: bytes) -> None:
        """Sends a message. If the game has exited or frozen, `receive` reports that."""
        assert self._sock
        self.sent_at = time.monotonic()
        if self.sent_at > self._log_due:
            self._trim_log()
        rest: bytes | memoryview = data
        while rest:
            try:
                sent = self._sock.send(rest)
            except BlockingIOError:
                try:
                    self._sleep_until(selectors.EVENT_WRITE)
                except (GameExitedError, GameFrozenError):
                    return
                continue
            except OSError:
                return
            rest = memoryview(rest)[sent:] if sent < len(rest) else b""

    def receive(self) -> Any:
        """Waits for the game's answer: the batches of a step, a `Saved` state or a frame."""
        assert self._sock
        # Waking a sleeping core can take longer than a whole step, so a quick game is watched for.
        since, quick = time.perf_counter(), self._mean_wait < SPIN_SECONDS
        spins = quick and self.listener.settings.welcome.spin_usec
        spin_until = since + SPIN_SECONDS if spins else 0
        while True:
            try:
                data = self._sock.recv(1 << 16)
            except BlockingIOError:
                if time.perf_counter() < spin_until:
                    _yield_cpu()
                else:
                    self._sleep_until(selectors.EVENT_READ)
                continue
            except OSError:
                data = b""
            if not data:
                raise self._exit_error()
            wait = time.perf_counter() - since
            self.protocol.feed(data)
            if (event := self.protocol.next_event()) is not None:
                self._mean_wait += (min(wait, 0.02) - self._mean_wait) / 8
                self.waited += wait
                return event
            if self.protocol.heartbeats != self._heartbeats:
                self._heartbeats, self.sent_at = self.protocol.heartbeats, time.monotonic()

    def disconnect(self) -> bool:
        """Asks the game to quit, and frees the listener. Returns False if none was connected."""
        sock, self._sock = self._sock, None
        if hasattr(self, "listener"):
            self.listener.busy = False
        if sock:
            with sock, contextlib.suppress(OSError):
                sock.send(self.protocol.close())
        return sock is not None

    def _sleep_until(self, event: int) -> None:
        assert self._sock
        polls = 0
        with _Selector() as selector:
            selector.register(self._sock, event)
            while not selector.select(POLL_SECONDS):
                polls += 1
                self._trim_log()
                if self.process and self.process.describe_exit():
                    raise self._exit_error()
                if polls >= MIN_POLLS and self._is_overdue():
                    raise GameFrozenError(
                        f"{self.label} has not answered for {self.timeout:g} s.\nLook for an "
                        f"endless loop in its scripts. {self._timeout_hint()}{self._log_excerpt()}"
                    )

    def _is_overdue(self) -> bool:
        return time.monotonic() - self.sent_at > self.timeout and not self.protocol.hello.may_pause

    def _trim_log(self) -> None:
        self._log_due = time.monotonic() + POLL_SECONDS
        if self.process:
            self.process.log.trim()

    def _exit_error(self) -> GameExitedError:
        cause = (self.process and self.process.describe_exit(2)) or "closed its connection"
        if self.process and not self.can_restart() and not self._quit_hint():
            return WindowClosedError("The game's window was closed.")
        return GameExitedError(f"{self.label} {cause}.{self._quit_hint()}{self._log_excerpt()}")

    def _quit_hint(self) -> str:
        if not self.process or not self.process.log.shows_quit():
            return ""
        return (
            "\nIt called quit() while its scene loaded, or from code that is not GDScript. Call "
            "end_episode() there in its place, or keep the agent from the action that quits."
        )

    def _raise_startup_error(self) -> None:
        if self.process and (problem := self.process.log.startup_error()):
            raise LaunchError(problem)

    def _raise_if_exited(self, wait: float) -> None:
        if self.process and (cause := self.process.describe_exit(wait)):
            self._raise_startup_error()
            details = self._quit_hint() + self._log_excerpt()
            raise LaunchError(f"{self.label} {cause} before it was ready.{details}")

    def _log_excerpt(self) -> str:
        return self.process.log.excerpt() if self.process else ""

    @staticmethod
    def _timeout_hint() -> str:
        return "If it only needs longer, raise `timeout` (--set env.timeout=300)."
