"""Measures a game's speed under random actions."""

from __future__ import annotations

import time
from typing import Any

import numpy as np

from gdrl.bridge.pool import Pool
from gdrl.training.config.schema import Config
from gdrl.training.diagnostics.profile import profile
from gdrl.training.diagnostics.timing import Timing
from gdrl.training.rollout.collector import Collector
from gdrl.training.rollout.players import random_player
from gdrl.training.rollout.sampler import GROUPS

PROFILE_SECONDS = 2.0


def bench(config: Config, seconds: float) -> dict[str, Any]:
    target, rng = config.env.target(), np.random.default_rng(config.seed)
    launched = time.perf_counter()
    with Pool(target, config.pool_options()) as pool:
        spec = pool.spec
        players = [random_player(policy, rng) for policy in spec.policies]
        play, groups = Collector(pool, players, groups=GROUPS).play(), len(pool.groups(GROUPS))
        batches, agents = next(play), len(pool.all_agents())
        began, before = time.perf_counter(), pool.seconds()
        steps = decisions = 0
        while (elapsed := time.perf_counter() - began) < seconds or not steps:
            steps, decisions = steps + 1, decisions + sum(len(one.decisions) for one in batches)
            batches = next(play)
        spent = {part: own - before[part] for part, own in pool.seconds().items()}
        timing = Timing.of(spent, config, pool)
    can_profile = spec.is_godot and "snapshots" in spec.capabilities
    inside = target and can_profile and profile(config, target, min(seconds, PROFILE_SECONDS))
    return {
        "game": spec.game,
        "instances": pool.options.instances,
        "agents": agents,
        "action_repeat": spec.action_repeat,
        "seconds": round(elapsed, 3),
        "agent_steps_per_second": round(decisions / elapsed, 1),
        "times_real_time": spec.action_repeat
        and round(steps / groups * spec.action_repeat / spec.tick_rate / elapsed, 1),
        "first_observation_seconds": round(began - launched, 3),
        "time_shares": _rounded(timing.shares),
        "advice": timing.advice,
        "game_shares": _rounded(inside.parts) if inside else None,
        "script_shares": _rounded(inside.scripts) if inside else None,
        "game_advice": inside.advice if inside else None,
    }


def _rounded(shares: dict[str, float]) -> dict[str, float]:
    return {part: round(share, 3) for part, share in shares.items()}
