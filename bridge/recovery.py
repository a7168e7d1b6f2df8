"""Steps one instance, and restarts its game when that crashes or freezes."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from gdrl.bridge.batch import Arrays, Batch, Endings, Reason
from gdrl.bridge.errors import GameExitedError, GameFrozenError, GdrlError, LaunchError
from gdrl.bridge.instance import Instance
from gdrl.bridge.spec import Autoreset, PolicySpec
from gdrl.bridge.wire.protocol import NeedsDrawingError

#: After a game has worked for this long, its next failure no longer counts as "in a row".
STABLE_SECONDS = 10.0
#: The pause before the second restart in a row. It doubles each time, up to `STABLE_SECONDS`.
BACKOFF_SECONDS = 0.25
HANGS, CRASHES = FAILURES = "hangs", "crashes"

log = logging.getLogger("gdrl")


class OpenEpisodes:
    """Keeps the last observations of one policy's agents, to end their episodes after a crash."""

    def __init__(self, policy: PolicySpec) -> None:
        self._on_request = policy.on_request
        self._last: tuple[list[int], Arrays] = [], {}
        self._waiting: dict[int, Arrays] = {}

    def update(self, batch: Batch) -> None:
        # A copy, since the batch's arrays become the caller's.
        obs = {key: values.copy() for key, values in batch.decisions.obs.items()}
        self._last = batch.decisions.ids.tolist(), obs
        if self._on_request:
            for agent in batch.endings.ids.tolist() if batch.endings else ():
                self._waiting.pop(agent, None)
            for row, agent in enumerate(self._last[0]):
                self._waiting[agent] = {key: values[row] for key, values in obs.items()}

    def end_as_lost(self) -> Endings | None:
        ids, obs = self._last
        if self._waiting:
            ids, rows = list(self._waiting), self._waiting.values()
            obs = {key: np.stack([row[key] for row in rows]) for key in obs}
        self.clear()
        infos: list[dict[str, Any]] = [{"lost": True} for _ in ids]
        reasons = np.full(len(ids), Reason.LOST, np.uint8)
        endings = Endings(np.array(ids, np.int64), obs, np.zeros(len(ids)), infos, None, reasons)
        return endings or None

    def clear(self) -> None:
        self._last, self._waiting = ([], {}), {}


class Recovery:
    """Steps an instance and restarts it on failure, up to `max_restarts` times in a row."""

    def __init__(
        self, game: Instance, relaunch: Callable[[Instance, GdrlError], None], max_restarts: int
    ) -> None:
        self._game, self._relaunch, self._max_restarts = game, relaunch, max_restarts
        self._open_episodes = [OpenEpisodes(policy) for policy in game.protocol.spec.policies]
        #: By the kind of failure: the time from waiting in vain until the new game was ready.
        self.seconds_lost = dict.fromkeys(FAILURES, 0.0)
        self._restarts = 0
        self._alive_since = time.monotonic()
        self._seed: int | None = None
        self._options: Mapping[str, Any] = {}

    def reset(self, seed: int | None, options: Mapping[str, Any], origin: Any = None) -> None:
        self._game.send(self._game.protocol.reset(seed, options, origin=origin))
        self._seed, self._options = seed, dict(options)
        for episodes in self._open_episodes:
            episodes.clear()

    def act(
        self, actions: Sequence[Sequence[np.ndarray]], ids: Any = None, ahead: Any = None
    ) -> None:
        self._game.send(self._game.protocol.act(actions, ids, ahead))
        self._seed = None

    def receive(self) -> list[Batch]:
        began, waited = time.perf_counter(), self._game.waited
        try:
            batches = self._game.receive()
        except (GameExitedError, GameFrozenError, NeedsDrawingError) as error:
            try:
                if not self._max_restarts or not self._game.can_restart():
                    raise
                batches = self._restart(error)
            finally:
                self._count_loss(error, time.perf_counter() - began - (self._game.waited - waited))
        return self._track(batches)

    def save(self) -> bytes | None:
        self._game.send(self._game.protocol.save())
        state: bytes | None = self._game.receive().state
        return state

    def load(self, state: bytes, step: int, batches: list[Batch]) -> bool:
        self._game.send(self._game.protocol.load(state, step))
        if loaded := self._game.receive().state is not None:
            for episodes in self._open_episodes:
                episodes.clear()
            self._track(batches)
        return loaded

    def render(self) -> np.ndarray:
        self._game.send(self._game.protocol.render())
        frame: np.ndarray = self._game.receive()
        return frame

    def _track(self, batches: list[Batch]) -> list[Batch]:
        for episodes, batch in zip(self._open_episodes, batches, strict=True):
            episodes.update(batch)
        return batches

    def _count_loss(self, error: GdrlError, seconds: float) -> None:
        # A game that is given a display, or that a person stops, has not failed.
        if isinstance(error, GameFrozenError):
            self.seconds_lost[HANGS] += seconds
        elif isinstance(error, GameExitedError) and self._game.can_restart():
            self.seconds_lost[CRASHES] += seconds

    def _restart(self, error: GdrlError) -> list[Batch]:
        game, lost = self._game, [episodes.end_as_lost() for episodes in self._open_episodes]
        resting = []
        if game.protocol.spec.autoreset is Autoreset.NEXT_STEP:
            resting = [agent for part in lost if part for agent in part.ids.tolist()]
        # The wait for a frozen game is no time that it has worked for.
        ended = game.sent_at if isinstance(error, GameFrozenError) else time.monotonic()
        if ended - self._alive_since >= STABLE_SECONDS:
            self._restarts = 0
        while True:
            self._back_off_or_raise(error)
            try:
                self._relaunch(game, error)
                game.send(game.protocol.reset(self._seed, self._options, resting))
                fresh = game.receive()
            except (GameExitedError, GameFrozenError, LaunchError) as next_error:
                error = next_error
            else:
                self._alive_since = time.monotonic()
                return [Batch(new.decisions, old) for new, old in zip(fresh, lost, strict=True)]

    def _back_off_or_raise(self, error: GdrlError) -> None:
        if self._restarts >= self._max_restarts:
            raise type(error)(
                f"{error}\nIt keeps failing: none of {self._max_restarts} restart(s) in a row "
                f"worked for {STABLE_SECONDS:g} s."
            ) from None
        log.warning("%s\nIt is restarted, and its unfinished episodes count as lost.", error)
        if self._restarts:
            time.sleep(min(BACKOFF_SECONDS * 2 ** min(self._restarts - 1, 10), STABLE_SECONDS))
        self._restarts += 1
