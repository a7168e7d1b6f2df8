"""Accepts games and shakes hands with them, all at once, on an event loop of its own.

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
#: Peers that have not said hello yet. One more takes the place of the oldest.
MAX_STRANGERS = 32


@dataclass
class Arrival:
    """A game that has finished the handshake. Its socket now belongs to the caller."""

    sock: socket.socket
    protocol: Protocol


@dataclass(frozen=True)
class Terms:
    """Whom a door lets in, and what it tells them."""

    token: str
    welcome: Welcome
    first_id: int
    #: Seconds from a game's hello until it must have loaded its scene.
    timeout: float
    warn: Callable[[str], None]
    launched: bool = False


class Door:
    """A listening port, which lets in one game at a time."""

    def __init__(self, host: str, port: int, terms: Terms) -> None:
        self.listener = listen(host, port)
        self.port: int = self.listener.getsockname()[1]
        self.terms = terms
        #: Set from the game's hello until whoever took its `Arrival` is done with it.
        self.occupied = False
        #: A peer connected and then said nothing.
        self.met_silence = False
        self.results: queue.SimpleQueue[Arrival | GameError] = queue.SimpleQueue()
        #: The visits of those who have not said hello, oldest first.
        self.strangers: dict[asyncio.Task[None], None] = {}

    def dismantle(self) -> None:
        self.listener.close()
        while not self.results.empty():
            if isinstance(unclaimed := self.results.get(), Arrival):
                unclaimed.sock.close()


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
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
    listener.setblocking(False)
    return listener


class Server:
    def __init__(self) -> None:
        # Windows' default loop would tie each socket to its completion port for good.
        self._loop = asyncio.SelectorEventLoop()
        self._accepting: dict[Door, asyncio.Task[None]] = {}
        self._thread = threading.Thread(target=self._run, name="gdrl-server", daemon=True)
        self._thread.start()

    def open(self, host: str, port: int, terms: Terms) -> Door:
        """Listens from now on. Port 0 lets the OS choose."""
        door = Door(host, port, terms)
        self._loop.call_soon_threadsafe(self._serve, door)
        return door

    def shut(self, door: Door) -> None:
        self._loop.call_soon_threadsafe(lambda: self._accepting.pop(door).cancel())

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

    def _serve(self, door: Door) -> None:
        self._accepting[door] = self._loop.create_task(self._accept(door))
        self._accepting[door].add_done_callback(lambda _: door.dismantle())

    async def _accept(self, door: Door) -> None:
        async with asyncio.TaskGroup() as visits:
            while True:
                try:
                    sock, (address, *_) = await self._loop.sock_accept(door.listener)
                except OSError:  # The peer has gone again, or descriptors have run out.
                    await asyncio.sleep(0.05)
                    continue
                if len(door.strangers) >= MAX_STRANGERS:
                    next(iter(door.strangers)).cancel()
                visits.create_task(self._receive_visitor(door, sock, address))
                # In a flood, accepting never waits, and no visit would get its turn.
                await asyncio.sleep(0)

    async def _receive_visitor(self, door: Door, sock: socket.socket, address: str) -> None:
        terms = door.terms
        peer = Protocol(terms.token, terms.first_id, terms.warn, terms.launched)
        with contextlib.ExitStack() as cleanup, contextlib.suppress(OSError):
            cleanup.callback(sock.close)
            if not await self._admit(door, sock, peer, address):
                return
            try:
                await self._load(terms, sock, peer)
            except GameError as error:
                door.results.put(error)
            else:
                cleanup.pop_all()
                door.results.put(Arrival(sock, peer))

    async def _admit(self, door: Door, sock: socket.socket, peer: Protocol, address: str) -> bool:
        """Strangers are turned away without troubling anyone."""
        visit = asyncio.current_task()
        assert visit
        door.strangers[visit] = None
        try:
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            # A game under a debugger has no timeout, and its machine may vanish meanwhile.
            sock.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
            async with asyncio.timeout(HELLO_SECONDS):
                await self._loop.sock_sendall(sock, old_dialect.GREETING)
                await self._answer(sock, peer)
            if door.occupied:
                raise RefusedError(f"the trainer on port {door.port} is busy with another game")
        except TimeoutError:
            door.met_silence = True
            reason = f"it sent no handshake within {HELLO_SECONDS:g} s"
            door.terms.warn(f"A connection from {address} was dropped: {reason}.")
        except GameError as error:
            reason = str(error) if isinstance(error, RefusedError) else "it is not a gdrl game"
            door.terms.warn(f"A connection from {address} was turned away: {reason}.")
            await self._loop.sock_sendall(sock, protocol.refusal(reason))
        else:
            door.occupied = True
            return True
        finally:
            del door.strangers[visit]
        return False

    async def _load(self, terms: Terms, sock: socket.socket, peer: Protocol) -> None:
        try:
            async with asyncio.timeout(None if peer.hello.may_pause else terms.timeout):
                await self._loop.sock_sendall(sock, peer.welcome(terms.welcome))
                await self._answer(sock, peer)
        except TimeoutError:
            raise protocol.SilenceError(
                f"A game connected, but did not finish the handshake within {terms.timeout:g} s."
            ) from None
        except OSError:
            raise GameExitedError("The game closed its connection.") from None

    async def _answer(self, sock: socket.socket, peer: Protocol) -> None:
        while peer.next_event() is None:
            data = await self._loop.sock_recv(sock, 1 << 16)
            if not data:
                raise ConnectionResetError
            peer.feed(data)
