"""Turns one policy's batches into RLlib's episodes, and decides its actions.

RLlib's own runners want agents that step together, or one episode for the whole game. Decisions
and endings need neither: each agent's episode is stored as it was played, and nothing is padded.
"""

from __future__ import annotations

import uuid
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from ray.rllib.core import DEFAULT_MODULE_ID, Columns
from ray.rllib.env.single_agent_episode import SingleAgentEpisode

from gdrl.bridge.batch import Arrays, Batch, Reason, Rows
from gdrl.bridge.spec import PolicySpec
from gdrl.training import flat
from gdrl.training.rllib import modules
from gdrl.training.rllib.moments import Moments


@dataclass
class Trail:
    """What an agent has done since the last cut. Its last action may still lack a result."""

    obs: list[np.ndarray]
    rewards: list[float] = field(default_factory=list)
    outputs: dict[str, list[Any]] = field(default_factory=lambda: defaultdict(list))


class Sampler:
    def __init__(self, policy: PolicySpec, module_id: str, module: Any, normalize: bool) -> None:
        self.policy, self.module_id, self.module = policy, module_id, module
        #: Plays the agents that do not learn.
        self.opponent: Any = None
        self.moments = self.new_moments = Moments.none(flat.Layout.of(policy).numbers)
        self.measuring = self._normalize = normalize
        self.episodes: list[SingleAgentEpisode] = []
        self._actions = flat.unit_actions(policy)
        self._trails: dict[int, Trail] = {}

    def record(self, batch: Batch, learns: Callable[[int], bool]) -> int:
        """Returns the number of steps that this batch completes."""
        decisions, steps = batch.decisions, 0
        self._asked = decisions.ids.tolist()
        self._obs = self._present(decisions, decisions.masks)
        if endings := batch.endings:
            columns = endings.ids.tolist(), self._present(endings, {}), endings.rewards.tolist()
            for agent, obs, reward, reason in zip(*columns, endings.reasons.tolist(), strict=True):
                trail = self._trails.pop(agent, None)
                if trail and reason == Reason.LOST:
                    # What was played stays, as a piece of an episode that did not end.
                    if trail.rewards:
                        self._store(trail, None)
                elif trail:
                    trail.obs.append(obs)
                    trail.rewards.append(reward)
                    self._store(trail, reason)
                    steps += 1
        rewards, began = decisions.rewards.tolist(), decisions.began.tolist()
        for agent, obs, reward, first in zip(self._asked, self._obs, rewards, began, strict=True):
            if first and learns(agent):
                self._trails[agent] = Trail([obs])
            elif trail := self._trails.get(agent):
                trail.obs.append(obs)
                trail.rewards.append(reward)
                steps += 1
        return steps

    def decide(self, step: int) -> Arrays:
        trails = list(map(self._trails.get, self._asked))
        learners = [row for row, trail in enumerate(trails) if trail]
        others = [row for row, trail in enumerate(trails) if not trail]
        actions = np.zeros((len(trails), len(self._actions.choices)), np.float32)
        if learners:
            outputs = modules.act(self.module, self._obs[learners], step)
            actions[learners] = outputs[Columns.ACTIONS].reshape(len(learners), -1)
            for name, values in outputs.items():
                for trail, value in zip(filter(None, trails), values, strict=True):
                    trail.outputs[name].append(value)
        if others:
            outputs = modules.act(self.opponent, self._obs[others], step)
            actions[others] = outputs[Columns.ACTIONS].reshape(len(others), -1)
        return flat.to_bounds(self.policy, self._actions.split(actions, len(trails)))

    def cut(self) -> list[SingleAgentEpisode]:
        """Everything complete so far. RLlib bootstraps the pieces of unfinished episodes."""
        for trail in self._trails.values():
            if done := len(trail.rewards):
                self._store(trail, None)
                trail.obs, trail.rewards = trail.obs[-1:], []
                for values in trail.outputs.values():
                    del values[:done]
        episodes, self.episodes = self.episodes, []
        return episodes

    def _present(self, part: Rows, masks: Arrays) -> np.ndarray:
        obs = flat.flatten(self.policy, part.obs)
        if self.measuring and len(obs):
            seen = Moments.of(obs[:, : len(self.moments.mean)])
            self.moments, self.new_moments = self.moments + seen, self.new_moments + seen
        obs = self.moments.normalise(obs) if self._normalize else obs
        if not self.policy.masked:
            return obs
        return np.concatenate([obs, self._actions.join_masks(masks, len(obs))], 1, dtype=np.float32)

    def _store(self, trail: Trail, reason: int | None) -> None:
        outputs = {name: values[: len(trail.rewards)] for name, values in trail.outputs.items()}
        name, alone = uuid.uuid4().hex, self.module_id == DEFAULT_MODULE_ID
        episode = SingleAgentEpisode(
            name,
            observations=list(trail.obs),
            actions=outputs.pop(Columns.ACTIONS),
            rewards=list(map(np.float32, trail.rewards)),
            extra_model_outputs=outputs,
            terminated=reason == Reason.TERMINATED,
            truncated=reason == Reason.TRUNCATED,
            len_lookback_buffer=0,
            # These are how RLlib's connectors find a piece's module.
            agent_id=None if alone else self.module_id,
            module_id=None if alone else self.module_id,
            multi_agent_episode_id=None if alone else name,  # type: ignore[arg-type]
        )
        self.episodes.append(episode.to_numpy())
