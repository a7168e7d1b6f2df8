"""Checkpoints: tensors and plain data, with no class of ours or SB3's pickled into them."""

from __future__ import annotations

import contextlib
import io
import math
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import torch

from gdrl.bridge.errors import ConfigError
from gdrl.bridge.spec import PolicySpec
from gdrl.training.config import Config
from gdrl.training.files import discard, replacing
from gdrl.training.run_folder import RunFolder

FORMAT = 1
KEPT = 5


@dataclass(frozen=True)
class Checkpoint:
    step: int
    seconds: float
    #: Resolved: its hyperparameters and action repeat are those that were used.
    config: Config
    policies: tuple[PolicySpec, ...]
    learner: dict[str, Any]
    episodes: dict[str, Any]
    #: The recent mean return, or in self-play the rating. None before any episode has ended.
    score: float | None = None
    lesson: int = 0
    #: How many the defaults were sized to. 0 if that is not known.
    agents: int = 0

    def save(self, run: RunFolder) -> Path:
        """Keeps the newest few, and the best."""
        path = run.checkpoint_at(self.step)
        plain = {
            **vars(self),
            "config": self.config.model_dump(),
            "policies": [p.describe() for p in self.policies],
        }
        write(path, plain)
        for step in run.checkpoint_steps()[:-KEPT]:
            discard(run.checkpoint_at(step))
        # An easier lesson's return says nothing of a harder one's.
        if self.score is not None and (self.lesson, self.score) >= _best(run):
            write(run.best, plain)
        return path

    @classmethod
    def load(cls, path: Path) -> Checkpoint:
        data = read(path)
        if "learner" not in data:
            raise ConfigError(f"{path} is not a checkpoint.\nChoose one of the step-*.pt files.")
        config = Config.model_validate(data["config"])
        policies = tuple(map(PolicySpec.parse, data["policies"]))
        stored = {one.name: data[one.name] for one in fields(cls) if one.name in data}
        stored.update(config=config, policies=policies)
        return cls(**stored)


def _best(run: RunFolder) -> tuple[int, float]:
    with contextlib.suppress(ConfigError, KeyError):
        best = read(run.best)
        return best.get("lesson", 0), best["score"]
    return 0, -math.inf


def write(path: Path, data: dict[str, Any]) -> None:
    # torch reports a full disk as an internal error, so it writes to memory.
    content = io.BytesIO()
    torch.save({"format": FORMAT, **data}, content)
    with replacing(path) as file:
        file.write(content.getbuffer())


def read(path: Path) -> dict[str, Any]:
    try:
        data: dict[str, Any] = torch.load(path, map_location="cpu", weights_only=True)
        written_as = data["format"]
    except Exception:  # Damage can surface as nearly anything.
        raise ConfigError(
            f"{path} is damaged, or is not a gdrl checkpoint.\nMove it away to use an earlier one."
        ) from None
    if written_as > FORMAT:
        raise ConfigError(f"{path} was written by a newer gdrl.\nUpgrade gdrl to open it.")
    return data
