"""The one loop that plays a pool. Training, scoring, recording and checks differ in its players."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import fields
from typing import Any, TypeVar

import numpy as np

from gdrl.bridge.batch import Arrays, Batch, Decisions, Rows
from gdrl.bridge.errors import GameError
from gdrl.bridge.pool import Pool
from gdrl.training.rollout.players import Planner, Player
from gdrl.training.rollout.scorer import Scorer
from gdrl.training.rollout.trajectories import RunningEpisode, TrajectoryBuilder

#: From a policy's index and an agent: who plays the episode that it begins, if not the usual one.
Substitute = Callable[[int, int], Player | None]
_Part = TypeVar("_Part", bound=Rows)


class Collector:
    """Asks players for actions, steps the games, and builds a trajectory for each agent.

    Args:
        players: One for each policy. What they record is kept in `builders` until it is cut.
        scorers: One for each policy, which is told of the episodes of that policy's player.
        substitute: May give whole episodes to other players, such as opponents.
        groups: The instances are stepped in this many groups, in a fixed order. One group then
            simulates while Python serves another, and the outcome never depends on timing.
        keeps_terms: Has the trajectories of `play` keep each step's unweighted terms.
        planner: Has the games run ahead in `play`. Each instance is then a group of its own.
    """

    def __init__(
        self,
        pool: Pool,
        players: Sequence[Player],
        scorers: Sequence[Scorer] = (),
        substitute: Substitute | None = None,
        groups: int = 1,
        keeps_terms: bool = False,
        planner: Planner | None = None,
    ) -> None:
        self.pool, self._players, self._substitute = pool, players, substitute
        self._scorers: Sequence[Scorer | None] = scorers or [None] * len(players)
        self.groups = pool.groups(pool.options.instances if planner else groups)
        self._keeps_terms, self._planner = keeps_terms, planner
        self._serving: Iterator[list[Batch]]
        self._restart()

    def play(
        self, seed: int | None = None, options: Mapping[str, Any] | None = None
    ) -> Iterator[list[Batch]]:
        """Resets the games and plays for ever. Gives each group's batches before acting on them."""
        self._restart()
        self.pool.send_reset(seed, options)
        for group in itertools.cycle(self.groups):
            self._serving = self._serve(self.pool.receive(group), group)
            yield next(self._serving)
            self.send()

    def send(self) -> None:
        """Acts on the batches that `play` gave last, unless that has been done."""
        next(self._serving, None)

    def play_from(self, batches: list[Batch]) -> Iterator[list[Batch]]:
        """Plays all instances on from their last batches, as after a snapshot was restored."""
        while True:
            yield from self._serve(batches)
            batches = self.pool.receive()

    def play_once(
        self, seed: int, options: Mapping[str, Any], max_steps: int
    ) -> Iterator[list[Batch]]:
        """Resets one instance, and plays until everyone who was there has had an ending.

        An agent whose episode has ended gets no more actions, and is left out of the batches. The
        pool needs next-step autoreset, under which such an agent begins nothing by itself.
        """
        self._restart()
        batches = self.pool.reset(seed, options)
        awaited, finished = set(self.pool.all_agents()), set[int]()
        for _ in range(max_steps + 1):
            rows = [_rows_without(batch.decisions, finished) for batch in batches]
            batches = [_without(batch, finished) for batch in batches]
            finished.update(*(batch.endings.ids.tolist() for batch in batches if batch.endings))
            serving = self._serve(batches, rows=rows)
            yield next(serving)
            if not (awaited := (awaited - finished).intersection(self.pool.all_agents())):
                return
            next(serving, None)
            batches = self.pool.receive()
        raise endless(max_steps)

    def _restart(self) -> None:
        self.builders = list(map(TrajectoryBuilder, self._scorers))
        self._serving = iter(())
        #: What was sent last, for each policy.
        self.actions: list[Arrays] = []

    def _serve(
        self,
        batches: list[Batch],
        group: range | None = None,
        rows: Sequence[np.ndarray] | None = None,
    ) -> Iterator[list[Batch]]:
        """Takes in a step, and lets the caller see it, learn or stop. Then starts the next."""
        for span in self.pool.played if self._planner else ():
            assert self._planner
            unweighted = (span.unweighted or span.batch) if self._keeps_terms else None
            record = self._planner.record_of(span) if span.batch.decisions else None
            self.builders[0].add(span.batch, {}, unweighted, record)
        episodes = [
            self.builders[policy].add(
                batch,
                self._substitutes(policy, batch.decisions),
                self.pool.unweighted[policy] if self._keeps_terms else None,
            )
            for policy, batch in enumerate(batches)
        ]
        yield batches
        self.actions = [
            self._act(policy, batch.decisions, episodes[policy])
            for policy, batch in enumerate(batches)
        ]
        agents = max(1, len(batches[0].decisions))
        if self._planner and group and (ahead := self._planner.plan(agents)):
            self.pool.send_ahead(self.actions[0], ahead, group.start)
        else:
            self.pool.send(self.actions, rows, group)

    def _substitutes(self, policy: int, decisions: Decisions) -> dict[int, Player]:
        if not self._substitute:
            return {}
        beginning = decisions.ids[decisions.began].tolist()
        return {agent: who for agent in beginning if (who := self._substitute(policy, agent))}

    def _act(self, policy: int, decisions: Decisions, episodes: list[RunningEpisode]) -> Arrays:
        if episodes and not self._substitute:
            return self._ask(policy, decisions, episodes)
        rows_of = defaultdict(list)
        for row, episode in enumerate(episodes):
            rows_of[episode.substitute].append(row)
        keys = self.pool.spec.policies[policy].actions
        actions = {key.key: np.zeros((len(episodes), *key.shape)) for key in keys}
        for rows in rows_of.values():
            own = self._ask(policy, select(decisions, rows), [episodes[row] for row in rows])
            for key, values in own.items():
                actions[key][rows] = values
        return actions

    def _ask(self, policy: int, decisions: Decisions, episodes: list[RunningEpisode]) -> Arrays:
        """Asks the one player that these episodes have."""
        substitute = episodes[0].substitute
        info = (substitute or self._players[policy]).act(decisions, episodes)
        if info.record and not substitute:
            self.builders[policy].record(episodes, info.record)
        if info.scores and (inspected := self.pool.inspected) is not None:
            for row in np.flatnonzero(decisions.ids == inspected):
                kind, scores = info.scores()
                self.pool.send_scores(kind, {key: own[row] for key, own in scores.items()})
        return info.actions


def endless(steps: int) -> GameError:
    return GameError(
        f"An episode has not ended after {steps:,} steps.\n"
        "Set reset_after on the game's controllers, or raise --max-steps."
    )


def select(part: _Part, rows: Sequence[int] | np.ndarray) -> _Part:
    """Some rows of a batch's decisions or endings."""
    index = np.asarray(rows, int)

    def pick(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: values[index] for key, values in value.items()}
        if isinstance(value, np.ndarray):
            return value[index]
        return value and [value[row] for row in rows]

    return type(part)(**{one.name: pick(getattr(part, one.name)) for one in fields(part)})


def _rows_without(part: Rows, agents: set[int]) -> np.ndarray:
    return np.flatnonzero([agent not in agents for agent in part.ids.tolist()])


def _without(batch: Batch, agents: set[int]) -> Batch:
    if not agents:
        return batch
    endings = batch.endings and select(batch.endings, _rows_without(batch.endings, agents))
    return Batch(select(batch.decisions, _rows_without(batch.decisions, agents)), endings or None)
