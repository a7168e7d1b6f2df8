"""Starts a new run from the weights of an earlier one, whose spaces may differ."""

from __future__ import annotations

import dataclasses
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from gdrl.bridge.errors import ConfigError
from gdrl.bridge.spec import PolicySpec, Space
from gdrl.bridge.text import one_line
from gdrl.settings.validation import Keys, Source, place_of
from gdrl.training.config.schema import Config
from gdrl.training.export.policy_file import read_file
from gdrl.training.learners.columns import columns_of, continues, matches
from gdrl.training.learners.interface import Learner, Setup
from gdrl.training.learners.registry import TRAINERS
from gdrl.training.rollout.collector import Collector
from gdrl.training.rollout.normalizer import Normalizer
from gdrl.training.rollout.observations import ObservationLayout
from gdrl.training.rollout.players import random_player
from gdrl.training.run.checkpoints import Checkpoint, policy_ids
from gdrl.training.run.folder import RunFolder

#: New observations are measured over this many rows of random play, and at most as many steps.
MEASURED_ROWS = 2000
#: The earlier statistics count for no more rows than this, so that they can still follow the game.
MOST_ROWS = 100_000
#: A trained policy needs no random start. It collects for longer, as it has no replay buffer yet.
_OFF_POLICY = {"learning_starts": 10_000, "exploration_steps": 1, "exploration_initial_eps": 0.05}

log = logging.getLogger("gdrl")


def settings_of(path: str) -> Source:
    """What a run must share with the one that it starts from."""
    config = _load(Path(path))[0].config
    given = _network(config.hyperparameters)
    if config.method.keeps_replay:
        given |= {k: v for k, v in _OFF_POLICY.items() if k in config.method.settings.model_fields}
    policies = {
        name: {"hyperparameters": own}
        for name, policy in config.policies.items()
        if (own := _network(policy.hyperparameters))
    }
    values = {"algorithm": config.algorithm, "normalize": config.normalize, "policies": policies}
    return Source({**values, "hyperparameters": given}, lambda _: path)


def check(values: dict[str, Any], earlier: Source, sources: Sequence[Source]) -> None:
    """Refuses settings that give another network. They are not validated yet."""
    if not TRAINERS.get(str(values.get("trainer")).lower(), TRAINERS[Config().trainer]).warm_starts:
        able = next(name for name, trainer in TRAINERS.items() if trainer.warm_starts)
        raise ConfigError(f"{place_of(('init_from',), sources)}: that needs trainer: {able}.")
    network = earlier.values["hyperparameters"]["policy_kwargs"]
    fixed: list[Keys] = [("hyperparameters", "policy_kwargs", name) for name in network]
    for keys in [("algorithm",), ("normalize",), *fixed]:
        before, now = (_at(keys, own) for own in (earlier.values, values))
        if now is not None and str(now).lower() != str(before).lower():
            raise ConfigError(
                f"{place_of(keys, sources)}: {values['init_from']} has {keys[-1]}: {before}.\n"
                "A run that starts from it must too, so leave that setting out."
            )


def policies_of(path: str, game: Sequence[PolicySpec]) -> dict[str, PolicySpec]:
    """Those that a run starts from, by the name of the game's policy that takes over from each."""
    known = [spec for past in _load(Path(path)) for spec in past.policies]
    if len(known) == len(game) == 1:
        return {game[0].name: known[0]}
    return {spec.name: spec for spec in known}


