"""Steps the instances of one game in parallel: sends to all, then receives from each."""

from __future__ import annotations

import copy
import dataclasses
import itertools
import os
import time
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from gdrl.bridge.actions import ActionPacker
from gdrl.bridge.ahead import Ahead, Span
from gdrl.bridge.batch import Batch, merge
from gdrl.bridge.compare import difference
from gdrl.bridge.errors import ConfigError, GameError
from gdrl.bridge.fleet import ID_BITS, Fleet
from gdrl.bridge.options import MAX_SEED, PoolOptions, check_params, check_whole, instance_seed
from gdrl.bridge.process.launcher import Game
from gdrl.bridge.process.screen import require_screen
from gdrl.bridge.recovery import FAILURES, Recovery
from gdrl.bridge.rewards import apply_weights
from gdrl.bridge.roster import Member
from gdrl.bridge.snapshots import MAX_REPLAYED_STEPS, Journal, Snapshot, StepActions
from gdrl.bridge.wire.protocol import State


class Pool:
    """Runs the instances of a game, and steps them all together or in groups.

    Batches and actions come as lists, in the order of `spec.policies`. A `group` is a range of
    instances. Each group may have a step of its own under way, and the default is all instances.
    """

    def __init__(self, target: str | os.PathLike[str] | Game | None, options: PoolOptions) -> None:
        """`target` is what `Game.at` takes, or None to wait for Play in the editor."""
        if target is not None and not isinstance(target, Game):
            if options.watch:
                require_screen()
            target = Game.at(target, visible=options.watch)
        self.options = options
        #: By the name of a term. They hold for the steps that are received from now on.
        self.reward_weights: Mapping[str, float] = {}
        #: The batches that were received last, with the rewards as the game paid them.
        self.unweighted: list[Batch] = []
        #: The steps that those instances played by themselves before these batches.
        self.played: list[Span] = []
        self._all = range(options.instances)
        #: By instance: for each policy, the ids of the agents that wait for an action.
        self._deciding: dict[int, list[np.ndarray]] = {}
        self._journal = Journal()
        self._stepping_seconds = 0.0
        #: The snapshot that was restored, until the next step.
        self._restored: Snapshot | None = None
        self._failure: BaseException | None = None
        self._fleet = Fleet(target, options)
        self._instances = self._fleet.instances
        self._closer = weakref.finalize(self, self._fleet.close)
        self.spec = self._instances[0].protocol.spec
        relaunch, max_restarts = self._fleet.relaunch, options.max_restarts
        self._recoveries = [Recovery(game, relaunch, max_restarts) for game in self._instances]
        self._packers = [ActionPacker(policy) for policy in self.spec.policies]

    def agents(self, policy: int) -> list[int]:
        """Returns the ids of the policy's current agents, in the order that they joined."""
        rosters = (game.protocol.roster for game in self._instances)
        return [agent for roster in rosters for agent in roster.of_policy(policy)]

    def all_agents(self) -> list[int]:
        return [agent for game in self._instances for agent in game.protocol.roster.members]

    def member(self, agent: int) -> Member:
        members = self._instances[agent >> ID_BITS].protocol.roster.members
        return members.get(agent) or Member(0, str(agent))

    def group_of(self, agent: int) -> tuple[int, str] | None:
        """The instance and the name of the AgentGroup that the agent is in, if any."""
        return (agent >> ID_BITS, name) if (name := self.member(agent).group) else None

    def groups(self, count: int) -> list[range]:
        """Divides the instances as evenly as it can, into at most `count` groups."""
        count = min(count, total := len(self._all))
        return [range(at * total // count, (at + 1) * total // count) for at in range(count)]

    def reset(
        self, seed: int | None = None, options: Mapping[str, Any] | None = None
    ) -> list[Batch]:
        """Begins a new episode for every agent, and returns their first decisions."""
        self.send_reset(seed, options)
        return self.receive()

    def send_reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> None:
        """Starts a reset of all instances, for `receive` to finish. Drops any step under way."""
        if seed is not None:
            check_whole("seed", seed, 0, MAX_SEED)
        self._check_open()
        for index, game in enumerate(self._instances):
            if game.protocol.state is State.AWAITING_STEP:
                self.receive(range(index, index + 1))
        check_params(options or {})
        seeds = [None if seed is None else instance_seed(seed, index) for index in self._all]
        self._send_reset([(own, options or {}) for own in seeds])

    @property
    def params(self) -> Mapping[str, Any]:
        return self._fleet.params

    def set_params(self, params: Mapping[str, Any]) -> None:
        """Sets the params of the episodes that begin after the next step or reset."""
        if params != self.params:
            check_params(params)
            self._fleet.set_params(params)

    def send(
        self,
        actions: Sequence[Mapping[str, Any]],
        rows: Sequence[np.ndarray] | None = None,
        group: range | None = None,
    ) -> None:
        """Starts a step. Each policy's actions have a row for each of the group's last decisions.

        With one instance, `rows` may choose among those. The others then get no action.
        """
        began, group = time.perf_counter(), group or self._all
        self._check_ready(group)
        counts = self._count_waiting(group) if rows is None else map(len, rows)
        packed = [
            packer.pack(own, count)
            for packer, own, count in zip(self._packers, actions, counts, strict=True)
        ]
        self._send_step((packed, rows), group)
        self._stepping_seconds += time.perf_counter() - began

    @property
    def can_run_ahead(self) -> bool:
        policy, *others = self.spec.policies
        needs_lock_step = others or policy.masked or policy.on_request or self.options.journal
        return self._instances[0].protocol.runs_ahead and not needs_lock_step

    def send_ahead(self, actions: Mapping[str, Any], ahead: Ahead, instance: int) -> None:
        """Starts a step of one instance, which then plays on by itself. See `played`."""
        assert self.can_run_ahead
        began, group, (packer,) = time.perf_counter(), range(instance, instance + 1), self._packers
        self._check_ready(group)
        packed = packer.pack(actions, *self._count_waiting(group))
        self._each(Recovery.act, [([packed], None, packer.pack_ahead(ahead))], group)
        self._stepping_seconds += time.perf_counter() - began

    def send_some(self, actions: Mapping[int, Mapping[str, Any]]) -> None:
        """Starts a step of one instance, in which only these agents act."""
        self._check_ready(self._all)
        packed, rows = [], []
        policies = self.spec.policies
        for policy, packer, ids in zip(policies, self._packers, self._deciding[0], strict=True):
            acting = {row: agent for row, agent in enumerate(ids.tolist()) if agent in actions}
            own = [packer.pack(actions[agent], 1) for agent in acting.values()]
            nothing = [np.empty(0)] * len(policy.actions)
            packed.append([np.concatenate(key) for key in zip(*own, strict=True)] or nothing)
            rows.append(np.array(list(acting), int))
        self._send_step((packed, rows), self._all)

    @property
    def inspected(self) -> int | None:
        """The agent that the game's inspector shows. Only the first instance can be on screen."""
        return self._instances[0].protocol.inspected

    def send_scores(self, kind: str, scores: Mapping[str, np.ndarray]) -> None:
        """Tells the inspector the "logits" or the "values" of that agent's choices, by key."""
        game = self._instances[0]
        game.send(game.protocol.scores({kind: dict(scores)}))

    def receive(self, group: range | None = None) -> list[Batch]:
        """Waits for the group's step or reset to finish, and returns what it gave."""
        group = group or self._all
        self._check_open()
        for index in group:
            if self._instances[index].protocol.state is not State.AWAITING_STEP:
                raise ConfigError("No step is under way: send actions first.")
        self._restored, began = None, time.perf_counter()
        batches = self._join(self._each(Recovery.receive, [()] * len(group), group), group)
        self.played = [span for index in group for span in self._instances[index].protocol.played]
        self.unweighted = list(map(self._weigh, batches)) if self.reward_weights else batches
        for span in self.played if self.reward_weights else ():
            span.unweighted = self._weigh(span.batch)
        self._stepping_seconds += time.perf_counter() - began
        if group.start == 0:
            pinning, seconds = self._fleet.pinning, time.monotonic() - self._instances[0].sent_at
            (pinning.note_block if self.played else pinning.note)(seconds)
        return batches

    def render(self) -> list[np.ndarray]:
        """Returns what each instance shows now, as height by width by RGB."""
        self._check_idle(self._all)
        return self._each(Recovery.render, [()] * len(self._all), self._all)

    def seconds(self) -> dict[str, float]:
        """Divides the time of all steps among the game, the bridge, hangs and crashes."""
        waited = sum(game.waited for game in self._instances)
        lost = {kind: sum(own.seconds_lost[kind] for own in self._recoveries) for kind in FAILURES}
        bridge = max(0, self._stepping_seconds - waited - sum(lost.values()))
        return {"game": waited, "bridge": bridge, **lost}

    def get_state(self) -> Snapshot:
        self._check_ready(self._all)
        if "snapshots" not in self.spec.capabilities:
            raise ConfigError(
                "This game's addon has no snapshots.\nRun: gdrl addon install PROJECT"
            )
        if self._restored:
            return self._restored
        states = self._each(Recovery.save, [()] * len(self._recoveries), self._all)
        saved = [own for own in states if own is not None]
        if not saved and self._journal.moves is None:
            raise ConfigError(
                f"A state is restored by replay, and over {MAX_REPLAYED_STEPS:,} steps have passed "
                "since reset().\nReset more often, or give the game save_state() and load_state()."
            )
        last_answers = (game.protocol.last_answer() for game in self._instances)
        steps, answers = zip(*last_answers, strict=True)
        origins = [game.protocol.origin for game in self._instances]
        journal = Journal(self._journal.options, None if saved else list(self._journal.moves or ()))
        return Snapshot(self.spec, steps[0], list(answers), saved, origins, journal)

    def set_state(self, state: Snapshot) -> list[Batch]:
        """Restores a snapshot, and returns the batches of the step before it was taken."""
        self._check_idle(self._all)
        if (state.spec, len(state.answers)) != (self.spec, len(self._recoveries)):
            raise ConfigError(
                "This state is from another game, other settings of it, or another engine version."
            )
        answers = copy.deepcopy(state.answers)
        if not state.saved:
            return self._replay(state, self._join(answers, self._all))
        loads = zip(state.saved, itertools.repeat(state.step), answers, strict=False)
        if not all(self._each(Recovery.load, list(loads), self._all)):
            self._deciding.clear()
            raise GameError("Agents have come or gone since this state was saved.\nCall reset().")
        self._restored = state
        return self._join(answers, self._all)

    def close(self) -> None:
        self._closer()

    def __enter__(self) -> Pool:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _weigh(self, batch: Batch) -> Batch:
        """Applies the reward weights, and returns the batch as it was."""
        before = _with_own_rewards(batch)
        for part in filter(None, (batch.decisions, batch.endings)):
            apply_weights(part, self.reward_weights)
        return before

    def _send_reset(self, arguments: Sequence[tuple[Any, ...]]) -> None:
        self._journal = Journal(dict(arguments[0][1]), [] if self.options.journal else None)
        self._each(Recovery.reset, arguments, self._all)

    def _count_waiting(self, group: range) -> list[int]:
        by_policy = zip(*map(self._deciding.__getitem__, group), strict=True)
        return [sum(map(len, ids)) for ids in by_policy]

    def _send_step(self, move: StepActions, group: range) -> None:
        assert group == self._all or not self.options.journal, "a journal holds whole steps"
        self._journal.note(move)
        packed, rows = move
        if rows is not None:
            ids = [asked[own] for asked, own in zip(self._deciding[group.start], rows, strict=True)]
            self._each(Recovery.act, [(packed, ids)], group)
        elif len(group) == 1:
            self._each(Recovery.act, [(packed,)], group)
        else:
            by_policy = zip(*map(self._deciding.__getitem__, group), strict=True)
            shares = zip(*map(_split, packed, by_policy), strict=True)
            self._each(Recovery.act, [(share,) for share in shares], group)

    def _replay(self, state: Snapshot, expected: list[Batch]) -> list[Batch]:
        self._send_reset([(None, state.journal.options, own) for own in state.origins])
        batches, problem = self.receive(), None
        for move in state.journal.moves or ():
            if not _can_replay(move, self._count_waiting(self._all)):
                problem = "other agents were asked to decide"
                break
            self._send_step(move, self._all)
            batches = self.receive()
        if problem := problem or difference(batches, expected, lambda at: self.member(at).name):
            self._deciding.clear()
            raise GameError(
                f"Replaying this state gave another: {problem}.\n"
                "See why with gdrl check, or give the game save_state() and load_state()."
            )
        return batches

    def _join(self, answers: Sequence[list[Batch]], group: range) -> list[Batch]:
        for index, batches in zip(group, answers, strict=True):
            self._deciding[index] = [batch.decisions.ids for batch in batches]
        return answers[0] if len(answers) == 1 else list(map(merge, zip(*answers, strict=True)))

    def _each(
        self, call: Callable[..., Any], arguments: Sequence[tuple[Any, ...]], group: range
    ) -> list[Any]:
        try:
            calls = zip(group, arguments, strict=True)
            return [call(self._recoveries[index], *own) for index, own in calls]
        except BaseException as error:
            self._close_after_error(error)
            raise

    def _close_after_error(self, error: BaseException) -> None:
        """Closes the pool, since a failed or interrupted step leaves instances out of sync."""
        self._failure = error
        self.close()

    def _check_open(self) -> None:
        if not self._closer.alive:
            after = f" after this: {self._failure!r}" if self._failure else "."
            raise GameError(f"The game was closed{after}\nCreate a new environment.")

    def _check_idle(self, group: range) -> None:
        self._check_open()
        for index in group:
            if self._instances[index].protocol.state is not State.IDLE:
                raise ConfigError("A step is already under way: wait for it first.")

    def _check_ready(self, group: range) -> None:
        self._check_idle(group)
        if not self._deciding:
            raise ConfigError("Call reset() before the first step.")


def _with_own_rewards(batch: Batch) -> Batch:
    """Copies what `apply_weights` changes."""

    def copied(part: Any) -> Any:
        terms = part.terms and list(map(dict, part.terms))
        return dataclasses.replace(part, rewards=part.rewards.copy(), terms=terms)

    return Batch(copied(batch.decisions), copied(batch.endings) if batch.endings else None)


def _can_replay(move: StepActions, waiting: list[int]) -> bool:
    """Says whether a recorded step fits the number of waiting agents of each policy."""
    packed, rows = move
    if rows is None:
        return [len(keys[0]) for keys in packed] == waiting
    return all((own < count).all() for own, count in zip(rows, waiting, strict=True))


def _split(keys: Sequence[np.ndarray], asked: Sequence[np.ndarray]) -> Iterator[list[np.ndarray]]:
    """Cuts one policy's actions into each instance's share."""
    start = 0
    for ids in asked:
        yield [values[start : start + len(ids)] for values in keys]
        start += len(ids)
