"""A recording, and its .npz file, which holds no pickle. docs/reproducibility.md describes it."""

from __future__ import annotations

import itertools
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from gdrl.bridge.batch import Arrays, Batch, Decisions, Endings, Reason
from gdrl.bridge.errors import ConfigError
from gdrl.bridge.spec import PolicySpec
from gdrl.training.rollout.collector import select
from gdrl.training.rollout.trajectories import TrajectoryBuilder
from gdrl.training.run.files import atomic_write

FORMAT = 1
PATTERN = "episode-*.npz"
#: All that a recording may say of its game.
_ENV_KEYS = (
    *("path", "example", "scene", "args", "user_data", "params"),
    *("action_repeat", "bot", "stats"),
)


@dataclass(frozen=True)
class RecordedEpisode:
    """One agent's finished episode. It has one observation more than it has of the rest."""

    obs: Arrays
    masks: Arrays
    actions: Arrays
    rewards: list[float]
    terminated: bool


@dataclass(frozen=True)
class Recording:
    """One reset, and the play until everyone who was there has had an ending.

    It depends on its seed and actions alone, whatever was played before.
    """

    #: The config keys that start the game as it was: `seed` and `env`.
    settings: dict[str, Any]
    policies: tuple[PolicySpec, ...]
    #: "get_action", "random", or the policy's file.
    player: str
    seed: int
    options: dict[str, Any]
    steps: list[list[Batch]] = field(default_factory=list)
    #: What followed each step but the last.
    actions: list[Sequence[Arrays]] = field(default_factory=list)

    def episodes(self, policy: int) -> list[RecordedEpisode]:
        builder = TrajectoryBuilder()
        for batches, actions in itertools.zip_longest(self.steps, self.actions):
            running, asked = builder.add(batches[policy], {}), batches[policy].decisions
            if actions:
                tables = {"obs": asked.obs, "masks": asked.masks, "actions": actions[policy]}
                record = {f"{at}/{k}": v for at, own in tables.items() for k, v in own.items()}
                builder.record(running, record)
        episodes = []
        for one in filter(lambda one: one.ending is not None, builder.cut()):
            obs, masks, chosen = (_under(one.steps, f"{at}/") for at in ("obs", "masks", "actions"))
            obs = {key: np.concatenate([own, [one.final_obs[key]]]) for key, own in obs.items()}
            terminated = one.ending == Reason.TERMINATED
            episodes.append(RecordedEpisode(obs, masks, chosen, one.rewards, terminated))
        return episodes

    def save(self, path: Path) -> None:
        header = {
            "format": FORMAT,
            "settings": self.settings,
            "policies": [policy.describe() for policy in self.policies],
            "player": self.player,
            "seed": self.seed,
            "options": dict(self.options),
            "steps": len(self.actions),
        }
        arrays: dict[str, Any] = {"header": np.array(json.dumps(header))}
        for index, policy in enumerate(self.policies):
            batches = [step[index] for step in self.steps]
            tables = {
                "decisions": [_columns(batch.decisions, at) for at, batch in enumerate(batches)],
                "endings": [_columns(b.endings, at) for at, b in enumerate(batches) if b.endings],
                "actions": [
                    {key.key: step[index][key.key] for key in policy.actions}
                    for step in self.actions
                ],
            }
            for table, parts in tables.items():
                for name in parts[0] if parts else ():
                    arrays[f"{index}/{table}/{name}"] = np.concatenate(
                        [part[name] for part in parts]
                    )
        with atomic_write(path) as file:
            np.savez_compressed(file, **arrays)

    @classmethod
    def load(cls, path: Path) -> Recording:
        try:
            with np.load(path, allow_pickle=False) as file:
                header, arrays = json.loads(str(file["header"])), dict(file)
            if header["format"] <= FORMAT:
                return _recording(header, arrays)
        except Exception:  # Damage can surface as nearly anything.
            raise ConfigError(f"{path} is damaged, or is not a gdrl recording.") from None
        raise ConfigError(f"{path} was written by a newer gdrl.\nUpgrade gdrl to open it.")


def files_at(path: Path) -> list[Path]:
    if not (files := [path] if path.is_file() else sorted(path.glob(PATTERN))):
        raise ConfigError(f"There is no recording at {path}.\nMake some with gdrl record.")
    return files


def _columns(part: Decisions | Endings, step: int) -> Arrays:
    columns = {"step": np.full(len(part), step), "agent": part.ids, "reward": part.rewards}
    columns |= {f"obs/{key}": values for key, values in part.obs.items()}
    if isinstance(part, Endings):
        return columns | {"truncated": part.reasons}
    return columns | {"began": part.began} | {f"mask/{k}": mask for k, mask in part.masks.items()}


def _recording(header: dict[str, Any], arrays: Arrays) -> Recording:
    policies = tuple(map(PolicySpec.parse, header["policies"]))
    origin = header["player"], header["seed"], header["options"]
    env = {key: own for key, own in header["settings"]["env"].items() if key in _ENV_KEYS}
    recording = Recording({"seed": header["settings"]["seed"], "env": env}, policies, *origin)
    by_policy = [
        _steps(_under(arrays, f"{index}/"), header["steps"])
        for index in range(len(header["policies"]))
    ]
    for step in zip(*by_policy, strict=True):
        recording.steps.append([batch for batch, _ in step])
        recording.actions.append([actions for _, actions in step])
    recording.actions.pop()
    return recording


def _steps(arrays: Arrays, count: int) -> Sequence[tuple[Batch, Arrays]]:
    asked, ended, actions = (
        _under(arrays, f"{name}/") for name in ("decisions", "endings", "actions")
    )
    decisions = Decisions(*_common(asked), asked["began"], _under(asked, "mask/"))
    endings = Endings(*_common(ended), ended["truncated"]) if ended else None
    steps = []
    for step in range(count + 1):
        rows = _rows_at(asked, step)
        over = endings and select(endings, _rows_at(ended, step))
        own = {key: values[rows] for key, values in actions.items() if step < count}
        steps.append((Batch(select(decisions, rows), over or None), own))
    return steps


def _common(table: Arrays) -> tuple[np.ndarray, Arrays, np.ndarray, None, None]:
    return table["agent"], _under(table, "obs/"), table["reward"], None, None


def _rows_at(table: Arrays, step: int) -> np.ndarray:
    return np.arange(*np.searchsorted(table["step"], [step, step + 1]))


def _under(arrays: Arrays, prefix: str) -> Arrays:
    return {
        name[len(prefix) :]: values for name, values in arrays.items() if name.startswith(prefix)
    }
