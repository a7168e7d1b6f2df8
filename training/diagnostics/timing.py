"""Where the time went, and what would shorten it."""

from __future__ import annotations

import time
from collections.abc import Mapping
from dataclasses import dataclass

from gdrl.bridge.fleet import usable_cores
from gdrl.bridge.pool import Pool
from gdrl.bridge.recovery import CRASHES, FAILURES, HANGS
from gdrl.training.config.automatic import presses_input
from gdrl.training.config.schema import Config

#: With fewer agents in an instance, each step's fixed costs weigh on every one of them.
FEW_AGENTS = 32
#: From this share of the time on, a failure is the first thing to mend.
COSTLY_FAILURES = 0.05
LONG_WAIT = 0.2
_FAILURE_ADVICE = {
    HANGS: "Find why the game hangs, since each hang waits for env.timeout. Its log may show why.",
    CRASHES: "Find why the game crashes, since each crash needs a restart. Its log may show why.",
}


@dataclass(frozen=True)
class Timing:
    #: Of game, bridge, any hangs and crashes, and in training policy, update and saving. They
    #: add up to 1.
    shares: dict[str, float]
    advice: str

    @classmethod
    def of(cls, seconds: Mapping[str, float], config: Config, pool: Pool) -> Timing:
        total = sum(seconds.values())
        shares = {part: own / total for part, own in seconds.items() if own or part not in FAILURES}
        failure = max(FAILURES, key=lambda kind: shares.get(kind, 0))
        if shares.get(failure, 0) >= COSTLY_FAILURES:
            return cls(shares, _FAILURE_ADVICE[failure])
        largest = max(shares, key=shares.__getitem__)
        # Games that run ahead also play during updates, so a long wait shows that they are slower.
        is_waiting = pool.played and shares["game"] >= LONG_WAIT
        return cls(shares, _advice("game" if is_waiting else largest, config, pool))


class Stopwatch:
    """Divides a run's time. What is not spent updating, saving or in the pool is the policy's."""

    def __init__(self, pool: Pool) -> None:
        self._pool, self._pool_before = pool, pool.seconds()
        self._seconds = dict.fromkeys(("policy", "update", "saving"), 0.0)
        self._part, self._since = "policy", time.perf_counter()

    def switch_to(self, part: str) -> None:
        now = time.perf_counter()
        self._seconds[self._part] += now - self._since
        self._part, self._since = part, now

    def seconds(self) -> dict[str, float]:
        self.switch_to(self._part)
        pooled = {part: own - self._pool_before[part] for part, own in self._pool.seconds().items()}
        acting = max(0, self._seconds["policy"] - sum(pooled.values()))
        return pooled | self._seconds | {"policy": acting}


def _advice(largest: str, config: Config, pool: Pool) -> str:
    instances, cores = pool.options.instances, usable_cores()
    if pool.options.watch:
        return "Leave out --watch, which holds the game to real time."
    if largest == "update":
        for passes in config.hyperparameters.keys() & {"n_epochs", "num_epochs", "gradient_steps"}:
            return f"Lower hyperparameters.{passes}. A large network or a CNN gains from a GPU."
        return "A smaller network, or a GPU for a large one."
    if largest == "saving":
        return "Raise checkpoint_seconds, or levels.evaluate_steps."
    if config.env.waits_for_play:
        return "Train with --env-path, which draws nothing and uses every core."
    if largest == "game" and instances < cores:
        return f"--instances {cores}, since this machine has that many cores."
    if largest == "game":
        return "More cores, or a game that does less in each tick. gdrl bench shows where."
    # Agents that press input actions cannot be copied, since a game has only one Input.
    has_input = any(map(presses_input, pool.spec.policies))
    if pool.spec.is_godot and not has_input and len(pool.all_agents()) < FEW_AGENTS * instances:
        return "More agents in each instance (--arenas), which share the cost of a step."
    return "A higher env.action_repeat, or smaller observations."