def apply(learner: Learner, setup: Setup) -> None:
    """Gives each policy the weights of the one that has its name, or of the only one."""
    config = setup.config
    known = {
        spec.name: (spec, past.learner[at], past.normalizers.get(at), past.config.env)
        for past in _load(Path(str(config.init_from)))
        for at, spec in zip(policy_ids(past.policies), past.policies, strict=True)
    }
    if len(known) == len(setup.policies) == 1:
        known = dict(zip([setup.policies[0].name], known.values(), strict=True))
    if known.keys().isdisjoint(policy.name for policy in setup.policies):
        raise ConfigError(
            f"The game has none of the policies of {config.init_from}: {', '.join(known)}."
        )
    log.info("Starting from %s", config.init_from)
    for index, policy in enumerate(setup.policies):
        whose = f"{one_line(policy.name)}: " if setup.policies[1:] else ""
        if policy.name not in known:
            log.info("  %snew", whose)
            continue
        spec, state, earlier, env = known[policy.name]
        if not (
            _kept(spec.observations, policy.observations) and _kept(spec.actions, policy.actions)
        ):
            raise ConfigError(
                f"{config.init_from} shares no observation or no action with this game: "
                f"{'; '.join(spec.differences(policy))}.\nKeys are matched by name."
            )
        learner.start_from(index, spec, state)
        if earlier and (normalizer := setup.normalizers[index]):
            _carry_over(earlier, spec, normalizer, index, setup)
        for line in _changes(spec, policy):
            log.info("  %s%s", whose, line)
        for name in ("action_repeat", "reaction_delay"):
            if (before := getattr(env, name) or 0) != (now := getattr(config.env, name) or 0):
                log.warning("It learned with the %s %d, and this run has %d.", name, before, now)


def _load(source: Path) -> list[Checkpoint]:
    path = RunFolder(source).newest_checkpoint() if source.is_dir() else source
    if path is None or not path.is_file():
        raise ConfigError(
            f"There is nothing to start from at {source}.\n"
            "Give init_from a run folder, a checkpoint or an .onnx file."
        )
    from gdrl.training.export import checkpoints, importing

    if path.suffix == ".onnx":
        return [importing.checkpoint_of(read_file(path), str(path))]
    if TRAINERS[(past := Checkpoint.load(path)).config.trainer].warm_starts:
        return [past]
    return [importing.checkpoint_of(own, str(path)) for own in checkpoints.graphs_of(past).values()]


def _at(keys: Keys, values: Any) -> Any:
    for key in keys:
        values = values.get(key) if isinstance(values, dict) else None
    return values


def _network(hyperparameters: dict[str, Any]) -> dict[str, Any]:
    own: dict[str, Any] = {
        name: hyperparameters[name]
        for name in ("policy_kwargs", "use_sde")
        if name in hyperparameters
    }
    for name in ("log_std_init", "ortho_init"):
        own.get("policy_kwargs", {}).pop(name, None)
    return own


def _kept(old: Sequence[Space], new: Sequence[Space]) -> list[Space]:
    return [key for key in new if any(continues(earlier, key) for earlier in old)]


def _changes(old: PolicySpec, new: PolicySpec) -> list[str]:
    before, after = (old.observations, old.actions), (new.observations, new.actions)
    rows: dict[str, list[str]] = {"kept": [], "new": [], "dropped": []}
    for noun, earlier, keys in zip(("observation", "action"), before, after, strict=True):
        for key in keys:
            source = next((one for one in earlier if continues(one, key)), None)
            if source and (count := len(columns_of([source]))) < len(columns_of([key])):
                rows["kept"].append(f"the first {count} of {noun} {key}")
                rows["new"].append(f"the rest of {noun} {key.key}")
            else:
                bounds = " with other bounds" * (noun == "action" and source not in (None, key))
                rows["kept" if source else "new"].append(f"{noun} {key}{bounds}")
        rows["dropped"] += [f"{noun} {one}" for one in earlier if not _kept([one], keys)]
    return [f"{title}: {', '.join(own)}" for title, own in rows.items() if own]


def _carry_over(
    earlier: Normalizer, spec: PolicySpec, normalizer: Normalizer, policy: int, setup: Setup
) -> None:
    layout = ObservationLayout.of(setup.policies[policy])
    old, new = matches(
        columns_of(ObservationLayout.of(spec).number_keys), columns_of(layout.number_keys)
    )
    measured = dataclasses.replace(normalizer)
    if len(new) < layout.numbers:
        rng = np.random.default_rng(setup.config.seed)
        collector = Collector(
            setup.pool, [random_player(own, rng) for own in setup.pool.spec.policies]
        )
        for step, batches in enumerate(collector.play()):
            if decisions := batches[policy].decisions:
                measured.update(layout.numbers_in(layout.flatten(decisions.obs)))
            if max(step, measured.count) >= MEASURED_ROWS:
                break
    normalizer.mean, normalizer.variance = measured.mean.copy(), measured.variance.copy()
    normalizer.mean[new], normalizer.variance[new] = earlier.mean[old], earlier.variance[old]
    normalizer.count = min(earlier.count, MOST_ROWS)
