"""Steps the instances of one game in parallel: sends to all, then receives from each."""

from __future__ import annotations

import copy
import itertools
import os
import time
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from gdrl.bridge.actions import ActionPacker
from gdrl.bridge.batch import Batch, merge
from gdrl.bridge.compare import difference
from gdrl.bridge.errors import ConfigError, GameError
from gdrl.bridge.fleet import ID_BITS, Fleet
from gdrl.bridge.launcher import Game
from gdrl.bridge.options import MAX_SEED, PoolOptions, check_params, check_whole, instance_seed
from gdrl.bridge.protocol import State
from gdrl.bridge.recovery import Recovery
from gdrl.bridge.roster import Member
from gdrl.bridge.screen import require_screen
from gdrl.bridge.snapshots import MAX_REPLAYED_STEPS, Journal, Move, Snapshot


class Pool:
    """Batches and actions come as lists, in the order of `spec.policies`."""

    def __init__(self, target: str | os.PathLike[str] | Game | None, options: PoolOptions) -> None:
        """`target` is what `Game.at` takes, or None to wait for Play in the editor."""
        if target is not None and not isinstance(target, Game):
            if options.watch:
                require_screen()
            target = Game.at(target, visible=options.watch)
        self.options = options
        self._asked: list[list[int]] = []
        self._asked_ids: list[np.ndarray] = []
        self._journal = Journal()
        self._stepping_seconds = 0.0
        #: The last answers, if a snapshot gave them.
        self._restored: Snapshot | None = None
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

    def agent_count(self) -> int:
        """Of all policies."""
        return sum(len(self.agents(policy)) for policy in range(len(self.spec.policies)))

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
        check_params(options or {})
        count = len(self._links)
        seeds = [None if seed is None else instance_seed(seed, index) for index in range(count)]
        return self._reset([(own, options or {}) for own in seeds])

    @property
    def params(self) -> Mapping[str, Any]:
        return self._fleet.params

    def set_params(self, params: Mapping[str, Any]) -> None:
        """For the episodes that begin after the next step or reset."""
        if params != self.params:
            check_params(params)
            self._fleet.set_params(params)

    def send(
        self, actions: Sequence[Mapping[str, Any]], rows: Sequence[np.ndarray] | None = None
    ) -> None:
        """Starts a step. Each policy's actions have a row for each of its last decisions.

        With one instance, `rows` may choose among those. The others then get no action.
        """
        began = time.perf_counter()
        self._check_ready()
        counts = map(sum, self._asked) if rows is None else map(len, rows)
        packed = [
            packer.pack(own, count)
            for packer, own, count in zip(self._packers, actions, counts, strict=True)
        ]
        self._play((packed, rows))
        self._stepping_seconds += time.perf_counter() - began

    def send_some(self, actions: Mapping[int, Mapping[str, Any]]) -> None:
        """Starts a step of one instance, in which only these agents act."""
        self._check_ready()
        packed, rows = [], []
        for policy, packer, ids in zip(
            self.spec.policies, self._packers, self._asked_ids, strict=True
        ):
            acting = {row: agent for row, agent in enumerate(ids.tolist()) if agent in actions}
            own = [packer.pack(actions[agent], 1) for agent in acting.values()]
            nothing = [np.empty(0)] * len(policy.actions)
            packed.append([np.concatenate(key) for key in zip(*own, strict=True)] or nothing)
            rows.append(np.array(list(acting), int))
        self._play((packed, rows))

    def receive(self) -> list[Batch]:
        """Finishes a step."""
        self._check_open()
        if self._instances[0].protocol.state is not State.AWAITING_STEP:
            raise ConfigError("No step is under way: send actions first.")
        self._restored, began = None, time.perf_counter()
        batches = self._join(self._each(Recovery.receive, [()] * len(self._links)))
        self._stepping_seconds += time.perf_counter() - began
        self._fleet.pinning.note(time.monotonic() - self._instances[0].sent_at)
        return batches

    def seconds(self) -> dict[str, float]:
        """Of all steps so far. The game's include its plugin's work, and the wire."""
        waited = sum(game.waited for game in self._instances)
        return {"game": waited, "bridge": max(0, self._stepping_seconds - waited)}

    def get_state(self) -> Snapshot:
        self._check_ready()
        if "snapshots" not in self.spec.capabilities:
            raise ConfigError(
                "This game's addon has no snapshots.\nRun: gdrl addon install PROJECT"
            )
        if self._restored:
            return self._restored
        saved = [
            own for own in self._each(Recovery.save, [()] * len(self._links)) if own is not None
        ]
        if not saved and self._journal.moves is None:
            raise ConfigError(
                f"A state is restored by replay, and over {MAX_REPLAYED_STEPS:,} steps have passed "
                "since reset().\nReset more often, or give the game save_state() and load_state()."
            )
        steps, answers = zip(
            *(game.protocol.last_answer() for game in self._instances), strict=True
        )
        origins = [game.protocol.origin for game in self._instances]
        journal = Journal(self._journal.options, None if saved else list(self._journal.moves or ()))
        return Snapshot(self.spec, steps[0], list(answers), saved, origins, journal)

    def set_state(self, state: Snapshot) -> list[Batch]:
        """Gives again what the step before `get_state` gave."""
        self._check_idle()
        if (state.spec, len(state.answers)) != (self.spec, len(self._links)):
            raise ConfigError("This state is from another game, or from other settings of it.")
        answers = copy.deepcopy(state.answers)
        if not state.saved:
            return self._replay(state, self._join(answers))
        loads = zip(state.saved, itertools.repeat(state.step), answers, strict=False)
        if not all(self._each(Recovery.load, list(loads))):
            self._asked = []
            raise GameError("Agents have come or gone since this state was saved.\nCall reset().")
        self._restored = state
        return self._join(answers)

    def close(self) -> None:
        self._closer()

    def __enter__(self) -> Pool:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _reset(self, arguments: Sequence[tuple[Any, ...]]) -> list[Batch]:
        self._journal = Journal(dict(arguments[0][1]), [] if self.options.journal else None)
        self._each(Recovery.reset, arguments)
        return self.receive()

    def _play(self, move: Move) -> None:
        self._journal.note(move)
        packed, rows = move
        if rows is not None:
            ids = [asked[own] for asked, own in zip(self._asked_ids, rows, strict=True)]
            self._each(Recovery.act, [(packed, ids)])
        elif len(self._links) == 1:
            self._each(Recovery.act, [(packed,)])
        else:
            shares = zip(*map(_split, packed, self._asked), strict=True)
            self._each(Recovery.act, [(share,) for share in shares])

    def _replay(self, state: Snapshot, expected: list[Batch]) -> list[Batch]:
        batches = self._reset([(None, state.journal.options, own) for own in state.origins])
        problem = None
        for packed, rows in state.journal.moves or ():
            asked = list(map(sum, self._asked))
            acting = [len(keys[0]) for keys in packed]
            if (
                acting != asked
                if rows is None
                else any(map(np.any, map(np.greater_equal, rows, asked)))
            ):
                problem = "other agents were asked to decide"
                break
            self._play((packed, rows))
            batches = self.receive()
        if problem := problem or difference(batches, expected, lambda at: self.member(at).name):
            self._asked = []
            raise GameError(
                f"Replaying this state gave another: {problem}.\n"
                "See why with gdrl check, or give the game save_state() and load_state()."
            )
        return batches

    def _join(self, answers: Sequence[list[Batch]]) -> list[Batch]:
        if len(answers) == 1:
            self._asked = [[len(batch.decisions.ids)] for batch in answers[0]]
            self._asked_ids = [batch.decisions.ids for batch in answers[0]]
            return answers[0]
        by_policy = list(zip(*answers, strict=True))
        self._asked = [[len(batch.decisions.ids) for batch in parts] for parts in by_policy]
        return [merge(parts) for parts in by_policy]

    def _each(self, call: Callable[..., Any], arguments: Sequence[tuple[Any, ...]]) -> list[Any]:
        try:
            return [call(link, *own) for link, own in zip(self._links, arguments, strict=True)]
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

    def _check_idle(self) -> None:
        self._check_open()
        if self._instances[0].protocol.state is not State.IDLE:
            raise ConfigError("A step is already under way: wait for it first.")

    def _check_ready(self) -> None:
        self._check_idle()
        if not self._asked:
            raise ConfigError("Call reset() before the first step.")


def _split(keys: Sequence[np.ndarray], counts: list[int]) -> Iterator[list[np.ndarray]]:
    start = 0
    for count in counts:
        yield [values[start : start + count] for values in keys]
        start += count
