"""What `LocalLearner` needs of an algorithm, for one policy."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
from torch import Tensor, nn

from gdrl.bridge.batch import Decisions
from gdrl.bridge.spec import PolicySpec
from gdrl.training.config.schema import Config
from gdrl.training.learners.interface import Network, Setup
from gdrl.training.learners.replay import ReplayBuffer
from gdrl.training.rollout.normalizer import Normalizer
from gdrl.training.rollout.observations import Preprocessor
from gdrl.training.rollout.players import ActionInfo, Episode, Planner
from gdrl.training.rollout.trajectories import Trajectory

#: An update calls this between its gradient steps, if the policy can act there.
Pause = Callable[[], None]


@dataclass(eq=False)
class PolicyTrainer(ABC):
    """Plays one policy for the collector, and learns from its trajectories."""

    #: The setting that says how many steps each agent takes between updates.
    rollout_setting: ClassVar[str]

    config: Config
    policy: PolicySpec
    normalizer: Normalizer | None
    device: str
    rng: np.random.Generator
    #: False for a past self, which neither explores as a beginner nor moves its normaliser.
    learning: bool = True
    #: Holds all the weights of its networks.
    module: nn.Module = field(init=False)

    def __post_init__(self) -> None:
        self.settings = self.config.hyperparameters_of(self.policy.name)
        sets = self.settings["policy_kwargs"].get("sets")
        self.preprocessor = Preprocessor(self.policy, self.normalizer, sets)
        #: How many agents the game has, and the run's step at the last update.
        self.agents, self.step = 1, 0
        self.metrics: dict[str, float] = {}

    def join(self, setup: Setup, policy: int) -> None:
        """Begins to train the policy that has this index in a run."""
        self.agents = setup.agents
        self.set_step(setup.step)

    def set_step(self, step: int) -> None:
        """Moves the schedules to this step of the run."""
        self.step = step

    def steps_per_update(self, settings: dict[str, Any] | None = None) -> int:
        return int((settings or self.settings)[self.rollout_setting] * self.agents)

    def is_due(self, step: int, collected: int) -> bool:
        """Whether to learn at this step of the run, with that many new steps of its own."""
        return collected >= self.steps_per_update()

    @abstractmethod
    def act(self, decisions: Decisions, episodes: Sequence[Episode]) -> ActionInfo: ...

    @abstractmethod
    def learn(self, trajectories: Sequence[Trajectory], step: int, pause: Pause) -> None:
        """Updates the policy at this step of the run. The caller decides what a pause is for."""

    @abstractmethod
    def network(self) -> Network: ...

    @abstractmethod
    def state(self) -> dict[str, Any]:
        """Its "parameters" have the weights of `module` as "policy", beside any optimisers."""

    @abstractmethod
    def restore(self, state: dict[str, Any]) -> None: ...

    def planner(self, export: Callable[[], bytes]) -> Planner | None:
        """What lets games run ahead, if it can learn from their steps. `export` gives its file."""
        return None

    def evaluate_actions(self, inputs: Tensor, actions: Tensor) -> tuple[Tensor, Tensor | None]:
        """See `EvaluateActions`. Only an algorithm that takes demos is asked."""
        raise NotImplementedError


class ReplayTrainer(PolicyTrainer):
    """Learns from a replay buffer, in a few gradient steps after every few steps of the game."""

    rollout_setting = "train_freq"

    def __post_init__(self) -> None:
        super().__post_init__()
        self.replay = ReplayBuffer(self.settings, self.preprocessor, self.device, self.rng)

    def store(self, trajectories: Sequence[Trajectory], step: int) -> int:
        """Adds them to the buffer at this step of the run. Returns the gradient steps now due."""
        settings, new_steps = self.settings, step - self.step
        self.replay.add(trajectories)
        self.set_step(step)
        # A resumed run may have lost its buffer, and then fills it as a new run does.
        is_filled = len(self.replay) >= min(settings["learning_starts"], settings["buffer_size"])
        if step <= settings["learning_starts"] or not is_filled:
            return 0
        # Agents that have joined since the start bring more steps, and so more updates.
        each: int = settings["gradient_steps"]
        return new_steps if each < 0 else round(each * new_steps / self.steps_per_update())

    def remeasure_rewards(self) -> None:
        """See `Learner.remeasure_rewards`."""
