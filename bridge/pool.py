"""Steps the instances of one game in parallel: sends to all, then receives from each."""

from __future__ import annotations

import os
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from gdrl.bridge.actions import ActionPacker
from gdrl.bridge.batch import Batch, merge
from gdrl.bridge.errors import ConfigError, GameError
from gdrl.bridge.fleet import ID_BITS, Fleet
from gdrl.bridge.launcher import Game, program_for
from gdrl.bridge.options import MAX_SEED, PoolOptions, check_whole, instance_seed
from gdrl.bridge.protocol import State, encode
from gdrl.bridge.recovery import Recovery
from gdrl.bridge.roster import Member
from gdrl.bridge.screen import require_screen


class Pool:
    """Batches and actions come as lists, in the order of `spec.policies`."""

    def __init__(self, target: str | os.PathLike[str] | Game | None, options: PoolOptions) -> None:
        """`target` is a build, a project folder, or None to wait for Play in the editor."""
        if target is not None and not isinstance(target, Game):
            if options.watch:
                require_screen()
            target = Game(program_for(target), visible=options.watch)
        self.options = options
        self._asked: list[list[int]] = []
        self._asked_ids: list[np.ndarray] = []
        self._failure: BaseException | None = None
        self._fleet = Fleet(target, options)
        self._instances = self._fleet.instances
        self._closer = weakref.finalize(self, self._fleet.close)
        self.spec = self._instances[0].protocol.spec
        self._links = [
            Recovery(game, self._fleet.relaunch, options.max_restarts) for game in self._instances
        ]
        self._packers = [ActionPacker(policy) for policy in self.spec.policies]

    def agents(self, policy: int) -> list[int]:
        """The ids of those who are in the game now, in the order of their arrival."""
        rosters = (game.protocol.roster for game in self._instances)
        return [agent for roster in rosters for agent in roster.of_policy(policy)]

    def member(self, agent: int) -> Member:
        members = self._instances[agent >> ID_BITS].protocol.roster.members
        return members.get(agent) or Member(0, str(agent))

    def reset(
        self, seed: int | None = None, options: Mapping[str, Any] | None = None
    ) -> list[Batch]:
        """Begins a new episode for every agent."""
        if seed is not None:
            check_whole("seed", seed, 0, MAX_SEED)
        self._check_open()
        if self._instances[0].protocol.state is State.AWAITING_STEP:
            self.receive()
        encode({"options": dict(options or {})})
        count = len(self._links)
        seeds = [None if seed is None else instance_seed(seed, index) for index in range(count)]
        self._send_all(Recovery.reset, [(own, options or {}) for own in seeds])
        return self.receive()

    def send(self, actions: Sequence[Mapping[str, Any]]) -> None:
        """Starts a step. Each policy's actions have a row for each of its last decisions."""
        self._check_ready()
        packed = [
            packer.pack(own, sum(counts))
            for packer, own, counts in zip(self._packers, actions, self._asked, strict=True)
        ]
        if len(self._links) == 1:
            self._send_all(Recovery.act, [(packed,)])
        else:
            shares = zip(*map(_split, packed, self._asked), strict=True)
            self._send_all(Recovery.act, [(share,) for share in shares])

    def send_some(self, actions: Mapping[int, Mapping[str, Any]]) -> None:
        """Starts a step of one instance, in which only these agents act."""
        self._check_ready()
        packed, ids = [], []
        for index, (policy, packer) in enumerate(
            zip(self.spec.policies, self._packers, strict=True)
        ):
            acting = [agent for agent in self._asked_ids[index].tolist() if agent in actions]
            rows = [packer.pack(actions[agent], 1) for agent in acting]
            nothing = [np.empty(0)] * len(policy.actions)
            packed.append([np.concatenate(key) for key in zip(*rows, strict=True)] or nothing)
            ids.append(np.array(acting, np.int64))
        self._send_all(Recovery.act, [(packed, ids)])

    def receive(self) -> list[Batch]:
        """Finishes a step."""
        self._check_open()
        if self._instances[0].protocol.state is not State.AWAITING_STEP:
            raise ConfigError("No step is under way: send actions first.")
        try:
            answers = [link.receive() for link in self._links]
        except BaseException as error:
            self._break_down(error)
            raise
        if len(answers) == 1:
            self._asked = [[len(batch.decisions.ids)] for batch in answers[0]]
            self._asked_ids = [batch.decisions.ids for batch in answers[0]]
            return answers[0]
        by_policy = list(zip(*answers, strict=True))
        self._asked = [[len(batch.decisions.ids) for batch in parts] for parts in by_policy]
        return [merge(parts) for parts in by_policy]

    def close(self) -> None:
        self._closer()

    def __enter__(self) -> Pool:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _send_all(self, send: Callable[..., None], arguments: Sequence[tuple[Any, ...]]) -> None:
        try:
            for link, own in zip(self._links, arguments, strict=True):
                send(link, *own)
        except BaseException as error:
            self._break_down(error)
            raise

    def _break_down(self, error: BaseException) -> None:
        """After a broken step, even one broken by Ctrl+C, the instances are out of step."""
        self._failure = error
        self.close()

    def _check_open(self) -> None:
        if not self._closer.alive:
            after = f" after this: {self._failure!r}" if self._failure else "."
            raise GameError(f"The game was closed{after}\nCreate a new environment.")

    def _check_ready(self) -> None:
        self._check_open()
        if not self._asked:
            raise ConfigError("Call reset() before the first step.")
        if self._instances[0].protocol.state is not State.IDLE:
            raise ConfigError("A step is already under way: wait for it first.")


def _split(keys: list[np.ndarray], counts: list[int]) -> Iterator[list[np.ndarray]]:
    start = 0
    for count in counts:
        yield [values[start : start + count] for values in keys]
        start += count
