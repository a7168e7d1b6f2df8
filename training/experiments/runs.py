"""Reads finished runs, and groups those that differ only in their seed."""

from __future__ import annotations

import os
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gdrl.bridge.errors import ConfigError
from gdrl.training.config.schema import Config
from gdrl.training.config.sources import combine
from gdrl.training.run import game_version, metrics, stored_config
from gdrl.training.run.best import ENOUGH_EPISODES
from gdrl.training.run.checkpoints import Checkpoint
from gdrl.training.run.folder import RunFolder

#: These change nothing that is learned.
_BOOKKEEPING = (
    *("seed", "format", "checkpoint_seconds", "keep_checkpoints"),
    *("env.timeout", "env.max_restarts", "env.host", "env.port"),
)
GAME_VERSION = "game version"


@dataclass(frozen=True)
class Run:
    path: Path
    config: Config
    #: Those that have a return.
    lines: list[metrics.Line]
    #: Of its last episodes.
    returns: list[float]

    @property
    def final(self) -> float:
        return statistics.fmean(self.returns)

    def settings(self) -> dict[str, Any]:
        values = stored_config.flat(self.config.model_dump())
        own = {k: v for k, v in values if k not in _BOOKKEEPING and not k.startswith("versions.")}
        return own | {GAME_VERSION: self.config.versions.get(game_version.KEY)}

    def first_at(self, goal: float) -> metrics.Line:
        """Its last line, if no earlier one has reached that return."""
        sound = (line for line in self.lines if line["episodes"] >= ENOUGH_EPISODES)
        return next((line for line in sound if line["episode_return"] >= goal), self.lines[-1])


@dataclass(frozen=True)
class Group:
    runs: list[Run]

    @property
    def name(self) -> str:
        first, *others = (run.path for run in self.runs)
        if others and sorted(_runs_in(first.parent)) == sorted([first, *others]):
            return first.parent.absolute().name
        return ", ".join(path.absolute().name for path in (first, *others))

    @property
    def samples(self) -> list[float]:
        """Each seed's final return, or with one seed its last episodes' returns."""
        return [run.final for run in self.runs] if self.runs[1:] else self.runs[0].returns


def load(paths: Sequence[Path]) -> list[Group]:
    """A folder that holds runs stands for all of them."""
    folders = {os.path.realpath(own): own for path in paths for own in _expanded(path)}
    groups: list[Group] = []
    for run in map(_read, folders.values()):
        alike = (group for group in groups if group.runs[0].settings() == run.settings())
        # The same seed again is no new evidence.
        fitting = (g for g in alike if all(own.config.seed != run.config.seed for own in g.runs))
        # The files of a game that is played from the editor are unknown, and may have changed.
        if not run.config.env.waits_for_play and (group := next(fitting, None)):
            group.runs.append(run)
        else:
            groups.append(Group([run]))
    return groups


def _runs_in(folder: Path) -> Iterator[Path]:
    return (own.parent for own in folder.glob("*/metrics.jsonl"))


def _expanded(path: Path) -> list[Path]:
    if RunFolder(path).metrics.is_file():
        return [path]
    if not (inside := sorted(_runs_in(path))):
        problem = "holds no run" if path.exists() else "does not exist"
        raise ConfigError(f"{path} {problem}.\nGive run folders, or a folder that holds some.")
    return inside


def _read(path: Path) -> Run:
    run = RunFolder(path)
    lines = [line for line in metrics.read(run.metrics) if "episode_return" in line]
    newest = run.newest_checkpoint()
    recent = Checkpoint.load(newest).episodes.get("recent", {}) if newest else {}
    if not (lines and recent.get("episode_return")):
        raise ConfigError(f"{path} has saved no finished episode yet.\nLeave it out, or train on.")
    return Run(path, combine([stored_config.read(run)]), lines, recent["episode_return"])
