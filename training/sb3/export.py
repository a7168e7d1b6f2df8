"""Exports a checkpoint with no game running, and checks the file against the torch policy."""

from __future__ import annotations

from typing import Any

import gymnasium
import numpy as np
from stable_baselines3.common.vec_env import DummyVecEnv

from gdrl.bridge.batch import Arrays
from gdrl.bridge.errors import GdrlError
from gdrl.bridge.spec import PolicySpec
from gdrl.training.checkpoints import Checkpoint
from gdrl.training.policy_file import PolicyFile
from gdrl.training.sb3 import view
from gdrl.training.sb3.learner import Learner
from gdrl.training.sb3.to_onnx import to_onnx

#: Of half an action's range.
TOLERANCE = 1e-4
_ROWS, _STEPS = 64, 4


class SpacesAlone(gymnasium.Env[Any, Any]):
    def __init__(self, policy: PolicySpec) -> None:
        self.observation_space = view.observation_space(policy)
        self.action_space = view.unit_actions(policy).space


def learner_of(checkpoint: Checkpoint) -> Learner:
    config = checkpoint.config.model_copy(update={"device": "cpu"})
    learner = Learner(config, DummyVecEnv([lambda: SpacesAlone(checkpoint.policy)]))
    learner.restore(checkpoint.learner)
    return learner


def export(checkpoint: Checkpoint) -> bytes:
    learner = learner_of(checkpoint)
    content = to_onnx(checkpoint, learner)
    verify(PolicyFile(content, "The export"), checkpoint.policy, learner)
    return content


def verify(exported: PolicyFile, policy: PolicySpec, learner: Learner) -> None:
    """Plays both for a few steps, so that memory is compared too."""
    rng, memory, state = np.random.default_rng(0), exported.empty_memory(_ROWS), None
    for _ in range(_STEPS):
        obs = typical_observations(policy, learner, rng, _ROWS)
        ours, memory = exported.decide(obs, memory)
        flat = learner.normalizer.normalize_obs(view.flatten(policy, obs))
        predicted, state = learner.model.predict(flat, state, deterministic=True)
        theirs = view.to_bounds(policy, view.unit_actions(policy).split(predicted, _ROWS))
        for space in policy.actions:
            low, high = space.bounds()
            slack = 0 if space.choices else TOLERANCE * (high - low) / 2 + np.spacing(abs(high))
            wrong = np.count_nonzero(~(np.abs(ours[space.key] - theirs[space.key]) <= slack))
            # Rounding may tip one near tie between choices.
            if wrong > bool(space.choices):
                raise GdrlError(
                    f'The export differs from the trained policy in action "{space.key}", so it '
                    "was not written.\nThis is a fault in gdrl; the checkpoint is safe."
                )


def typical_observations(
    policy: PolicySpec, learner: Learner, rng: np.random.Generator, rows: int
) -> Arrays:
    """Drawn around what training saw, where that was measured."""
    flat = rng.normal(size=(rows, *view.observation_space(policy).shape))
    flat = np.asarray(learner.normalizer.unnormalize_obs(flat), np.float32)
    obs, start = {}, 0
    for space in policy.observations:
        values = flat[:, start : start + (space.choices or space.width)]
        start += values.shape[1]
        if space.choices:
            obs[space.key] = rng.integers(space.choices, size=rows)
        else:
            obs[space.key] = values.reshape(rows, *space.shape).astype(space.dtype)
    return obs
