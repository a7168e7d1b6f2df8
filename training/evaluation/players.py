"""Chooses who plays each agent in an evaluation: an exported policy, or chance."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from gdrl.bridge.batch import Decisions
from gdrl.bridge.errors import ConfigError
from gdrl.bridge.input_order import InputOrder, InputsChangedError
from gdrl.bridge.pool import Pool
from gdrl.bridge.spec import PolicySpec
from gdrl.training.evaluation.exploring import ExploringPlayer
from gdrl.training.evaluation.traces import Trace, TracedPlayer
from gdrl.training.export import renderers
from gdrl.training.export.old_policy import OldPolicy
from gdrl.training.export.policy_file import Playable, PolicyFile, other_spaces
from gdrl.training.rollout.collector import Collector
from gdrl.training.rollout.players import (
    ActionInfo,
    ChoiceScores,
    Episode,
    Player,
    random_actions,
    random_player,
    recall,
    remember,
)
from gdrl.training.rollout.scorer import Scorer

File = PolicyFile | OldPolicy
#: Stands for every policy among those that play at random.
ALL = "*"

log = logging.getLogger("gdrl")


@dataclass(frozen=True)
class PlayOptions:
    #: Draws actions as in training, instead of taking the best.
    sample: bool = False
    random_policies: frozenset[str] = frozenset()
    random_team: int | None = None
    #: The share of decisions that are random.
    randomness: float = 0.0
    #: If there are any, they play all teams but 0.
    opponents: Sequence[File] = ()


@dataclass(eq=False)
class OnnxPlayer:
    policy: Playable
    #: With it actions are drawn, and without it the best are taken.
    rng: np.random.Generator | None

    def act(self, decisions: Decisions, episodes: Sequence[Episode]) -> ActionInfo:
        policy, memory = self.policy, recall(episodes, self.policy.empty_memory(1)[0])
        actions, updated = policy.decide(decisions.obs, memory, self.rng, decisions.masks)
        remember(episodes, updated)
        if not isinstance(policy, PolicyFile):
            return ActionInfo(actions)
        return ActionInfo(actions, scores=lambda: policy.scores(decisions.obs, memory))


@dataclass(eq=False)
class ReorderedPlayer:
    """Has a player press by name, in a game that has reordered its input actions."""

    player: Player
    order: InputOrder

    def act(self, decisions: Decisions, episodes: Sequence[Episode]) -> ActionInfo:
        masks = self.order.masks_from_game(decisions.masks)
        info = self.player.act(replace(decisions, masks=masks), episodes)

        def scores() -> ChoiceScores:
            assert info.scores
            kind, own = info.scores()
            return kind, self.order.choices_to_game(own)

        return ActionInfo(self.order.to_game(info.actions), scores=info.scores and scores)


@dataclass(eq=False)
class EpsilonGreedyPlayer:
    """Replaces a share of another player's decisions with random ones, as the addon does."""

    player: Player
    policy: PolicySpec
    randomness: float
    rng: np.random.Generator

    def act(self, decisions: Decisions, episodes: Sequence[Episode]) -> ActionInfo:
        info = self.player.act(decisions, episodes)
        is_random = self.rng.random(len(decisions)) < self.randomness
        for key, drawn in random_actions(self.policy, decisions, self.rng).items():
            info.actions[key][is_random] = drawn[is_random]
        return info


