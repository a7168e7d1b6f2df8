"""Plays an RLlib module for the collector, and turns its trajectories into RLlib's episodes."""

from __future__ import annotations

import uuid
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from ray.rllib.core import DEFAULT_MODULE_ID, Columns
from ray.rllib.env.single_agent_episode import SingleAgentEpisode

from gdrl.bridge.batch import Decisions, Reason
from gdrl.bridge.spec import PolicySpec
from gdrl.training.learners.rllib import modules
from gdrl.training.rollout.normalizer import Normalizer
from gdrl.training.rollout.observations import Preprocessor
from gdrl.training.rollout.players import ActionInfo, Episode
from gdrl.training.rollout.trajectories import Trajectory, final_observations


class ModulePlayer:
    def __init__(self, policy: PolicySpec, module: Any, step: Callable[[], int]) -> None:
        """`step` gives the run's, which exploration follows."""
        self.preprocessor = Preprocessor(policy, None)
        #: What its normaliser has seen since the trainer last asked. None while that stands still.
        self.unreported: Normalizer | None = None
        self._module, self._step = module, step

    def act(self, decisions: Decisions, episodes: Sequence[Episode]) -> ActionInfo:
        own, measuring = self.preprocessor, self.unreported is not None
        if self.unreported:
            self.unreported.update(own.layout.numbers_in(own.layout.flatten(decisions.obs)))
        inputs = own.inputs(decisions.obs, decisions.masks, update=measuring)
        outputs = modules.act(self._module, inputs, self._step())
        actions = own.actions.split(outputs[Columns.ACTIONS], len(inputs))
        return ActionInfo(actions, {**outputs, Columns.OBS: inputs})

    def episodes(self, trajectories: Sequence[Trajectory], module: str) -> list[SingleAgentEpisode]:
        """RLlib bootstraps those that have not terminated."""
        if not trajectories:
            return []
        finals = self.preprocessor.inputs(final_observations(trajectories), {})
        return [_episode(*pair, module) for pair in zip(trajectories, finals, strict=True)]


def _episode(trajectory: Trajectory, final_obs: np.ndarray, module: str) -> SingleAgentEpisode:
    steps = {name: list(values) for name, values in trajectory.steps.items()}
    name = uuid.uuid4().hex
    # These are how RLlib's connectors find an episode's module, if there are several.
    owner: Any = {"agent_id": module, "module_id": module, "multi_agent_episode_id": name}
    episode = SingleAgentEpisode(
        name,
        observations=[*steps.pop(Columns.OBS), final_obs],
        actions=steps.pop(Columns.ACTIONS),
        rewards=list(map(np.float32, trajectory.rewards)),
        # The replay buffer's files take each step's terms from here.
        infos=[{}, *trajectory.unweighted] if trajectory.unweighted else None,
        extra_model_outputs=steps,
        terminated=trajectory.ending == Reason.TERMINATED,
        truncated=trajectory.ending == Reason.TRUNCATED,
        len_lookback_buffer=0,
        **({} if module == DEFAULT_MODULE_ID else owner),
    )
    return episode.to_numpy()
