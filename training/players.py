"""Plays a pool with exported policies, or at random."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from gdrl.bridge.batch import Arrays, Batch, Decisions
from gdrl.bridge.errors import ConfigError
from gdrl.bridge.pool import Pool
from gdrl.bridge.spec import PolicySpec
from gdrl.training.bench import random_actions
from gdrl.training.old_policy import OldPolicy
from gdrl.training.policy_file import Playable, PolicyFile

File = PolicyFile | OldPolicy


@dataclass(frozen=True)
class Style:
    #: Draws actions as in training, instead of taking the best.
    sample: bool = False
    random_policies: frozenset[str] = frozenset()
    random_team: int | None = None


class Players:
    def __init__(self, pool: Pool, files: Sequence[File], style: Style, seed: int) -> None:
        self._pool, self._style = pool, style
        self._rng = np.random.default_rng(seed)
        self._memories: dict[int, np.ndarray] = {}
        names = [policy.name for policy in pool.spec.policies]
        for name in style.random_policies.difference(names):
            raise ConfigError(f'The game has no policy "{name}".\nChoose from: {", ".join(names)}.')
        teams = {pool.member(agent).team for at in range(len(names)) for agent in pool.agents(at)}
        if style.random_team not in {None, *teams} or not all(map(self.scored, range(len(names)))):
            raise ConfigError(
                "--random-team must name a team of the game, and leave each policy some agents."
                f"\nIts teams are: {', '.join(map(str, sorted(teams)))}."
            )
        self._files = [self._file_for(policy, files) for policy in pool.spec.policies]

    def is_scored(self, agent: int) -> bool:
        return self._pool.member(agent).team != self._style.random_team

    def scored(self, policy: int) -> list[int]:
        return list(filter(self.is_scored, self._pool.agents(policy)))

    def play(self) -> Iterator[list[Batch]]:
        batches = self._pool.reset()
        while True:
            yield batches
            self._pool.send(self.act(batches))
            batches = self._pool.receive()

    def act(self, batches: list[Batch]) -> list[Arrays]:
        return list(map(self._act, self._pool.spec.policies, self._files, batches))

    def forget(self) -> None:
        """Call at a reset, which may cut episodes short."""
        self._memories.clear()

    def _act(self, policy: PolicySpec, file: Playable | None, batch: Batch) -> Arrays:
        asked = batch.decisions
        for agent in batch.endings.ids.tolist() if batch.endings else ():
            self._memories.pop(agent, None)
        if file is None or not asked:
            return random_actions(policy, asked, self._rng)
        actions = self._decide(file, asked)
        if self._style.random_team is not None:
            rows = [not self.is_scored(agent) for agent in asked.ids.tolist()]
            for key, values in random_actions(policy, asked, self._rng).items():
                actions[key][rows] = values[rows]
        return actions

    def _decide(self, file: Playable, asked: Decisions) -> Arrays:
        agents: list[int] = asked.ids.tolist()
        blank: np.ndarray = file.empty_memory(1)[0]
        memory = np.stack([self._memories.get(agent, blank) for agent in agents])
        rng = self._rng if self._style.sample else None
        actions, memory = file.decide(asked.obs, memory, rng, asked.masks)
        self._memories.update(zip(agents, memory, strict=True))
        return actions

    def _file_for(self, policy: PolicySpec, files: Sequence[File]) -> Playable | None:
        if policy.name in self._style.random_policies:
            return None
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
