"""Chooses who plays each agent in an evaluation: an exported policy, or chance."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gdrl.bridge.batch import Decisions
from gdrl.bridge.errors import ConfigError
from gdrl.bridge.pool import Pool
from gdrl.bridge.spec import PolicySpec
from gdrl.training.export.old_policy import OldPolicy
from gdrl.training.export.policy_file import Playable, PolicyFile
from gdrl.training.rollout.collector import Collector
from gdrl.training.rollout.players import (
    ActionInfo,
    Episode,
    Player,
    random_player,
    recall,
    remember,
)
from gdrl.training.rollout.scorer import Scorer

File = PolicyFile | OldPolicy


@dataclass(frozen=True)
class PlayOptions:
    #: Draws actions as in training, instead of taking the best.
    sample: bool = False
    random_policies: frozenset[str] = frozenset()
    random_team: int | None = None


@dataclass(eq=False)
class OnnxPlayer:
    policy: Playable
    #: With it actions are drawn, and without it the best are taken.
    rng: np.random.Generator | None

    def act(self, decisions: Decisions, episodes: Sequence[Episode]) -> ActionInfo:
        memory = recall(episodes, self.policy.empty_memory(1)[0])
        actions, memory = self.policy.decide(decisions.obs, memory, self.rng, decisions.masks)
        remember(episodes, memory)
        return ActionInfo(actions)


class Lineup:
    """The players of a pool's policies. A team that plays at random is not scored."""

    def __init__(self, pool: Pool, files: Sequence[File], options: PlayOptions, seed: int) -> None:
        self._pool, self._options = pool, options
        policies, rng = pool.spec.policies, np.random.default_rng(seed)
        names = [policy.name for policy in policies]
        for name in options.random_policies.difference(names):
            raise ConfigError(f'The game has no policy "{name}".\nChoose from: {", ".join(names)}.')
        teams = {pool.member(agent).team for agent in pool.all_agents()}
        each_is_scored = all(map(self.scored, range(len(policies))))
        if options.random_team not in {None, *teams} or not each_is_scored:
            raise ConfigError(
                "--random-team must name a team of the game, and leave each policy some agents."
                f"\nIts teams are: {', '.join(map(str, sorted(teams)))}."
            )
        self._random = [random_player(policy, rng) for policy in policies]
        self.players = [
            at_random
            if policy.name in options.random_policies
            else OnnxPlayer(self._file_for(policy, files), rng if options.sample else None)
            for policy, at_random in zip(policies, self._random, strict=True)
        ]

    def collector(self, scorers: Sequence[Scorer] = ()) -> Collector:
        substitute = None if self._options.random_team is None else self._substitute
        return Collector(self._pool, self.players, scorers, substitute)

    def scored(self, policy: int) -> list[int]:
        return [agent for agent in self._pool.agents(policy) if not self._is_random(agent)]

    def _is_random(self, agent: int) -> bool:
        return self._pool.member(agent).team == self._options.random_team

    def _substitute(self, policy: int, agent: int) -> Player | None:
        return self._random[policy] if self._is_random(agent) else None

    def _file_for(self, policy: PolicySpec, files: Sequence[File]) -> Playable:
        if len(files) == len(self._pool.spec.policies) == 1:
            return files[0].playing(policy)
        named = [file for file in files if file.is_named_for(policy)]
        # An old file holds no name, so its sizes must tell.
        fitting = [file for file in files if isinstance(file, OldPolicy) and _fits(file, policy)]
        if len(candidates := named or fitting) != 1:
            raise ConfigError(
                f"{'Several files' if candidates else 'Nothing'} could play the policy "
                f'"{policy.name}".\nGive a folder with one for each, or add --random {policy.name}'
            )
        return candidates[0].playing(policy)


def _fits(file: OldPolicy, policy: PolicySpec) -> bool:
    try:
        return bool(file.playing(policy))
    except ConfigError:
        return False
