"""What a run needs of a learning library."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from gdrl.bridge.errors import GdrlError
from gdrl.training.datasets import Examples


@dataclass(frozen=True)
class Hooks:
    stepped: Callable[[int], None]
    #: From here until `after_update`, the learner must not be interrupted.
    before_update: Callable[[], None]
    after_update: Callable[[], None]


class Learner(Protocol):
    device: str

    @property
    def step(self) -> int: ...

    def seed(self, seed: int) -> None: ...

    def learn(self, hooks: Hooks) -> None:
        """Until the config's last step."""

    def clone(self, examples: Sequence[Examples], epochs: int) -> None:
        """For each policy, before the first step."""

    def losses(self) -> dict[str, float]: ...

    def state(self) -> dict[str, Any]:
        """Tensors and plain data."""

    def restore(self, state: dict[str, Any]) -> None: ...

    def replay(self) -> dict[str, Any] | None: ...

    def restore_replay(self, saved: dict[str, Any]) -> None: ...

    def close(self) -> None: ...


def diverged() -> GdrlError:
    return GdrlError(
        "The learner has diverged: its weights are no longer finite.\n"
        "Lower hyperparameters.learning_rate, and resume from the last checkpoint."
    )
