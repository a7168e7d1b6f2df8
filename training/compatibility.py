"""Whether a game suits a config, and whether it still suits a run's checkpoint."""

from __future__ import annotations

import dataclasses
import difflib
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from gdrl.bridge.errors import ConfigError
from gdrl.bridge.input_order import InputOrder, InputsChangedError
from gdrl.bridge.ordered_pool import OrderedPool
from gdrl.bridge.pool import Pool
from gdrl.bridge.spec import PolicySpec
from gdrl.bridge.text import one_line
from gdrl.settings.validation import Source, place_of
from gdrl.training.config.defaults import ALGORITHMS
from gdrl.training.config.schema import Config
from gdrl.training.export import renderers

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
    try:
        follow_input_order(known, config, pool)
    except InputsChangedError as change:
        raise _spaces_changed([str(change)]) from None
    now = pool.spec.policies
    changes = [f"policy {name} is gone" for name in known.keys() - {policy.name for policy in now}]
    for policy in now:
        if policy.name not in known:
            changes.append(f"policy {policy.name} is new")
        elif known[policy.name].masked != policy.masked:
            changes.append(f"masks are {'new' if policy.masked else 'gone'}")
        else:
            changes += known[policy.name].differences(policy)
    if changes:
        raise _spaces_changed(changes)
    for policy in now:
        renderers.warn_of_change(known[policy.name], policy)
    return tuple(known[policy.name].with_notes_of(policy) for policy in now)


def follow_input_order(known: Mapping[str, PolicySpec], config: Config, pool: Pool) -> None:
    """Has the pool show its input actions in the order that these policies learned them in."""
    orders = [InputOrder(known.get(own.name, own), own) for own in pool.spec.policies]
    if not any(order.has_changed for order in orders):
        return
    # A cluster's runners open pools of their own.
    if config.ray_address or not isinstance(pool, OrderedPool):
        raise InputsChangedError("input_actions has another order, which a cluster cannot follow")
    pool.use_order(orders)


def _spaces_changed(changes: Sequence[str]) -> SpacesChangedError:
    return SpacesChangedError(
        "The game's spaces are not those that this run learned: "
        f"{one_line('; '.join(changes))}.\n"
        "Undo that to continue this run, or start a new one."
    )
