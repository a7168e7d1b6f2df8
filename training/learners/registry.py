"""Finds a learner by the config's `trainer`. Importing this loads neither torch nor Ray."""

from __future__ import annotations

import importlib.util
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from gdrl.bridge.errors import ConfigError
from gdrl.bridge.extras import install_command
from gdrl.training.config.schema import Config
from gdrl.training.learners.rllib import cluster

if TYPE_CHECKING:
    from gdrl.training.learners.interface import Learner


@dataclass(frozen=True)
class Trainer:
    """A learning library, and where our learner for it is."""

    title: str
    #: The library's package, which is recorded with a run's versions.
    package: str
    #: As MODULE:CLASS.
    learner: str
    #: The extra that installs it, unless it comes with gdrl.
    extra: str = ""
    uses_clusters: bool = False
    #: Whether its learner has `start_from`, for init_from.
    warm_starts: bool = False
    #: Runs before the learner is made. On a cluster, it returns the number of instances.
    start: Callable[[Config], int | None] = lambda _: None

    def require(self) -> None:
        if not importlib.util.find_spec(self.package):
            remedy = f"Run: {install_command(self.extra)}" if self.extra else "Install gdrl again."
            raise ConfigError(f"{self.title} is not installed.\n{remedy}")

    def load(self) -> type[Learner]:
        self.require()
        learner: type[Learner] = pkgutil.resolve_name(self.learner)
        return learner


TRAINERS = {
    "sb3": Trainer(
        "SB3",
        "stable_baselines3",
        "gdrl.training.learners.sb3.learner:Sb3Learner",
        warm_starts=True,
    ),
    "rllib": Trainer(
        "RLlib",
        "ray",
        "gdrl.training.learners.rllib.learner:RllibLearner",
        extra="rllib",
        uses_clusters=True,
        start=cluster.start,
    ),
}
