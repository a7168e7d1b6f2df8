"""Writes what agents see as PNG files."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from PIL import Image

from gdrl.bridge.batch import Rows
from gdrl.bridge.spec import PolicySpec
from gdrl.training.run.files import atomic_write, safe_file_name

MOST_AGENTS, MOST_STEPS = 4, 32


def save(folder: Path, policy: PolicySpec, rows: Rows, step: int) -> int:
    """Writes one step's pictures, and returns how many. Stacked ones lie side by side."""
    keys = [space.key for space in policy.observations if space.is_picture and step < MOST_STEPS]
    agents = rows.ids[:MOST_AGENTS].tolist()
    for index, key in enumerate(keys):
        for agent, pixels in zip(agents, rows.obs[key], strict=False):
            pixels = np.hstack(list(pixels)) if pixels.ndim == 4 else pixels
            name = f"agent{agent}-camera{index}-{safe_file_name(key)}-step{step:02d}.png"
            with atomic_write(folder / name) as file:
                Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels).save(
                    file, "png"
                )
    return len(keys) * len(agents)
