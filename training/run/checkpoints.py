"""Checkpoints: tensors and plain data, with no class of ours or SB3's pickled into them."""

from __future__ import annotations

import io
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

import torch

from gdrl.bridge.errors import ConfigError
from gdrl.bridge.spec import PolicySpec
from gdrl.training.config.schema import Config
from gdrl.training.rollout.normalizer import Normalizer
from gdrl.training.rollout.self_play import FIRST_RATING, Opponent
from gdrl.training.run import damage, migrations
from gdrl.training.run.files import atomic_write, discard
from gdrl.training.run.folder import RunFolder

FORMAT = 4


@dataclass(frozen=True)
class Checkpoint:
    """All that is needed to resume a run, or to export its policies."""

    step: int
    seconds: float
    #: Resolved: its hyperparameters and action repeat are those that were used.
    config: Config
    policies: tuple[PolicySpec, ...]
    #: By the policy's id. Empty if the run does not normalise.
    normalizers: dict[str, Normalizer]
    learner: dict[str, Any]
    episodes: dict[str, Any]
    #: The recent mean return, or in self-play the rating. None before an episode of its lesson.
    score: float | None = None
    lesson: int = 0
    #: How many agents the defaults were sized to. 0 if that is not known.
    agents: int = 0
    #: In self-play: the learner's rating, and its past selves.
    rating: float = FIRST_RATING
    opponents: Sequence[Opponent] = ()
    #: Replay files of formats 1 and 2 have no terms. These weights are in their rewards.
    old_replay_weights: dict[str, float] = field(default_factory=dict)

    @property
    def reward_weights(self) -> dict[str, float]:
        return self.config.weights(self.lesson)

    def save(self, run: RunFolder) -> Path:
        """Writes it to the run, which keeps its newest few checkpoints."""
        self.write(path := run.checkpoint_at(self.step))
        kept = self.config.keep_checkpoints
        for step in run.checkpoint_steps()[:-kept] if isinstance(kept, int) else ():
            discard(run.checkpoint_at(step))
        return path

    def write(self, path: Path) -> None:
        plain = {
            **vars(self),
            "config": self.config.model_dump(),
            "policies": [p.describe() for p in self.policies],
            "normalizers": {at: stored(own) for at, own in self.normalizers.items()},
            "opponents": [
                {**vars(one), "normalizer": one.normalizer and stored(one.normalizer)}
                for one in self.opponents
            ],
        }
        write(path, plain)

    @classmethod
    def load(cls, path: Path) -> Checkpoint:
        data = read(path)
        if "learner" not in data:
            raise ConfigError(f"{path} is not a checkpoint.\nChoose one of the step-*.pt files.")
        data = migrations.checkpoint(data)
        data["config"] = config = Config.model_validate(data["config"])
        data.setdefault("old_replay_weights", config.weights(data.get("lesson", 0)))
        data["policies"] = tuple(map(PolicySpec.parse, data["policies"]))
        data["normalizers"] = {at: restored(own) for at, own in data["normalizers"].items()}
        data["opponents"] = [
            Opponent(**{**one, "normalizer": one["normalizer"] and restored(one["normalizer"])})
            for one in data["opponents"]
        ]
        return cls(**{one.name: data[one.name] for one in fields(cls) if one.name in data})


def policy_ids(policies: Sequence[PolicySpec]) -> list[str]:
    """What checkpoints and RLlib call each policy. A game's own names may hold anything."""
    names = sorted(policy.name for policy in policies)
    several = [f"policy_{names.index(policy.name)}" for policy in policies]
    return several if len(names) > 1 else [migrations.ONLY_POLICY]


def stored(normalizer: Normalizer) -> list[Any]:
    mean, variance = torch.tensor(normalizer.mean), torch.tensor(normalizer.variance)
    return [mean, variance, float(normalizer.count)]


def restored(state: Sequence[Any]) -> Normalizer:
    mean, variance, count = state
    return Normalizer(mean.numpy(), variance.numpy(), float(count))


def write(path: Path, data: dict[str, Any]) -> None:
    # torch reports a full disk as an internal error, so it writes to memory.
    content = io.BytesIO()
    torch.save({"format": FORMAT, **data}, content)
    with atomic_write(path) as file:
        file.write(content.getbuffer())


def read(path: Path) -> dict[str, Any]:
    if not damage.is_sound(path):
        raise damage.error_for(path)
    try:
        data: dict[str, Any] = torch.load(path, map_location="cpu", weights_only=True)
        written_as = data["format"]
    except Exception:  # Another program's file can fail as nearly anything.
        raise damage.error_for(path) from None
    if written_as > FORMAT:
        raise ConfigError(f"{path} was written by a newer gdrl.\nUpgrade gdrl to open it.")
    return data