class Lineup:
    """The players of a pool's policies. Opponents and a random team are not scored."""

    def __init__(self, pool: Pool, files: Sequence[File], options: PlayOptions, seed: int) -> None:
        self._pool, self._options = pool, options
        policies, rng = pool.spec.policies, np.random.default_rng(seed)
        names = [policy.name for policy in policies]
        for name in options.random_policies.difference([*names, ALL]):
            raise ConfigError(f'The game has no policy "{name}".\nChoose from: {", ".join(names)}.')
        self._rng, self._random = rng, [random_player(policy, rng) for policy in policies]
        self._check_teams()
        self._substitutes: dict[int, Player] = {}
        self.players = [self._player(at, files) for at in range(len(policies))]

    def collector(
        self, scorers: Sequence[Scorer] = (), traces: Sequence[dict[int, Trace]] = ()
    ) -> Collector:
        players = list(map(TracedPlayer, self.players, traces)) or self.players
        has_rivals = self._options.opponents or self._options.random_team is not None
        substitute = self._substitute if has_rivals else None
        return Collector(self._pool, players, scorers, substitute)

    def scored(self, policy: int) -> list[int]:
        return [agent for agent in self._pool.agents(policy) if not self._is_rival(agent)]

    def _check_teams(self) -> None:
        pool, options = self._pool, self._options
        teams = {pool.member(agent).team for agent in pool.all_agents()}
        listed = f"Its teams are: {', '.join(map(str, sorted(teams)))}."
        each_is_scored = all(map(self.scored, range(len(pool.spec.policies))))
        if options.opponents:
            if not teams > {0}:
                raise ConfigError(
                    f"--opponent needs a game with team 0 and another team. {listed}\n"
                    "Set `team` on its controllers, or score each policy by itself."
                )
        elif options.random_team not in {None, *teams} or not each_is_scored:
            raise ConfigError(
                "--random-team must name a team of the game, and leave each policy some agents."
                f"\n{listed}"
            )

    def _player(self, at: int, files: Sequence[File]) -> Player:
        policy, options = self._pool.spec.policies[at], self._options
        if options.random_policies & {policy.name, ALL} or not self.scored(at):
            return self._random[at]
        player = self._onnx_player(policy, files)
        if options.randomness:
            return EpsilonGreedyPlayer(player, policy, options.randomness, self._rng)
        return player

    def _onnx_player(self, policy: PolicySpec, files: Sequence[File]) -> Player:
        rng = self._rng if self._options.sample else None
        if isinstance(file := self._file_for(policy, files), OldPolicy):
            return OnnxPlayer(file.playing(policy), rng)
        try:
            order = InputOrder(file.spec, policy)
        except InputsChangedError as change:
            raise other_spaces([str(change)]) from None
        player: Player = OnnxPlayer(file.playing(order.spec), rng)
        renderers.warn_of_change(file.spec, policy)
        if rng and file.exploration:
            player = ExploringPlayer(player, order.spec, file.exploration, rng)
        elif rng and not file.can_draw:
            log.warning(
                "This policy's file does not say how to draw actions, so it takes its best.\n"
                "For a run of Q(λ), DQN or TD3, gdrl export writes one that does."
            )
        return ReorderedPlayer(player, order) if order.has_changed else player

    def _is_rival(self, agent: int) -> bool:
        team = self._pool.member(agent).team
        return team != 0 if self._options.opponents else team == self._options.random_team

    def _substitute(self, policy: int, agent: int) -> Player | None:
        if not self._is_rival(agent):
            return None
        if policy not in self._substitutes:
            spec, opponents = self._pool.spec.policies[policy], self._options.opponents
            self._substitutes[policy] = (
                self._onnx_player(spec, opponents) if opponents else self._random[policy]
            )
        return self._substitutes[policy]

    def _file_for(self, policy: PolicySpec, files: Sequence[File]) -> File:
        if len(files) == len(self._pool.spec.policies) == 1:
            return files[0]
        named = [file for file in files if file.is_named_for(policy)]
        # An old file holds no name, so its sizes must tell.
        fitting = [file for file in files if isinstance(file, OldPolicy) and _fits(file, policy)]
        if len(candidates := named or fitting) != 1:
            raise ConfigError(
                f"{'Several files' if candidates else 'Nothing'} could play the policy "
                f'"{policy.name}".\nGive a folder with one for each, or add --random {policy.name}'
            )
        return candidates[0]


def _fits(file: OldPolicy, policy: PolicySpec) -> bool:
    try:
        return bool(file.playing(policy))
    except ConfigError:
        return False
