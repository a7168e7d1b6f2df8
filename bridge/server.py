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
from dataclasses import dataclass

from gdrl.bridge import protocol
from gdrl.bridge.errors import GameError, GameExitedError, LaunchError
from gdrl.bridge.protocol import Protocol, RefusedError, Welcome

LOOPBACK = "127.0.0.1"
HELLO_SECONDS = 10.0


@dataclass
class Arrival:
    """A game that has finished the handshake. Its socket now belongs to the caller."""

    sock: socket.socket
    protocol: Protocol


class Door:
    """A listening port, which lets in one game at a time."""

    def __init__(self, port: int, token: str, welcome: Welcome, first_id: int) -> None:
        try:
            self.listener = socket.create_server((LOOPBACK, port))
        except OSError as error:
            cause = "is taken" if error.errno == errno.EADDRINUSE else f"failed: {error.strerror}"
            raise LaunchError(
                f"Port {port} {cause}. Is another trainer waiting for Play?\n"
                "Stop it, or choose another port with --port and the same one on the Sync node."
            ) from None
        self.listener.setblocking(False)
        self.port: int = self.listener.getsockname()[1]
        self.token = token
        self.welcome = welcome
        self.first_id = first_id
        #: Set from the game's hello until whoever took its `Arrival` is done with it.
        self.occupied = False
        #: A peer connected and then said nothing.
        self.met_silence = False
        self.results: queue.SimpleQueue[Arrival | GameError] = queue.SimpleQueue()


class Server:
    def __init__(self) -> None:
        # Windows' default loop would tie each socket to its completion port for good.
        self._loop = asyncio.SelectorEventLoop()
        self._doors: list[Door] = []
        self._thread = threading.Thread(target=self._run, name="gdrl-server", daemon=True)
        self._thread.start()

    def open(self, port: int, token: str, welcome: Welcome, first_id: int) -> Door:
        """Listens from now on. Port 0 lets the OS choose."""
        door = Door(port, token, welcome, first_id)
        self._doors.append(door)
        asyncio.run_coroutine_threadsafe(self._accept(door), self._loop)
        return door

    def close(self) -> None:
        # Two turns of the loop, so that what `open` has only just scheduled gets to start.
        self._loop.call_soon_threadsafe(self._loop.call_soon, self._loop.stop)
        if threading.current_thread() is not self._thread:
            self._thread.join(5)

    def _run(self) -> None:
        self._loop.run_forever()
        self._loop.run_until_complete(self._cancel_all())
        self._loop.close()
        for door in self._doors:
            door.listener.close()
            while not door.results.empty():
                if isinstance(unclaimed := door.results.get(), Arrival):
                    unclaimed.sock.close()

    async def _cancel_all(self) -> None:
        tasks = asyncio.all_tasks() - {asyncio.current_task()}
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _accept(self, door: Door) -> None:
        async with asyncio.TaskGroup() as visits:
            while True:
                with contextlib.suppress(ConnectionError):
                    sock, _ = await self._loop.sock_accept(door.listener)
                    visits.create_task(self._receive_visitor(door, sock))

    async def _receive_visitor(self, door: Door, sock: socket.socket) -> None:
        peer = Protocol(door.token, door.first_id)
        with contextlib.ExitStack() as cleanup, contextlib.suppress(OSError):
            cleanup.callback(sock.close)
            if not await self._admit(door, sock, peer):
                return
            try:
                # The caller holds the deadline for this part, in which the scene loads.
                await self._loop.sock_sendall(sock, peer.welcome(door.welcome))
                await self._answer(sock, peer)
            except (GameError, OSError) as error:
                lost = GameExitedError("The game closed its connection.")
                door.results.put(error if isinstance(error, GameError) else lost)
            else:
                cleanup.pop_all()
                door.results.put(Arrival(sock, peer))

    async def _admit(self, door: Door, sock: socket.socket, peer: Protocol) -> bool:
        """Strangers are turned away without troubling anyone."""
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        await self._loop.sock_sendall(sock, protocol.GREETING)
        try:
            await asyncio.wait_for(self._answer(sock, peer), HELLO_SECONDS)
            if door.occupied:
                raise RefusedError(f"the trainer on port {door.port} is busy with another game")
        except TimeoutError:
            door.met_silence = True
        except protocol.OldAddonError as error:
            if not door.occupied:
                door.results.put(error)
        except GameError as error:
            await self._loop.sock_sendall(sock, protocol.refusal(str(error)))
        else:
            door.occupied = True
            return True
        return False

    async def _answer(self, sock: socket.socket, peer: Protocol) -> None:
        while peer.next_event() is None:
            data = await self._loop.sock_recv(sock, 1 << 16)
            if not data:
                raise ConnectionResetError
            peer.feed(data)
