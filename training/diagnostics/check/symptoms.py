"""What random play shows that would make learning slow, or impossible."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from gdrl.bridge.batch import Batch, Rows
from gdrl.bridge.spec import PolicySpec, Space
from gdrl.training.diagnostics.findings import Finding

LARGE, TINY = 1000.0, 1e-3


def of_policy(policy: PolicySpec, batches: Sequence[Batch], whose: str) -> Iterator[Finding]:
    parts: list[Rows] = [batch.decisions for batch in batches]
    parts += [batch.endings for batch in batches if batch.endings]
    if not any(parts):
        remedy = "With decide_on_request, the game must call request_decision()."
        yield Finding("warning", "decisions", f"No agent{whose} was asked to decide.", remedy)
        return
    for space in policy.observations:
        values = np.concatenate([part.obs[space.key] for part in parts])
        yield from _of_observation(space, values, f'"{space.key}"{whose}')
    if not any(part.rewards.any() for part in parts):
        remedy = "Add to `reward`. If random play cannot earn any, reward progress too."
        yield Finding("warning", "rewards", f"Every reward{whose} was 0.", remedy)


def _of_observation(space: Space, values: np.ndarray, name: str) -> Iterator[Finding]:
    if space.is_picture and np.all(values == values[..., :1, :1, :]):
        remedy = "Is the camera inside a mesh, or the scene unlit? See with --save-frames DIR."
        yield Finding("warning", "pictures", f"Every frame of {name} is of one colour.", remedy)
    elif np.all(values == values[0]):
        remedy = "Does get_obs() read it anew, and does a sensor's mask have the right layers?"
        yield Finding("warning", "constant", f"The observation {name} never changed.", remedy)
    elif space.dtype == "float32":
        sizes = np.abs(values.reshape(len(values), -1)).max(axis=0)
        if not TINY <= sizes.max() <= LARGE:
            text = f"The observation {name} reaches {sizes.max():.3g}, at index {sizes.argmax()}."
            remedy = (
                "Scale it to about -1 to 1. gdrl train normalises it, but other learners may not."
            )
            yield Finding("warning", "scale", text, remedy)
