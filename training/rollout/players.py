"""Players: whoever chooses the actions of a policy's agents for the collector."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol

import numpy as np

from gdrl.bridge.ahead import Ahead, Span
from gdrl.bridge.batch import Arrays, Decisions, Terms
from gdrl.bridge.spec import PolicySpec

#: What a policy thinks of each choice of its discrete actions, by key, with a row for each agent.
ChoiceScores = tuple[Literal["logits", "values"], Arrays]


@dataclass(slots=True, eq=False)
class Episode:
    """One agent's episode so far, counted from its first decision."""

    agent: int
    total: float = 0.0
    length: int = 0
    #: The named parts of `total`.
    terms: Terms = field(default_factory=dict)
    #: What a recurrent player carries from one decision to the next.
    memory: np.ndarray | None = None


@dataclass(slots=True)
class ActionInfo:
    """A player's answer. Every array has a row for each agent that was asked."""

    actions: Arrays
    #: What the agents' trajectories keep of this step.
    record: Arrays = field(default_factory=dict)
    #: Is called only while the game's inspector is open.
    scores: Callable[[], ChoiceScores] | None = None


class Player(Protocol):
    def act(self, decisions: Decisions, episodes: Sequence[Episode]) -> ActionInfo:
        """Chooses for one agent or more. `episodes` has each row's."""


class Planner(Protocol):
    """Lets games play a policy by themselves, in blocks of steps between its player's decisions."""

    def plan(self, agents: int) -> Ahead | None:
        """None leaves the next decision to the player."""

    def record_of(self, span: Span) -> Arrays:
        """What the player would have recorded, had it made these decisions."""


@dataclass(eq=False)
class ScriptedPlayer:
    """Plays what a function returns."""

    script: Callable[[Decisions], Arrays]

    def act(self, decisions: Decisions, episodes: Sequence[Episode]) -> ActionInfo:
        return ActionInfo(self.script(decisions))


def random_player(policy: PolicySpec, rng: np.random.Generator) -> Player:
    return ScriptedPlayer(lambda decisions: random_actions(policy, decisions, rng))


def random_actions(policy: PolicySpec, asked: Decisions, rng: np.random.Generator) -> Arrays:
    """Draws evenly among the actions that the masks allow."""
    return {
        space.key: np.argmax(
            (1 + rng.random((len(asked), space.choices))) * asked.masks.get(space.key, 1), axis=1
        )
        if space.choices
        else rng.uniform(*space.bounds(), size=(len(asked), *space.shape))
        for space in policy.actions
    }


def recall(episodes: Sequence[Episode], blank: np.ndarray) -> np.ndarray:
    """Stacks the episodes' memories. One that has just begun has `blank`."""
    return np.stack([blank if episode.memory is None else episode.memory for episode in episodes])


def remember(episodes: Sequence[Episode], memories: np.ndarray) -> None:
    for episode, memory in zip(episodes, memories, strict=True):
        episode.memory = memory
