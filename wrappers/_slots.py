"""A pool as vector environments see it: one policy, and a fixed row for each agent."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np

from gdrl.bridge.batch import Arrays, Batch, Decisions, Reason, Rows
from gdrl.bridge.errors import ConfigError, GameError
from gdrl.bridge.fleet import ID_BITS
from gdrl.bridge.pool import Pool
from gdrl.bridge.spec import Autoreset, PolicySpec

Info = dict[str, Any]

_USE_TRAIN = "gdrl train can train it, and so can gdrl.training.train()."


@dataclass(slots=True)
class Step:
    """What one step gave, with a row for each agent."""

    obs: Arrays
    rewards: np.ndarray
    terminated: np.ndarray
    truncated: np.ndarray
    infos: list[Info]
    #: Under same-step autoreset: the final observation and info of each row that ended.
    finals: dict[int, tuple[Arrays, Info]]


class Slots:
    """Gives each agent of a pool a row that it keeps. It owns the pool."""

    def __init__(self, pool: Pool) -> None:
        self.pool = pool
        self.policy = only_policy(pool)
        #: Of the last decisions.
        self.masks: Arrays = {}
        self._same_step = pool.spec.autoreset is Autoreset.SAME_STEP
        ids = pool.agents(0)
        self._row_of = {agent: row for row, agent in enumerate(ids)}
        self._names = {agent: pool.member(agent).name for agent in ids}
        self._everyone = np.array(ids, np.int64).tobytes()
        #: The rows of the last decisions, unless those were everyone's, in order.
        self._asked: list[int] | None = None

    def __len__(self) -> int:
        return len(self._row_of)

    def reset(self, seed: int | None, options: Mapping[str, Any] | None) -> Step:
        return self._arrange(self.pool.reset(seed, options)[0])

    def send(self, actions: Mapping[str, Any]) -> None:
        if self._asked is not None:
            if any(np.shape(values)[:1] != (len(self),) for values in actions.values()):
                raise ConfigError(f"Actions need a row for each of the {len(self)} agents.")
            actions = {key: np.asarray(values)[self._asked] for key, values in actions.items()}
        self.pool.send([actions])

    def receive(self) -> Step:
        return self._arrange(self.pool.receive()[0])

    def set_state(self, state: Any) -> Step:
        return self._arrange(self.pool.set_state(state)[0])

    def render(self) -> list[np.ndarray]:
        """For each row, what the window of its instance shows."""
        frames = self.pool.render()
        return [frames[agent >> ID_BITS] for agent in self._row_of]

    def _arrange(self, batch: Batch) -> Step:
        decisions, endings, size = batch.decisions, batch.endings, len(self)
        self.masks = decisions.masks
        flags = np.zeros(size, bool), np.zeros(size, bool)
        step = Step(decisions.obs, decisions.rewards, *flags, infos_of(decisions), {})
        ended = self._rows(endings) if endings else []
        if decisions.ids.tobytes() == self._everyone:
            self._asked = None
        else:
            self._asked = self._rows(decisions)
            self._require_everyone(self._asked if self._same_step else self._asked + ended)
            step.obs = {
                key: np.zeros((size, *values.shape[1:]), values.dtype)
                for key, values in decisions.obs.items()
            }
            step.rewards, step.infos = np.zeros(size), [{} for _ in range(size)]
            _fill(step, self._asked, decisions)
        if endings:
            step.terminated[ended] = endings.reasons == Reason.TERMINATED
            step.truncated[ended] = endings.reasons != Reason.TERMINATED
            if self._same_step:
                step.rewards[ended] = endings.rewards
                for index, (row, info) in enumerate(zip(ended, infos_of(endings), strict=True)):
                    step.finals[row] = (row_of(endings.obs, index), info)
            else:
                _fill(step, ended, endings)
        return step

    def _rows(self, part: Rows) -> list[int]:
        try:
            return [self._row_of[agent] for agent in part.ids.tolist()]
        except KeyError as newcomer:
            raise self._changed(newcomer.args[0], "joined") from None

    def _require_everyone(self, rows: list[int]) -> None:
        if missing := set(range(len(self))).difference(rows):
            raise self._changed(list(self._row_of)[min(missing)], "left")

    def _changed(self, agent: int, verb: str) -> GameError:
        self.pool.close()
        return agents_changed(self._names.get(agent) or self.pool.member(agent).name, verb)


def only_policy(pool: Pool) -> PolicySpec:
    """The game's one policy. Closes the pool if a vector environment cannot express the game."""
    policies = pool.spec.policies
    if len(policies) > 1:
        pool.close()
        raise ConfigError(
            f"This game has several policies ({', '.join(policy.name for policy in policies)}), "
            f"and vector environments serve one.\n{_USE_TRAIN} Or use GameParallelEnv."
        )
    require_steady(pool, policies[0])
    return policies[0]


def require_steady(pool: Pool, policy: PolicySpec) -> None:
    if policy.on_request:
        pool.close()
        raise ConfigError(
            "This game's agents decide on request, and SB3, Gymnasium and PettingZoo's parallel "
            f"API need a decision at every step.\n{_USE_TRAIN}"
        )


def agents_changed(name: str, verb: str) -> GameError:
    return GameError(
        f"Agent {name} {verb} the game, and SB3 and Gymnasium need the same "
        f"agents throughout.\n{_USE_TRAIN} Or turn on Sync.reload_on_reset, or keep the agents "
        "and put things back in on_episode_begin()."
    )


def infos_of(part: Rows) -> list[Info]:
    """What `get_info` gave, the means of this step's "stats", and any "action_mask"."""
    infos = part.infos or [{} for _ in range(len(part))]
    for info, stats in zip(infos, part.stats or (), strict=False):
        if stats:
            info["stats"] = {name: fmean(values) for name, values in stats.items()}
    masks = part.masks if isinstance(part, Decisions) else {}
    for row, info in enumerate(infos if masks else ()):
        own = {key: mask[row].astype(np.int8) for key, mask in masks.items()}
        info["action_mask"] = own if len(own) > 1 else next(iter(own.values()))
    return infos


def row_of(obs: Arrays, row: int) -> Arrays:
    return {key: values[row].copy() for key, values in obs.items()}


def _fill(step: Step, rows: list[int], part: Rows) -> None:
    for key, values in part.obs.items():
        step.obs[key][rows] = values
    step.rewards[rows] = part.rewards
    for row, info in zip(rows, infos_of(part), strict=True):
        step.infos[row] = info
