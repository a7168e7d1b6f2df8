"""Checks an exported file against the torch policy that it came from."""

from __future__ import annotations

import numpy as np

from gdrl.bridge.batch import Arrays
from gdrl.bridge.errors import GdrlError
from gdrl.training.export.graph import TrainedPolicy, to_onnx
from gdrl.training.export.policy_file import PolicyFile
from gdrl.training.rollout.normalizer import EPSILON

#: Of half an action's range.
TOLERANCE = 1e-4
_ROWS, _STEPS = 64, 4


def verified(trained: TrainedPolicy) -> bytes:
    """The policy's ONNX file, once it has been seen to play as the policy does."""
    verify(PolicyFile(content := to_onnx(trained), "The export"), trained)
    return content


def verify(exported: PolicyFile, trained: TrainedPolicy) -> None:
    """Plays both for a few steps, so that memory is compared too."""
    rng, memory, state = np.random.default_rng(0), exported.empty_memory(_ROWS), None
    for _ in range(_STEPS):
        obs = typical_observations(trained, rng, _ROWS)
        ours, memory = exported.decide(obs, memory)
        theirs, state = trained.predict(obs, state)
        for space in trained.spec.actions:
            low, high = space.bounds()
            slack = 0 if space.choices else TOLERANCE * (high - low) / 2 + np.spacing(abs(high))
            wrong = np.count_nonzero(~(np.abs(ours[space.key] - theirs[space.key]) <= slack))
            # Rounding may tip one near tie between choices.
            if wrong > bool(space.choices or trained.network.bins):
                raise GdrlError(
                    f'The export differs from the trained policy in action "{space.key}", so it '
                    "was not written.\nA module of your own must not draw at random, or branch on "
                    "values. Otherwise this is a fault in gdrl. The trained policy is safe."
                )


def typical_observations(trained: TrainedPolicy, rng: np.random.Generator, rows: int) -> Arrays:
    """Drawn around what training saw, where that was measured."""
    obs = {}
    for space in trained.spec.observations:
        if space.choices:
            obs[space.key] = rng.integers(space.choices, size=rows)
        elif space.dtype == "uint8":
            obs[space.key] = rng.integers(256, size=(rows, *space.shape), dtype=np.uint8)
        else:
            drawn = rng.normal(size=(rows, space.width))
            if seen := trained.normalizers.get(space.key):
                drawn = seen.mean + drawn * np.sqrt(seen.variance + EPSILON)
            obs[space.key] = drawn.reshape(rows, *space.shape).astype(np.float32)
    return obs
