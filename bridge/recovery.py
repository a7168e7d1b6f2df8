"""Steps one instance, and puts a new game in its place when it crashes or freezes."""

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

#: A game that has worked for this long has not failed "in a row" with the one before it.
SOUND_SECONDS = 10.0
#: Before the second restart in a row. It doubles with each, up to `SOUND_SECONDS`.
FIRST_PAUSE = 0.25

log = logging.getLogger("gdrl")


class Running:
    """The last observation of each agent of one policy whose episode has not ended."""

    def __init__(self, policy: PolicySpec) -> None:
        self._on_request = policy.on_request
        self._last: tuple[list[int], Arrays] = [], {}
        self._waiting: dict[int, Arrays] = {}

    def note(self, batch: Batch) -> None:
        # A copy, since the batch's arrays become the caller's.
        obs = {key: values.copy() for key, values in batch.decisions.obs.items()}
        self._last = batch.decisions.ids.tolist(), obs
        if self._on_request:
            for agent in batch.endings.ids.tolist() if batch.endings else ():
                self._waiting.pop(agent, None)
            for row, agent in enumerate(self._last[0]):
                self._waiting[agent] = {key: values[row] for key, values in obs.items()}

    def lose(self) -> Endings | None:
        ids, obs = self._last
        if self._waiting:
            ids, rows = list(self._waiting), self._waiting.values()
            obs = {key: np.stack([row[key] for row in rows]) for key in obs}
        self.forget()
        infos: list[dict[str, Any]] = [{"lost": True} for _ in ids]
        reasons = np.full(len(ids), Reason.LOST, np.uint8)
        endings = Endings(np.array(ids, np.int64), obs, np.zeros(len(ids)), infos, None, reasons)
        return endings or None

    def forget(self) -> None:
        self._last, self._waiting = ([], {}), {}


class Recovery:
    def __init__(self, game: Instance, relaunch: Callable[[Instance], None], most: int) -> None:
        """It gives up after `most` restarts in a row."""
        self._game, self._relaunch, self._most = game, relaunch, most
        self._running = [Running(policy) for policy in game.protocol.spec.policies]
        self._in_a_row = 0
        self._alive_since = time.monotonic()
        self._seed: int | None = None
        self._options: Mapping[str, Any] = {}

    def reset(self, seed: int | None, options: Mapping[str, Any], origin: Any = None) -> None:
        self._game.send(self._game.protocol.reset(seed, options, origin=origin))
        self._seed, self._options = seed, dict(options)
        for running in self._running:
            running.forget()

    def act(self, actions: Sequence[Sequence[np.ndarray]], ids: Any = None) -> None:
        self._game.send(self._game.protocol.act(actions, ids))
        self._seed = None

    def receive(self) -> list[Batch]:
        try:
            batches = self._game.receive()
        except (GameExitedError, GameFrozenError) as loss:
            if not self._most or not self._game.is_replaceable():
                raise
            batches = self._replace(loss)
        return self._noted(batches)

    def save(self) -> bytes | None:
        self._game.send(self._game.protocol.save())
        state: bytes | None = self._game.receive().state
        return state

    def load(self, state: bytes, step: int, batches: list[Batch]) -> bool:
        self._game.send(self._game.protocol.load(state, step))
        if loaded := self._game.receive().state is not None:
            for running in self._running:
                running.forget()
            self._noted(batches)
        return loaded

    def _noted(self, batches: list[Batch]) -> list[Batch]:
        for running, batch in zip(self._running, batches, strict=True):
            running.note(batch)
        return batches

    def _replace(self, loss: GdrlError) -> list[Batch]:
        game, lost = self._game, [running.lose() for running in self._running]
        resting = []
        if game.protocol.spec.autoreset is Autoreset.NEXT_STEP:
            resting = [agent for part in lost if part for agent in part.ids.tolist()]
        # The wait for a frozen game is no time that it has worked for.
        ended = game.sent_at if isinstance(loss, GameFrozenError) else time.monotonic()
        if ended - self._alive_since >= SOUND_SECONDS:
            self._in_a_row = 0
        while True:
            self._pause_or_give_up(loss)
            try:
                self._relaunch(game)
                game.send(game.protocol.reset(self._seed, self._options, resting))
                fresh = game.receive()
            except (GameExitedError, GameFrozenError, LaunchError) as again:
                loss = again
            else:
                self._alive_since = time.monotonic()
                return [Batch(new.decisions, old) for new, old in zip(fresh, lost, strict=True)]

    def _pause_or_give_up(self, loss: GdrlError) -> None:
        if self._in_a_row >= self._most:
            raise type(loss)(
                f"{loss}\nIt keeps failing: none of {self._most} restart(s) in a row worked for "
                f"{SOUND_SECONDS:g} s."
            ) from None
        log.warning("%s\nIt is restarted, and its unfinished episodes count as lost.", loss)
        if self._in_a_row:
            time.sleep(min(FIRST_PAUSE * 2 ** min(self._in_a_row - 1, 10), SOUND_SECONDS))
        self._in_a_row += 1
