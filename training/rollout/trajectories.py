"""Puts each agent's episode together from decisions and endings. Nothing else does."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from gdrl.bridge.batch import Arrays, Batch, Reason, Rows, Terms
from gdrl.bridge.rewards import OTHER
from gdrl.training.rollout.players import Episode, Player
from gdrl.training.rollout.scorer import TERM, Scorer


@dataclass(slots=True)
class Trajectory:
    """Consecutive steps of one agent's episode. A step is a decision and the reward after it."""

    agent: int
    #: What its player recorded, with a row for each step.
    steps: Arrays
    rewards: list[float]
    #: What the agent observed after the last of these steps.
    final_obs: Arrays
    #: Whether these are the episode's first steps.
    first: bool
    #: None if the episode goes on in a later trajectory.
    ending: Reason | None
    #: The sums of the episode's named rewards, up to its last step here.
    terms: Terms = field(default_factory=dict)
    #: For a replay buffer: each step's reward by term, before any weights.
    unweighted: list[Terms] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.rewards)


@dataclass(frozen=True)
class Examples:
    """One policy's demonstrated steps, by key, with a row for each."""

    obs: Arrays
    masks: Arrays
    actions: Arrays
    #: Of each episode, in order.
    lengths: Sequence[int]
    #: How many of the episodes were terminated.
    terminations: int


@dataclass(slots=True, eq=False)
class RunningEpisode(Episode):
    #: Who plays it, if not the policy's own player. It is then neither scored nor kept.
    substitute: Player | None = None
    #: The newest observation, as a batch's arrays and its row in them.
    latest: tuple[Arrays, int] = ({}, 0)
    #: Since the last cut: where its decisions are in the records, and the rewards that followed.
    rows: list[int] = field(default_factory=list)
    rewards: list[float] = field(default_factory=list)
    unweighted: list[Terms] = field(default_factory=list)
    ending: Reason | None = None


