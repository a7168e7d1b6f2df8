"""Gathers experience for training, whichever library learns from it."""

from __future__ import annotations

import logging
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from gdrl.bridge.pool import Pool
from gdrl.training.rollout.collector import Collector
from gdrl.training.rollout.players import Planner, Player
from gdrl.training.rollout.scorer import Scorer, Scores, joined
from gdrl.training.rollout.self_play import MatchScorer, Opponent
from gdrl.training.rollout.trajectories import Trajectory
from gdrl.training.rollout.usage import UsageMonitor

#: Half of the instances simulate while Python serves the other half.
GROUPS = 2
#: After this many steps of the game in which no learner finished a step, the user is told.
IDLE_STEPS = 10_000

log = logging.getLogger("gdrl")


class Sampler:
    """A collector with a learning player for each policy. In self-play, only team 0 learns."""

    def __init__(
        self,
        pool: Pool,
        players: Sequence[Player],
        past_self: Callable[[Opponent], Player] | None,
        keeps_terms: bool = False,
        planner: Planner | None = None,
    ) -> None:
        """`past_self` makes an opponent playable. It is None without self-play.

        A learner with a replay buffer `keeps_terms`, so that it can follow other reward weights.
        """
        self._pool, self._past_self = pool, past_self
        self._opponent: Player | None = None
        self._matches = MatchScorer()
        self._scorers = [self._matches] if past_self else [Scorer() for _ in players]
        substitute = self._substitute if past_self else None
        self._collector = Collector(
            pool, players, self._scorers, substitute, GROUPS, keeps_terms, planner
        )
        self._play = self._collector.play()
        self._idle = 0
        #: The params and the reward weights of the last step.
        self._lesson: tuple[Mapping[str, Any], ...] = ()
        #: How many steps are still to come that were under way when the lesson changed.
        self._outdated_steps, self._has_sent = 0, False
        self._usage = UsageMonitor(pool.spec.policies)

    def uncut_steps(self) -> list[int]:
        """For each policy, how many steps `cut` would give."""
        return [builder.steps for builder in self._collector.builders]

    def step(self) -> int:
        """Plays a step of the game, or a block. Returns how many steps of learners it finished."""
        before = sum(self.uncut_steps())
        lesson = self._pool.params, self._pool.reward_weights
        if self._lesson not in ((), lesson):
            for scorer in self._scorers:
                scorer.outdated = set(self._pool.all_agents())
            self._outdated_steps = len(self._collector.groups) - 1 + self._has_sent
        self._lesson, self._has_sent = lesson, False
        for scorer in self._scorers:
            scorer.is_behind = self._outdated_steps > 0
        self._outdated_steps = max(0, self._outdated_steps - 1)
        batches = next(self._play)
        for span in self._pool.played:
            self._usage.add([span.batch], [span.actions])
        self._usage.add(batches, self._collector.actions)
        finished = sum(self.uncut_steps()) - before
        self._idle = 0 if finished else self._idle + 1
        if self._idle == IDLE_STEPS:
            log.warning(
                "No learning agent has decided for %s steps of the game. Is one in the scene? "
                "With decide_on_request, the game must call request_decision().",
                f"{IDLE_STEPS:,}",
            )
        return finished

    def send(self) -> None:
        """Starts the next step now, where the next call of `step` would."""
        self._collector.send()
        self._has_sent = True

    def cut(self, policy: int) -> list[Trajectory]:
        trajectories, weights = self._collector.builders[policy].cut(), self._pool.reward_weights
        # Some steps may be from before the weights changed.
        for one in trajectories if weights else ():
            for at, terms in enumerate(one.unweighted):
                one.rewards[at] = sum(weights.get(name, 1.0) * own for name, own in terms.items())
        return trajectories

    def set_opponent(self, opponent: Opponent) -> None:
        """For the episodes that begin from now on. Those under way keep theirs to the end."""
        if self._past_self and not (self._opponent and self._matches.opponent == opponent.step):
            self._opponent, self._matches.opponent = self._past_self(opponent), opponent.step

    def take_scores(self) -> Scores:
        """What is new since the last call. Several policies also get theirs under their names."""
        parts = [scorer.take() for scorer in self._scorers]
        named = [
            {f"policies/{policy.name}/{name}": scores[name]}
            for policy, scores in zip(self._pool.spec.policies, parts, strict=True)
            for name in ("episode_return", "episode_length")
            if name in scores and len(parts) > 1
        ]
        return joined([*parts, *named, self._usage.take()])

    def _substitute(self, policy: int, agent: int) -> Player | None:
        return self._opponent if self._pool.member(agent).team else None
