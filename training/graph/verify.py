"""Checks an exported file against the torch policy that it came from."""

from __future__ import annotations

import numpy as np

from gdrl.bridge.batch import Arrays
from gdrl.bridge.errors import GdrlError
from gdrl.training import flat
from gdrl.training.graph.policy import Trained
from gdrl.training.policy_file import PolicyFile

#: Of half an action's range.
TOLERANCE = 1e-4
_ROWS, _STEPS = 64, 4


def verify(exported: PolicyFile, trained: Trained) -> None:
    """Plays both for a few steps, so that memory is compared too."""
    policy = trained.policy
    rng, memory, state = np.random.default_rng(0), exported.empty_memory(_ROWS), None
    for _ in range(_STEPS):
        obs = typical_observations(trained, rng, _ROWS)
        ours, memory = exported.decide(obs, memory)
        predicted, state = trained.predict(flat.flatten(policy, obs), state)
        theirs = flat.to_bounds(policy, flat.unit_actions(policy).split(predicted, _ROWS))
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


def typical_observations(trained: Trained, rng: np.random.Generator, rows: int) -> Arrays:
    """Drawn around what training saw, where that was measured."""
    drawn = rng.normal(size=(rows, flat.Layout.of(trained.policy).numbers))
    if trained.moments:
        drawn = trained.moments[0] + drawn * np.sqrt(trained.moments[1] + flat.EPSILON)
    obs, start = {}, 0
    for space in flat.in_flat_order(trained.policy):
        values = drawn[:, start : start + (space.choices or space.width)]
        start += values.shape[1]
        if space.choices:
            obs[space.key] = rng.integers(space.choices, size=rows)
        elif space.is_picture:
            obs[space.key] = rng.integers(256, size=(rows, *space.shape), dtype=np.uint8)
        else:
            obs[space.key] = values.reshape(rows, *space.shape).astype(space.dtype)
    return obs
