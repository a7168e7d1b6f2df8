"""Whether a game suits a config, and whether it still suits a run's checkpoint."""

from __future__ import annotations

import dataclasses
import difflib
from collections.abc import Sequence
from typing import TYPE_CHECKING

from gdrl.bridge.errors import ConfigError
from gdrl.bridge.pool import Pool
from gdrl.bridge.spec import PolicySpec
from gdrl.settings.validation import Source, place_of
from gdrl.training.config.defaults import ALGORITHMS
from gdrl.training.config.schema import Config

if TYPE_CHECKING:
    from gdrl.training.run.checkpoints import Checkpoint


class SpacesChangedError(ConfigError):
    """The game no longer fits the run's policies."""


def check(config: Config, pool: Pool, sources: Sequence[Source]) -> None:
    """Refuses a game that the config cannot train, before any network is built."""
    config.method.check(pool.spec.policies, ALGORITHMS[config.trainer])
    names = [policy.name for policy in pool.spec.policies]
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
    """Checks that a run can go on, and returns its policies in this game's order.

    Each keeps the checkpoint's order of keys, which is its network's.
    """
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
