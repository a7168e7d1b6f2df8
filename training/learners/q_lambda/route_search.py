"""Searches for a first reward as a playtest searches for bugs: it returns to rare states by replay.

It only chooses how episodes begin. The learner sees their steps as it sees all others.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from gdrl.training.learners.networks.distributions import held_random_choices
from gdrl.training.rollout.players import Episode
from gdrl.training.rollout.trajectories import Trajectory

#: The share of episodes that begin with a route, and the random steps that follow it.
GUIDED, BURST = 0.9, 100
#: After this many rewards, the learner can do without routes.
ENOUGH_REWARDS = 200
MOST_CELLS, LONGEST_ROUTE = 5000, 2000


@dataclass(slots=True)
class _Cell:
    #: The choices from the start of an episode, with a row for each step.
    route: np.ndarray
    visits: int = 0


@dataclass(eq=False)
class RouteSearch:
    #: The number of choices in each action column.
    sizes: Sequence[int]
    #: Numbers the state of each row of raw observations.
    cells_of: Callable[[np.ndarray], np.ndarray]
    rng: np.random.Generator
    rewards: int = 0
    _cells: dict[int, _Cell] = field(default_factory=dict)
    #: By agent: the choices of its episode so far, and the cells that it has been in.
    _running: dict[int, tuple[np.ndarray, set[int]]] = field(default_factory=dict)
    #: The shortest route to a reward.
    _best: np.ndarray | None = None

    @property
    def has_succeeded(self) -> bool:
        return self.rewards >= ENOUGH_REWARDS

    def guide(self, episodes: Sequence[Episode]) -> None:
        """Gives most episodes that begin now the choices that they are to play first."""
        for episode in episodes:
            if not episode.length and self._cells and self.rng.random() < GUIDED:
                episode.memory = self._to_rare_state() if self._best is None else self._to_reward()

    def note(self, trajectories: Sequence[Trajectory]) -> None:
        for one in trajectories:
            choices, gains = one.steps["actions"], np.flatnonzero(np.greater(one.rewards, 0))
            self.rewards += len(gains)
            known = self._running.pop(one.agent, None)
            if not (known := (choices[:0], set()) if one.first else known):
                continue
            began, route, visited = len(known[0]), np.concatenate([known[0], choices]), known[1]
            for at, key in enumerate(self.cells_of(one.steps["observations"]).tolist(), began):
                if key not in visited:
                    visited.add(key)
                    self._visit(key, route[:at])
            for end in gains[:1] + began + 1:
                self._best = (
                    route[:end] if self._best is None or end < len(self._best) else self._best
                )
            if one.ending is None and len(route) < LONGEST_ROUTE:
                self._running[one.agent] = route, visited

    def _visit(self, key: int, route: np.ndarray) -> None:
        if key in self._cells or len(self._cells) < MOST_CELLS:
            cell = self._cells.setdefault(key, _Cell(route))
            cell.route, cell.visits = min(cell.route, route, key=len), cell.visits + 1

    def _to_rare_state(self) -> np.ndarray:
        cells = list(self._cells.values())
        weights = np.array([cell.visits for cell in cells]) ** -2.0
        cell = cells[self.rng.choice(len(cells), p=weights / weights.sum())]
        # It counts at once, since the game may not play the route alike again.
        cell.visits += 1
        burst, _ = held_random_choices(BURST, 1, self.sizes, 1.0, self.rng)
        return np.concatenate([cell.route, burst[:, 0]])

    def _to_reward(self) -> np.ndarray:
        """In half of the episodes, the policy takes over on the way."""
        assert self._best is not None
        return self._best[: self.rng.integers(1, 2 * len(self._best) + 1)]
