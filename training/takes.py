"""A take: one reset, and the play until everyone who was there has had an ending.

It depends on its seed and actions alone, whatever was played before. With one agent, it is one
episode.
"""

from __future__ import annotations

import dataclasses
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from gdrl.bridge.batch import Arrays, Batch, Reason, Rows, Stats
from gdrl.bridge.errors import GameError
from gdrl.bridge.options import PoolOptions
from gdrl.bridge.pool import Pool
from gdrl.bridge.spec import Autoreset
from gdrl.training.config import Config

#: Gives each policy's actions for its decisions.
Chooser = Callable[[list[Batch]], Sequence[Arrays]]
_Part = TypeVar("_Part", bound=Rows)


@dataclass
class Transitions:
    """One agent's finished episode. It has one observation more than it has of the rest."""

    obs: list[Arrays] = field(default_factory=list)
    masks: list[Arrays] = field(default_factory=list)
    actions: list[Arrays] = field(default_factory=list)
    rewards: list[float] = field(default_factory=list)
    stats: Stats = field(default_factory=lambda: defaultdict(list))
    terminated: bool = False


@dataclass
class Take:
    seed: int
    options: Mapping[str, Any]
    steps: list[list[Batch]] = field(default_factory=list)
    #: What followed each step but the last.
    actions: list[Sequence[Arrays]] = field(default_factory=list)

    def episodes(self, policy: int) -> Iterator[tuple[int, Transitions]]:
        """With each one's agent."""
        running: dict[int, Transitions] = {}
        for step, batches in enumerate(self.steps):
            decisions, endings = batches[policy].decisions, batches[policy].endings
            for row, agent in enumerate(endings.ids.tolist() if endings else ()):
                if endings and (episode := running.pop(agent, None)):
                    _add(episode, endings, row)
                    episode.terminated = endings.reasons[row] == Reason.TERMINATED
                    yield agent, episode
            for row, agent in enumerate(decisions.ids.tolist() if step < len(self.actions) else ()):
                _add(episode := running.setdefault(agent, Transitions()), decisions, row)
                episode.masks.append(_row(decisions.masks, row))
                episode.actions.append(_row(self.actions[step][policy], row))


def pool_options(config: Config, **more: Any) -> PoolOptions:
    """One instance, and one arena unless the params ask for more."""
    params = {"arenas": 1, **more.pop("params", config.params())}
    fixed = {"instances": 1, "autoreset": Autoreset.NEXT_STEP, "max_restarts": 0}
    return config.pool_options(params=params, **fixed, **more)


def play(pool: Pool, take: Take, choose: Chooser, max_steps: int) -> Take:
    """Fills `take`. An agent whose episode has ended gets no more actions, and is left out."""
    batches = pool.reset(take.seed, take.options)
    awaited, finished = _present(pool), set[int]()
    while len(take.steps) <= max_steps:
        rows = [_unfinished(batch.decisions, finished) for batch in batches]
        take.steps.append([_without(batch, finished) for batch in batches])
        finished.update(*(batch.endings.ids.tolist() for batch in batches if batch.endings))
        if not (awaited := (awaited - finished) & _present(pool)):
            return take
        take.actions.append(choose(take.steps[-1]))
        pool.send(take.actions[-1], rows)
        batches = pool.receive()
    raise endless(max_steps)


def endless(steps: int) -> GameError:
    return GameError(
        f"An episode has not ended after {steps:,} steps.\n"
        "Set reset_after on the game's controllers, or raise --max-steps."
    )


def _present(pool: Pool) -> set[int]:
    return {agent for policy in range(len(pool.spec.policies)) for agent in pool.agents(policy)}


def _unfinished(part: Rows, finished: set[int]) -> np.ndarray:
    return np.array(
        [row for row, agent in enumerate(part.ids.tolist()) if agent not in finished], int
    )


def _without(batch: Batch, finished: set[int]) -> Batch:
    if not finished:
        return batch
    endings = batch.endings and select(batch.endings, _unfinished(batch.endings, finished))
    return Batch(select(batch.decisions, _unfinished(batch.decisions, finished)), endings or None)


def select(part: _Part, rows: np.ndarray) -> _Part:
    def pick(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: values[rows] for key, values in value.items()}
        return (
            value[rows] if isinstance(value, np.ndarray) else value and [value[at] for at in rows]
        )

    return type(part)(*(pick(getattr(part, one.name)) for one in dataclasses.fields(part)))


def _add(episode: Transitions, part: Rows, row: int) -> None:
    if episode.obs:
        episode.rewards.append(float(part.rewards[row]))
    episode.obs.append(_row(part.obs, row))
    for name, values in part.stats[row].items() if part.stats else ():
        episode.stats[name] += values


def _row(arrays: Arrays, row: int) -> Arrays:
    return {key: values[row] for key, values in arrays.items()}
