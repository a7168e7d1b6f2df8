"""Accepts games' connections and runs their handshakes concurrently, on an asyncio loop.

The loop has its own thread, so this works inside a running loop too, as in Jupyter.
"""

from __future__ import annotations

import asyncio
import contextlib
import errno
import queue
import socket
import threading
from collections.abc import Callable
from dataclasses import dataclass

from gdrl.bridge.errors import GameError, GameExitedError, LaunchError
from gdrl.bridge.wire import old_dialect, protocol
from gdrl.bridge.wire.protocol import Protocol, RefusedError, Welcome

HELLO_SECONDS = 10.0
#: The limit on peers that have not said hello yet. One more takes the place of the oldest.
MAX_PENDING = 32


@dataclass
class Connection:
    """Holds a game that has finished the handshake. Its socket now belongs to the caller."""

    sock: socket.socket
    protocol: Protocol


@dataclass(frozen=True)
class HandshakeSettings:
    """Says which game a listener accepts, and which settings that game is sent."""

    token: str
    welcome: Welcome
    first_id: int
    #: Seconds from a game's hello until it must have loaded its scene.
    timeout: float
    warn: Callable[[str], None]
    launched: bool = False


class Listener:
    """Listens on one port, and accepts one game at a time."""

    def __init__(self, host: str, port: int, settings: HandshakeSettings) -> None:
        self.sock = listen(host, port)
        self.port: int = self.sock.getsockname()[1]
        self.settings = settings
        #: Set from the game's hello until whoever took its `Connection` is done with it.
        self.busy = False
        #: A peer connected and then said nothing.
        self.hello_timed_out = False
        self.results: queue.SimpleQueue[Connection | GameError] = queue.SimpleQueue()
        #: The handshakes of peers that have not said hello, oldest first.
        self.pending: dict[asyncio.Task[None], None] = {}

    def close(self) -> None:
        self.sock.close()
        while not self.results.empty():
            if isinstance(unclaimed := self.results.get(), Connection):
                unclaimed.sock.close()


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        sock = socket.create_server((host, port), family=family)
    except (OSError, UnicodeError, TypeError) as error:
        # Windows refuses the ports that it reserves for Hyper-V and WSL with EACCES.
        causes = {errno.EADDRINUSE: "is taken", errno.EACCES: "is reserved"}
        if cause := causes.get(getattr(error, "errno", 0)):
            raise LaunchError(
                f"Port {port} {cause}. Is another trainer waiting for Play?\n"
                "Stop it, or choose another port with --port and the same one on the Sync node."
            ) from None
        raise LaunchError(
            f"Cannot listen on {host}: {getattr(error, 'strerror', error)}.\n"
            "The host is an address of this machine, or 0.0.0.0 for all of them."
        ) from None
    sock.setblocking(False)
    return sock


class Server:
    """Runs the event loop that serves every listener, in a background thread."""

    def __init__(self) -> None:
        # Windows' default loop would tie each socket to its completion port for good.
        self._loop = asyncio.SelectorEventLoop()
        self._accepting: dict[Listener, asyncio.Task[None]] = {}
        self._thread = threading.Thread(target=self._run, name="gdrl-server", daemon=True)
        self._thread.start()

    def open(self, host: str, port: int, settings: HandshakeSettings) -> Listener:
        """Listens from now on. Port 0 lets the OS choose."""
        listener = Listener(host, port, settings)
        self._loop.call_soon_threadsafe(self._serve, listener)
        return listener

    def close_listener(self, listener: Listener) -> None:
        self._loop.call_soon_threadsafe(lambda: self._accepting.pop(listener).cancel())

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._loop.stop)
        if threading.current_thread() is not self._thread:
            self._thread.join(5)

    def _run(self) -> None:
        self._loop.run_forever()
        self._loop.run_until_complete(self._cancel_all())
        self._loop.close()

    async def _cancel_all(self) -> None:
        tasks = asyncio.all_tasks() - {asyncio.current_task()}
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def _serve(self, listener: Listener) -> None:
        self._accepting[listener] = self._loop.create_task(self._accept(listener))
        self._accepting[listener].add_done_callback(lambda _: listener.close())

    async def _accept(self, listener: Listener) -> None:
        async with asyncio.TaskGroup() as handshakes:
            while True:
                try:
                    sock, (address, *_) = await self._loop.sock_accept(listener.sock)
                except OSError:  # The peer has gone again, or descriptors have run out.
                    await asyncio.sleep(0.05)
                    continue
                if len(listener.pending) >= MAX_PENDING:
                    next(iter(listener.pending)).cancel()
                handshakes.create_task(self._handshake(listener, sock, address))
                # In a flood, accepting never waits, and no handshake would get its turn.
                await asyncio.sleep(0)

    async def _handshake(self, listener: Listener, sock: socket.socket, address: str) -> None:
        settings = listener.settings
        peer = Protocol(settings.token, settings.first_id, settings.warn, settings.launched)
        with contextlib.ExitStack() as cleanup, contextlib.suppress(OSError):
            cleanup.callback(sock.close)
            if not await self._await_hello(listener, sock, peer, address):
                return
            try:
                await self._await_spec(listener, sock, peer)
            except GameError as error:
                listener.results.put(error)
            else:
                cleanup.pop_all()
                listener.results.put(Connection(sock, peer))

    async def _await_hello(
        self, listener: Listener, sock: socket.socket, peer: Protocol, address: str
    ) -> bool:
        """Returns True for a valid hello. Any other peer is refused with only a warning."""
        task = asyncio.current_task()
        assert task
        listener.pending[task] = None
        try:
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            # A game under a debugger has no timeout, and its machine may vanish meanwhile.
            sock.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
            async with asyncio.timeout(HELLO_SECONDS):
                await self._loop.sock_sendall(sock, old_dialect.GREETING)
                await self._read_event(sock, peer)
            if listener.busy:
                raise RefusedError(f"the trainer on port {listener.port} is busy with another game")
        except TimeoutError:
            listener.hello_timed_out = True
            reason = f"it sent no handshake within {HELLO_SECONDS:g} s"
            listener.settings.warn(f"A connection from {address} was dropped: {reason}.")
        except GameError as error:
            reason = str(error) if isinstance(error, RefusedError) else "it is not a gdrl game"
            listener.settings.warn(f"A connection from {address} was turned away: {reason}.")
            await self._loop.sock_sendall(sock, protocol.refusal(reason))
        else:
            listener.busy = True
            return True
        finally:
            del listener.pending[task]
        return False

    async def _await_spec(self, listener: Listener, sock: socket.socket, peer: Protocol) -> None:
        settings = listener.settings
        try:
            async with asyncio.timeout(None if peer.hello.may_pause else settings.timeout):
                await self._loop.sock_sendall(sock, peer.welcome(settings.welcome))
                await self._read_event(sock, peer)
        except TimeoutError:
            raise protocol.HandshakeTimeoutError(
                f"A game connected, but did not finish the handshake within {settings.timeout:g} s."
            ) from None
        except OSError:
            raise GameExitedError("The game closed its connection.") from None

    async def _read_event(self, sock: socket.socket, peer: Protocol) -> None:
        while peer.next_event() is None:
            data = await self._loop.sock_recv(sock, 1 << 16)
            if not data:
                raise ConnectionResetError
            peer.feed(data)
