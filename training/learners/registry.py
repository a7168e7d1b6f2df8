"""Finds a learner by the config's `trainer` and `algorithm`. It loads neither torch nor Ray."""

from __future__ import annotations

import importlib.util
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from gdrl.bridge.errors import ConfigError
from gdrl.bridge.extras import install_command
from gdrl.bridge.spec import PolicySpec
from gdrl.training.config.schema import Config
from gdrl.training.learners.rllib import cluster
from gdrl.training.rollout.normalizer import Normalizer

if TYPE_CHECKING:
    from gdrl.training.learners.interface import Learner
    from gdrl.training.learners.policy_trainer import PolicyTrainer


@dataclass(frozen=True)
class Trainer:
    """A learning library, and where our learner for it is."""

    title: str
    #: The library's package, which is recorded with a run's versions.
    package: str
    #: As MODULE:CLASS, within this package.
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
        learner: type[Learner] = pkgutil.resolve_name(f"{__package__}.{self.learner}")
        return learner


TRAINERS = {
    "sb3": Trainer("SB3", "stable_baselines3", "local:LocalLearner", warm_starts=True),
    "rllib": Trainer(
        "RLlib",
        "ray",
        "rllib.learner:RllibLearner",
        extra="rllib",
        uses_clusters=True,
        start=cluster.start,
    ),
}
#: What plays and updates one policy for `LocalLearner`, by algorithm.
POLICY_TRAINERS = {
    "q_lambda": "q_lambda.trainer:QLambdaTrainer",
    **dict.fromkeys(("ppo", "a2c", "recurrent_ppo"), "sb3.on_policy:OnPolicyTrainer"),
    **dict.fromkeys(("sac", "td3"), "sb3.off_policy:OffPolicyTrainer"),
    "dqn": "sb3.off_policy:DqnTrainer",
}


def policy_trainer(
    config: Config,
    policy: PolicySpec,
    normalizer: Normalizer | None,
    device: str = "cpu",
    rng: np.random.Generator | None = None,
) -> PolicyTrainer:
    name = f"{__package__}.{POLICY_TRAINERS[config.algorithm]}"
    kind: type[PolicyTrainer] = pkgutil.resolve_name(name)
    return kind(config, policy, normalizer, device, rng or np.random.default_rng(0))