class TrajectoryBuilder:
    """Follows the agents of one policy through its batches."""

    def __init__(self, scorer: Scorer | None = None) -> None:
        #: How many steps the next `cut` would give.
        self.steps = 0
        self._scorer = scorer
        self._running: dict[int, RunningEpisode] = {}
        self._ended: list[RunningEpisode] = []
        self._records: list[Arrays] = []
        self._recorded = 0

    def add(
        self,
        batch: Batch,
        substitutes: dict[int, Player],
        unweighted: Batch | None = None,
        record: Arrays | None = None,
    ) -> list[RunningEpisode]:
        """Takes in a step, and returns the episode of each decision.

        `substitutes` says, by agent, who plays any of the episodes that begin here.
        `unweighted` is the batch as the game paid it, if the trajectories are to keep that.
        `record` is for decisions that have been acted on already, as those of a span have.
        """
        if endings := batch.endings:
            self._score_stats(endings)
            self._add_terms(endings)
            columns = endings.ids.tolist(), endings.rewards.tolist(), endings.reasons.tolist()
            for row, (agent, reward, reason) in enumerate(zip(*columns, strict=True)):
                # An episode that ends before its first decision has no steps.
                if episode := self._running.pop(agent, None):
                    if unweighted and unweighted.endings and episode.rows and reason != Reason.LOST:
                        episode.unweighted.append(_all_terms(unweighted.endings, row))
                    self._end(episode, Reason(reason), reward, (endings.obs, row))
        decisions, episodes = batch.decisions, []
        columns = decisions.ids.tolist(), decisions.rewards.tolist(), decisions.began.tolist()
        for row, (agent, reward, began) in enumerate(zip(*columns, strict=True)):
            if began or not (episode := self._running.get(agent)):
                episode = self._begin(agent, substitutes.get(agent))
            else:
                self._reward(episode, reward)
                if unweighted and episode.rows:
                    episode.unweighted.append(_all_terms(unweighted.decisions, row))
            episode.latest = decisions.obs, row
            episodes.append(episode)
            if record:
                episode.rows.append(self._recorded + row)
        if record:
            self._records.append(record)
            self._recorded += len(episodes)
        self._score_stats(decisions)
        self._add_terms(decisions)
        return episodes

    def record(self, episodes: Sequence[RunningEpisode], record: Arrays) -> None:
        """Keeps what the player says of these episodes' newest decisions."""
        for row, episode in enumerate(episodes, self._recorded):
            episode.rows.append(row)
        self._records.append(record)
        self._recorded += len(episodes)

    def cut(self) -> list[Trajectory]:
        """Hands over all finished steps. A decision that awaits its reward stays for next time."""
        pieces = [one for one in (*self._ended, *self._running.values()) if one.rewards]
        if not pieces:
            return []
        columns = concatenate(self._records)
        order = np.array([row for one in pieces for row in one.rows[: len(one.rewards)]])
        ordered = {name: values[order] for name, values in columns.items()}
        ends = itertools.accumulate(len(one.rewards) for one in pieces)
        trajectories = [_trajectory(*pair, ordered) for pair in zip(pieces, ends, strict=True)]
        waiting = [one for one in self._running.values() if len(one.rows) > len(one.rewards)]
        carried = np.array([one.rows[-1] for one in waiting], int)
        for episode in self._running.values():
            episode.rows, episode.rewards, episode.unweighted = [], [], []
        self.steps, self._ended, self._records, self._recorded = 0, [], [], 0
        self.record(waiting, {name: values[carried] for name, values in columns.items()})
        return trajectories

    def _begin(self, agent: int, substitute: Player | None) -> RunningEpisode:
        episode = self._running[agent] = RunningEpisode(agent, substitute=substitute)
        if self._scorer and not substitute:
            self._scorer.began(episode)
        return episode

    def _reward(self, episode: RunningEpisode, reward: float) -> None:
        episode.total += reward
        episode.length += 1
        if episode.rows:
            episode.rewards.append(reward)
            self.steps += 1

    def _end(
        self, episode: RunningEpisode, reason: Reason, reward: float, final: tuple[Arrays, int]
    ) -> None:
        # Nobody knows what a lost game made of its last action, so that step is left out.
        if reason != Reason.LOST:
            self._reward(episode, reward)
            episode.latest = final
        episode.ending = reason
        if episode.rewards:
            self._ended.append(episode)
        if self._scorer and not episode.substitute:
            self._scorer.ended(episode, reason, reward)

    def _add_terms(self, part: Rows) -> None:
        for agent, terms in zip(part.ids.tolist(), part.terms, strict=True) if part.terms else ():
            if episode := self._running.get(agent):
                for name, value in terms.items():
                    episode.terms[name] = episode.terms.get(name, 0.0) + value

    def _score_stats(self, part: Rows) -> None:
        if self._scorer and part.stats:
            for agent, stats in zip(part.ids.tolist(), part.stats, strict=True):
                if stats and (episode := self._running.get(agent)) and not episode.substitute:
                    self._scorer.recorded(episode, stats)


def _trajectory(episode: RunningEpisode, end: int, ordered: Arrays) -> Trajectory:
    (obs, row), count = episode.latest, len(episode.rewards)
    steps = {name: values[end - count : end] for name, values in ordered.items()}
    final_obs = {key: values[row] for key, values in obs.items()}
    first = episode.length == count
    ending, terms = episode.ending, (dict(episode.terms), episode.unweighted)
    return Trajectory(episode.agent, steps, episode.rewards, final_obs, first, ending, *terms)


def _all_terms(part: Rows, row: int) -> Terms:
    """They add up to the row's reward."""
    named = part.terms[row] if part.terms else {}
    rest = float(part.rewards[row]) - sum(named.values())
    return {**named, OTHER: named.get(OTHER, 0.0) + rest}


def concatenate(parts: Sequence[Arrays]) -> Arrays:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def term_columns(steps: Sequence[Terms]) -> Arrays:
    """A column for each term that any of these steps has."""
    names = dict.fromkeys(name for terms in steps for name in terms)
    return {
        TERM + name: np.array([terms.get(name, 0.0) for terms in steps], np.float32)
        for name in names
    }


def last_rows(trajectories: Sequence[Trajectory]) -> np.ndarray:
    """Where each one's last step is, when they lie end to end."""
    rows: np.ndarray = np.cumsum(list(map(len, trajectories))) - 1
    return rows


def final_observations(trajectories: Sequence[Trajectory]) -> Arrays:
    """With a row for each trajectory."""
    finals = [trajectory.final_obs for trajectory in trajectories]
    return {key: np.array([obs[key] for obs in finals]) for key in finals[0]}
