"""What the training loop and the exporter need of a learner."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from gdrl.bridge.errors import ConfigError, GdrlError
from gdrl.bridge.pool import Pool
from gdrl.bridge.spec import PolicySpec
from gdrl.training.config.schema import Config
from gdrl.training.learners.networks.encoders import SetEncoder
from gdrl.training.rollout.normalizer import Normalizer
from gdrl.training.rollout.scorer import Scores
from gdrl.training.rollout.self_play import Opponent
from gdrl.training.rollout.trajectories import Examples
from gdrl.training.run.checkpoints import Checkpoint
from gdrl.training.run.replay import Part

#: From a network's inputs and flat actions: the actions' log probabilities, and the entropies.
#: A recurrent network takes them as sequences of equal length, and answers with those end to end.
EvaluateActions = Callable[[Tensor, Tensor], tuple[Tensor, Tensor | None]]


@dataclass(frozen=True)
class Setup:
    """What a learner is given. Its lists follow the pool's order of policies."""

    config: Config
    pool: Pool
    policies: tuple[PolicySpec, ...]
    #: The learner keeps these up to date. Each is None if the run does not normalise.
    normalizers: Sequence[Normalizer | None]
    agents: int
    step: int
    #: Empty unless the run clones or imitates now.
    demos: Sequence[Examples] = ()
    #: Makes the ONNX file of a policy as it is now. With none, games do not run ahead.
    export: Callable[[PolicySpec, Network, Normalizer | None], bytes] | None = None


@dataclass(frozen=True)
class Hooks:
    stepped: Callable[[int], None] = lambda _: None
    #: From this call until the iteration's end, the learner is not interrupted.
    before_update: Callable[[], None] = lambda: None
    #: Undoes that, for steps that are played in the middle of an update.
    before_steps: Callable[[], None] = lambda: None


@dataclass(frozen=True)
class Network:
    """A trained policy's acting half as plain torch layers, in the order in which they run."""

    #: The module that reads observations, with an image encoder for each picture.
    encoder: nn.Module
    #: The learner's own best flat actions, from rows with no masks and from its state.
    predict: Callable[[Any, Any], tuple[np.ndarray, Any]]
    hidden: Sequence[nn.Module]
    #: After `hidden`: the means of all continuous actions, then the scores of all choices.
    output: Sequence[nn.Module]
    #: After `hidden`: the log of each continuous action's spread. Empty if they are not drawn.
    log_std: Sequence[nn.Module] = ()
    #: What bounds a continuous action: "clip" or "tanh".
    squash: str = "clip"
    #: Whether the scores are logits to draw from.
    logits: bool = False
    #: Between `encoder` and `hidden`.
    lstm: nn.LSTM | None = None
    #: If not 0, `output` has that many scores in the place of each mean, for values from -1 to 1.
    bins: int = 0

    def sets(self) -> list[SetEncoder]:
        return [own for own in self.encoder.modules() if isinstance(own, SetEncoder)]


class Learner(ABC):
    """Trains every policy of a game with one algorithm."""

    device: str
    step: int

    @abstractmethod
    def __init__(self, setup: Setup) -> None: ...

    @staticmethod
    @abstractmethod
    def networks(checkpoint: Checkpoint) -> list[Network]:
        """Each policy's, on the CPU. It needs no game."""

    @abstractmethod
    def iterate(self, hooks: Hooks) -> None:
        """Collects steps, and learns from them."""

    @abstractmethod
    def take_scores(self) -> Scores:
        """Of the episodes since the last call."""

    @abstractmethod
    def metrics(self) -> dict[str, float]:
        """The losses of the latest updates, and whatever else the algorithm reports."""

    @abstractmethod
    def weights(self) -> dict[str, Tensor]:
        """For self-play: a copy of the policy's weights, from which a past self can be made."""

    @abstractmethod
    def set_opponent(self, opponent: Opponent) -> None: ...

    @abstractmethod
    def pretraining(self) -> AbstractContextManager[list[tuple[nn.Module, EvaluateActions]]]:
        """Lends out each policy's network, to be trained on demonstrations."""

    @abstractmethod
    def state(self) -> dict[str, Any]:
        """Weights, optimisers and counters, as tensors and plain data."""

    @abstractmethod
    def restore(self, state: dict[str, Any]) -> None: ...

    def start_from(self, policy: int, spec: PolicySpec, state: dict[str, Any]) -> None:
        """Takes one policy's weights from a checkpoint, in which it had the spaces of `spec`."""
        raise NotImplementedError

    @abstractmethod
    def unsaved_replay(self, steps: int) -> Iterator[Part]:
        """What is new in an off-policy learner's buffer, in parts of about that many steps."""

    @abstractmethod
    def restore_replay(self, parts: Iterable[Part]) -> None:
        """These take the place of all that an off-policy learner's buffer holds."""

    def remeasure_rewards(self) -> None:  # noqa: B027
        """The rewards in the replay buffer have other weights now, so any scale of them is void."""

    def close(self) -> None:  # noqa: B027
        pass


def linear(weight: Any, bias: Any) -> nn.Linear:
    """A layer that has these weights."""
    layer = nn.Linear(weight.shape[1], weight.shape[0])
    layer.load_state_dict({"weight": torch.as_tensor(weight), "bias": torch.as_tensor(bias)})
    return layer


def constant_log_std(log_std: Tensor | None, output: nn.Linear) -> list[nn.Module]:
    """A spread that is the same for every observation, as a layer beside `output`."""
    if log_std is None or not len(log_std):
        return []
    return [linear(torch.zeros(len(log_std), output.in_features), log_std)]


def loss_prefix(policies: Sequence[PolicySpec], policy: PolicySpec) -> str:
    return f"train/{policy.name}/" if len(policies) > 1 else "train/"


def diverged() -> GdrlError:
    return GdrlError(
        "The learner has diverged: its weights are no longer finite.\n"
        "Lower hyperparameters.learning_rate, and resume from the last checkpoint."
    )


def other_network(settings: str) -> ConfigError:
    return ConfigError(
        "These hyperparameters describe another network than the checkpoint's.\n"
        f"Keep the run's {settings}, or start a new run."
    )
