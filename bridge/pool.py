"""Steps the instances of one game in parallel: sends to all, then receives from each."""

from __future__ import annotations

import os
import weakref
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from gdrl.bridge.actions import ActionPacker
from gdrl.bridge.batch import Batch, merge
from gdrl.bridge.errors import ConfigError, GameError
from gdrl.bridge.fleet import ID_BITS, Fleet
from gdrl.bridge.launcher import Game, program_for
from gdrl.bridge.options import MAX_SEED, PoolOptions, check_whole, instance_seed
from gdrl.bridge.protocol import State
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
        self._packers = [ActionPacker(policy) for policy in self.spec.policies]

    def agents(self, policy: int) -> list[int]:
        """The ids of every agent that has joined so far."""
        return [agent for game in self._instances for agent in game.protocol.agents[policy]]

    def name_of(self, agent: int) -> str:
        return self._instances[agent >> ID_BITS].protocol.name_of(agent)

    def team_of(self, agent: int) -> int:
        return self._instances[agent >> ID_BITS].protocol.teams.get(agent, 0)

    def reset(
        self, seed: int | None = None, options: Mapping[str, Any] | None = None
    ) -> list[Batch]:
        """Begins a new episode for every agent."""
        if seed is not None:
            check_whole("seed", seed, 0, MAX_SEED)
        self._check_open()
        if self._instances[0].protocol.state is State.AWAITING_STEP:
            self.receive()
        self._send_all(
            [
                game.protocol.reset(
                    None if seed is None else instance_seed(seed, index), options or {}
                )
                for index, game in enumerate(self._instances)
            ]
        )
        return self.receive()

    def send(self, actions: Sequence[Mapping[str, Any]]) -> None:
        """Starts a step. Each policy's actions have a row for each of its last decisions."""
        self._check_ready()
        packed = [
            packer.pack(own, sum(counts))
            for packer, own, counts in zip(self._packers, actions, self._asked, strict=True)
        ]
        if len(self._instances) == 1:
            self._send_all([self._instances[0].protocol.act(packed)])
            return
        shares = zip(*map(_split, packed, self._asked), strict=True)
        self._send_all(
            [game.protocol.act(share) for game, share in zip(self._instances, shares, strict=True)]
        )

    def send_some(self, actions: Mapping[int, Mapping[str, Any]]) -> None:
        """Starts a step of one instance, in which only these agents act."""
        self._check_ready()
        (game,) = self._instances
        packed, ids = [], []
        for index, (policy, packer) in enumerate(
            zip(self.spec.policies, self._packers, strict=True)
        ):
            acting = [agent for agent in self._asked_ids[index].tolist() if agent in actions]
            rows = [packer.pack(actions[agent], 1) for agent in acting]
            nothing = [np.empty(0)] * len(policy.actions)
            packed.append([np.concatenate(key) for key in zip(*rows, strict=True)] or nothing)
            ids.append(np.array(acting, np.int64))
        self._send_all([game.protocol.act(packed, ids)])

    def receive(self) -> list[Batch]:
        """Finishes a step."""
        self._check_open()
        if self._instances[0].protocol.state is not State.AWAITING_STEP:
            raise ConfigError("No step is under way: send actions first.")
        try:
            answers = [game.receive() for game in self._instances]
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

    def _send_all(self, messages: Sequence[bytes]) -> None:
        try:
            for game, message in zip(self._instances, messages, strict=True):
                game.send(message)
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
