"""Whether a game suits a config, and whether it still suits a run's checkpoint."""

from __future__ import annotations

import dataclasses
import difflib
from collections.abc import Sequence
from typing import TYPE_CHECKING

from gdrl.bridge.errors import ConfigError
from gdrl.bridge.pool import Pool
from gdrl.bridge.spec import PolicySpec
from gdrl.settings.mistakes import Source, place_of
from gdrl.training.config import TRAINERS, Config
from gdrl.wrappers._slots import only_policy

if TYPE_CHECKING:
    from gdrl.training.checkpoints import Checkpoint


class SpacesChangedError(ConfigError):
    """The game no longer fits the run's policies."""


def check(config: Config, pool: Pool, sources: Sequence[Source]) -> None:
    policies = pool.spec.policies if config.trainer == "rllib" else (only_policy(pool),)
    for policy in policies:
        config.method.check(policy, TRAINERS[config.trainer])
    names = [policy.name for policy in policies]
    if len(names) > 1 and not config.method.on_policy:
        raise ConfigError(
            f"{config.algorithm} trains one policy.\nFor several, use ppo, appo or impala."
        )
    for name in config.policies.keys() - names:
        close = difflib.get_close_matches(name, names, n=1) or [", ".join(names)]
        raise ConfigError(
            f'{place_of(("policies", name), sources)}: the game has no policy "{name}". '
            f"Did you mean {close[0]}?"
        )
    teams = [{pool.member(agent).team > 0 for agent in pool.agents(at)} for at in range(len(names))]
    if config.self_play and teams != [{False, True}]:
        raise ConfigError(
            "self_play needs one policy, with agents in team 0 and in another team.\n"
            "Set `team` on the game's controllers. Different policies train together without it."
        )


def continued(past: Checkpoint, config: Config, pool: Pool) -> tuple[PolicySpec, ...]:
    """The checkpoint's policies, which keep its order of keys, in the order of this game."""
    for name in ("trainer", "algorithm", "normalize"):
        if (before := getattr(past.config, name)) != getattr(config, name):
            raise ConfigError(f"This run has {name}: {before}.\nTo change that, start a new run.")
    now, known = pool.spec.policies, {policy.name: policy for policy in past.policies}
    if len(now) == len(known) == 1:
        known = {now[0].name: dataclasses.replace(past.policies[0], name=now[0].name)}
    changes = [f"policy {name} is gone" for name in known.keys() - {policy.name for policy in now}]
    for policy in now:
        if policy.name not in known:
            changes.append(f"policy {policy.name} is new")
        elif known[policy.name].masked != policy.masked:
            changes.append(f"masks are {'new' if policy.masked else 'gone'}")
        else:
            changes += known[policy.name].differences(policy)
    if changes:
        raise SpacesChangedError(
            f"The game's spaces are not those that this run learned: {'; '.join(changes)}.\n"
            "Undo that to continue this run, or start a new one."
        )
    return tuple(known[policy.name] for policy in now)
