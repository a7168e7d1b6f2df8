"""Measures a game's speed under random actions."""

from __future__ import annotations

import time
from typing import Any

import numpy as np

from gdrl.bridge.batch import Arrays, Decisions
from gdrl.bridge.pool import Pool
from gdrl.bridge.spec import PolicySpec
from gdrl.training.config import Config
from gdrl.training.timing import Timing


def random_actions(policy: PolicySpec, asked: Decisions, rng: np.random.Generator) -> Arrays:
    """Among those that the masks allow."""
    return {
        space.key: np.argmax(
            (1 + rng.random((len(asked), space.choices))) * asked.masks.get(space.key, 1), axis=1
        )
        if space.choices
        else rng.uniform(*space.bounds(), size=(len(asked), *space.shape))
        for space in policy.actions
    }


def bench(config: Config, seconds: float) -> dict[str, Any]:
    target, rng = config.env.target(), np.random.default_rng(config.seed)
    launched = time.perf_counter()
    with Pool(target, config.pool_options()) as pool:
        spec, batches = pool.spec, pool.reset()
        agents = len(pool.all_agents())
        began, before = time.perf_counter(), pool.seconds()
        steps = decisions = 0
        while (elapsed := time.perf_counter() - began) < seconds or not steps:
            asked = [batch.decisions for batch in batches]
            pool.send(
                [random_actions(*pair, rng) for pair in zip(spec.policies, asked, strict=True)]
            )
            batches = pool.receive()
            steps, decisions = steps + 1, decisions + sum(map(len, asked))
        spent = {part: own - before[part] for part, own in pool.seconds().items()}
        timing = Timing.of(spent, config, pool)
    return {
        "game": spec.game,
        "instances": pool.options.instances,
        "agents": agents,
        "action_repeat": spec.action_repeat,
        "seconds": round(elapsed, 3),
        "agent_steps_per_second": round(decisions / elapsed, 1),
        "times_real_time": spec.action_repeat
        and round(steps * spec.action_repeat / spec.tick_rate / elapsed, 1),
        "first_observation_seconds": round(began - launched, 3),
        "time_shares": {part: round(share, 3) for part, share in timing.shares.items()},
        "advice": timing.advice,
    }
