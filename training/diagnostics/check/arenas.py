"""Finds arenas that act on each other, through an autoload, a static variable or Input."""

from __future__ import annotations

import functools
import itertools
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from gdrl.bridge.batch import Arrays, Decisions
from gdrl.bridge.pool import Pool
from gdrl.bridge.spec import PolicySpec
from gdrl.training.diagnostics.findings import Finding
from gdrl.training.rollout.collector import Collector, select
from gdrl.training.rollout.players import ScriptedPlayer, random_actions

#: The physics engine rounds a little differently when it has other bodies to solve.
ROUNDING = 1e-4
#: Playing every agent by itself is slow, and two arenas are enough to show a fault.
MOST_ARENAS = 4

_SHARED = (
    "Keep each arena's state in its own nodes: an autoload, a static variable, a group and Input "
    "are shared by all. Or use one arena, and several --instances."
)
_CHANCE = "If they only share randf(), that is harmless, and the controller's rng keeps it apart. "

#: By agent and by what it is: all that one arena's agents got in a step.
Step = dict[tuple[str, str], np.ndarray]
_ENDED = "being truncated"


@dataclass(frozen=True)
class _Difference:
    step: int
    text: str


def arenas_of(pool: Pool) -> list[str]:
    arenas = (pool.member(agent).arena for agent in pool.all_agents())
    return [arena for arena in dict.fromkeys(arenas) if arena]


def probe(launch: Callable[..., Pool], seed: int, steps: int) -> Iterator[Finding]:
    """Plays one arena differently, and then alone. `launch` takes params for a fresh process."""
    with launch() as pool:
        if len(arenas := arenas_of(pool)) < 2:
            return
        usual = _play(pool, seed, steps)
    first, second = arenas[:2]
    for changed, observed in ((first, second), (second, first)):
        with launch() as pool:
            varied = _play(pool, seed, steps, changed)
        if found := _difference(varied[observed], usual[observed]):
            text = f"{changed} acts on {observed}. When only the first is played otherwise, "
            # Episodes that begin at other times shift what the others draw from randf().
            timings = [[_endings(step) for step in run[changed]] for run in (varied, usual)]
            is_sure = timings[0][: found.step + 1] == timings[1][: found.step + 1]
            remedy = _SHARED if is_sure else _CHANCE + _SHARED
            yield Finding("fault" if is_sure else "warning", "arenas", text + found.text, remedy)
            return
    with launch(arenas=1) as pool:
        alone = _play(pool, seed, steps) if arenas_of(pool) == [first] else usual
    if found := _difference(alone[first], usual[first]):
        text = f"{second} acts on {first}. When that is the only arena, {found.text}"
        yield Finding("warning", "arenas", text, _CHANCE + _SHARED)
    else:
        yield Finding("ok", "arenas", "One arena plays the same whatever another does")


def _play(pool: Pool, seed: int, steps: int, varied: str = "") -> dict[str, list[Step]]:
    """Returns each arena's steps, until an agent joins it: its seeds depend on who came before."""
    known, number = set(pool.all_agents()), 0
    played: dict[str, list[Step]] = {arena: [] for arena in arenas_of(pool)[:MOST_ARENAS]}
    open_arenas = set(played)

    def actions(policy: PolicySpec, asked: Decisions) -> Arrays:
        chosen = random_actions(policy, asked, np.random.default_rng([seed, number]))
        for row, member in enumerate(map(pool.member, asked.ids.tolist())):
            if member.arena in played:
                key = [seed, number, zlib.crc32(member.name.encode()), member.arena == varied]
                own = random_actions(policy, select(asked, [row]), np.random.default_rng(key))
                for name, values in own.items():
                    chosen[name][row] = values[0]
        return chosen

    players = [ScriptedPlayer(functools.partial(actions, one)) for one in pool.spec.policies]
    for batches in itertools.islice(Collector(pool, players).play(seed), steps):
        known = known if number else set(pool.all_agents())
        number += 1
        open_arenas -= {pool.member(agent).arena for agent in set(pool.all_agents()) - known}
        now: dict[str, Step] = {arena: {} for arena in open_arenas}
        for batch in batches:
            for part in filter(None, (batch.decisions, batch.endings)):
                final = "" if isinstance(part, Decisions) else "final "
                columns = {f'{final}observation "{key}"': own for key, own in part.obs.items()}
                columns[f"its {final}reward"] = part.rewards
                if batch.endings and final:
                    columns[_ENDED] = batch.endings.reasons
                for row, member in enumerate(map(pool.member, part.ids.tolist())):
                    for what, values in columns.items() if member.arena in now else ():
                        now[member.arena][member.name, what] = np.ravel(values[row])
        for arena, step in now.items():
            played[arena].append(step)
    return played


def _endings(step: Step) -> set[str]:
    return {agent for agent, what in step if what == _ENDED}


def _difference(now: list[Step], before: list[Step]) -> _Difference | None:
    for number, (ours, theirs) in enumerate(zip(now, before, strict=False)):
        if ours.keys() != theirs.keys():
            agent, _ = min(ours.keys() ^ theirs.keys())
            return _Difference(number, f"{agent} has other endings or turns at step {number}.")
        unequal = [key for key in ours if not np.array_equal(ours[key], theirs[key])]
        for agent, what in unequal:
            values, others = ours[agent, what], theirs[agent, what]
            if not (is_close := np.isclose(values, others, ROUNDING, ROUNDING)).all():
                at = int(np.argmin(is_close))
                text = f"{agent} has {values[at]!s} instead of {others[at]!s} for {what}"
                return _Difference(number, f"{text} at step {number}.")
        if unequal:
            return None  # Rounding grows from here on, and would look like a fault.
    return None
