"""Plans the blocks of steps that games play by themselves for Q(λ), and reads what they played."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from torch import Tensor

from gdrl.bridge.ahead import Ahead, Span
from gdrl.bridge.batch import Arrays, Decisions
from gdrl.training.learners.networks.distributions import held_random_choices
from gdrl.training.learners.networks.heads import AdvantageHead
from gdrl.training.learners.policy_trainer import PolicyTrainer

#: A shorter block does not repay the policy that is sent with it.
SHORTEST_BLOCK, LONGEST_BLOCK = 8, 128
#: A game gets a new copy of the policy after this many steps, since reading one takes milliseconds.
STEPS_PER_EXPORT = 256
#: With a larger network, a decision in GDScript takes longer than the trip to Python.
MOST_WEIGHTS = 60_000


@dataclass(eq=False)
class BlockPlanner:
    trainer: PolicyTrainer
    head: AdvantageHead
    #: Gives observations as raw rows, and the outputs of the network that plays.
    look_at: Callable[[Decisions], tuple[np.ndarray, Tensor]]
    epsilon: Callable[[], float]
    export: Callable[[], bytes]
    #: A route must begin with its episode, and a block may begin anywhere.
    allows_blocks: Callable[[], bool]

    def __post_init__(self) -> None:
        between_updates = self.trainer.settings["train_freq"]
        self.length = math.ceil(between_updates / math.ceil(between_updates / LONGEST_BLOCK))
        self._file, self._exported_at = b"", -math.inf

    def plan(self, agents: int) -> Ahead | None:
        if not self.allows_blocks():
            return None
        trainer, head = self.trainer, self.head
        if trainer.step - self._exported_at >= STEPS_PER_EXPORT * trainer.agents:
            self._file, self._exported_at = self.export(), trainer.step
        steps = self.length - 1  # The trainer chooses the action that a block begins with.
        choices, given = held_random_choices(steps, agents, head.sizes, self.epsilon(), trainer.rng)
        flat = head.flat_actions(choices.reshape(given.size, -1))
        actions = trainer.preprocessor.actions.split(flat, given.size)
        by_step = {key: own.reshape(steps, agents, *own.shape[1:]) for key, own in actions.items()}
        return Ahead(by_step, given, self._file)

    def record_of(self, span: Span) -> Arrays:
        rows, outputs = self.look_at(span.batch.decisions)
        choices = self.head.choices_of(self.trainer.preprocessor.actions.join(span.actions))
        explored = span.given & (choices != self.head.best(outputs)).any(1)
        return {"observations": rows, "actions": choices, "explored": explored}
