"""Draws actions as Q(λ), DQN and TD3 do in training. The addon's exploration.gd does the same."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from gdrl.bridge.batch import Arrays, Decisions
from gdrl.bridge.spec import PolicySpec
from gdrl.training.export.exploration import Exploration
from gdrl.training.rollout.players import ActionInfo, Episode, Player, random_actions


class ExploringPlayer:
    """Adds noise to another player's best actions, and now and then holds a random one."""

    def __init__(
        self, player: Player, policy: PolicySpec, how: Exploration, rng: np.random.Generator
    ) -> None:
        self._player, self._policy, self._how, self._rng = player, policy, how, rng
        self._holds = np.arange(1, how.longest_hold + 1)
        self._hold_chances = self._holds**-2.0 / np.sum(self._holds**-2.0)
        mean_hold = float(self._holds @ self._hold_chances)
        self._chance_to_begin = how.rate / (how.rate + mean_hold * (1 - how.rate))
        #: By agent: the episode, its random action, and for how many more steps that is held.
        self._held: dict[int, tuple[Episode, Arrays, int]] = {}

    def act(self, decisions: Decisions, episodes: Sequence[Episode]) -> ActionInfo:
        info = self._player.act(decisions, episodes)
        if self._how.noise:
            self._add_noise(info.actions)
        begins, drawn = self._rng.random(len(episodes)) < self._chance_to_begin, None
        for row, episode in enumerate(episodes):
            owner, action, steps = self._held.pop(episode.agent, (None, {}, 0))
            if owner is not episode or not _is_allowed(action, decisions.masks, row):
                if not begins[row]:
                    continue
                drawn = drawn or self._random_actions(decisions)
                action = {key: values[row] for key, values in drawn.items()}
                steps = self._rng.choice(self._holds, p=self._hold_chances)
            for key, value in action.items():
                info.actions[key][row] = value
            if steps > 1:
                self._held[episode.agent] = episode, action, steps - 1
        return info

    def _add_noise(self, actions: Arrays) -> None:
        for space in (space for space in self._policy.actions if not space.choices):
            unit = self._rng.normal(space.to_unit(actions[space.key]), self._how.noise)
            actions[space.key] = space.from_unit(unit.clip(-1, 1))

    def _random_actions(self, decisions: Decisions) -> Arrays:
        actions, bins = random_actions(self._policy, decisions, self._rng), self._how.bins
        for space in (space for space in self._policy.actions if bins > 1 and not space.choices):
            drawn = self._rng.integers(bins, size=actions[space.key].shape)
            actions[space.key] = space.from_unit(drawn * (2 / (bins - 1)) - 1)
        return actions


def _is_allowed(action: Arrays, masks: Arrays, row: int) -> bool:
    return all(mask[row, action[key]] for key, mask in masks.items())
