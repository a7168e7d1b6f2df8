"""An RLlib algorithm and its runners: how it learns, and what must be kept to carry on."""

from __future__ import annotations

import dataclasses
import logging
import time
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
import tree
from ray.rllib.core import ALL_MODULES, COMPONENT_LEARNER, COMPONENT_OPTIMIZER, COMPONENT_RL_MODULE
from ray.rllib.utils.metrics import LEARNER_RESULTS

from gdrl.bridge.errors import ConfigError, GameError
from gdrl.bridge.pool import Pool
from gdrl.bridge.spec import PolicySpec
from gdrl.training import cloning, devices, flat
from gdrl.training.config import Config
from gdrl.training.datasets import Examples
from gdrl.training.episodes import Tallies
from gdrl.training.learner import Hooks, diverged
from gdrl.training.rllib import modules, replay
from gdrl.training.rllib.algorithm import build
from gdrl.training.rllib.cluster import Shipment
from gdrl.training.rllib.league import League
from gdrl.training.rllib.moments import Moments
from gdrl.training.rllib.runner import Briefing, GameRunner, Home, Job, Report

_LOSSES = ("total_loss", "policy_loss", "vf_loss", "entropy", "vf_explained_var", "qf_loss")

log = logging.getLogger("gdrl")


class RllibLearner:
    def __init__(
        self, config: Config, policies: Sequence[PolicySpec], pool: Pool, agents: int, step: int
    ) -> None:
        self.step = step
        self._config, self._policies = config, tuple(policies)
        self._ids = modules.module_ids(self._policies)
        layouts = list(map(flat.Layout.of, policies))
        self._moments = [Moments.none(layout.numbers) for layout in layouts]
        hidden = config.hyperparameters["model"]["fcnet_hiddens"]
        self.device = devices.choose(config.device, layouts, hidden)
        if self.device == "mps":
            raise ConfigError("RLlib cannot use the device mps.\nUse device: auto.")
        self._league = League(config.self_play) if config.self_play else None
        self._tallies: Tallies = defaultdict(list)
        self._losses: dict[str, float] = {}
        self._runners = 0
        self.seed(config.seed)
        self._home = GameRunner.home = Home(pool)
        options, shipment = (
            dataclasses.replace(pool.options, action_repeat=pool.spec.action_repeat),
            None,
        )
        if config.ray_address and (game := config.env.target()):
            pool.close()
            options, shipment = (
                dataclasses.replace(options, log_dir=None, watch=False),
                Shipment.of(game),
            )
        job = Job(config, self._policies, options, shipment)
        try:
            self.algorithm = build(job, agents, self.device, step)
        except ValueError as error:
            raise ConfigError(f"RLlib refuses these settings: {error}") from None

    def seed(self, seed: int) -> None:
        self._rng = np.random.default_rng(seed)

    def learn(self, hooks: Hooks) -> None:
        self._home.stepped, self._home.sampled = hooks.stepped, hooks.before_update
        hooks.before_update()
        progressed = time.monotonic()
        while self.step < self._config.timesteps:
            hooks.after_update()
            self._brief()
            if self._config.ray_address:
                hooks.before_update()
            before = self.step
            try:
                self._note_losses(self.algorithm.train())
            finally:
                hooks.before_update()
                self._collect()
            hooks.stepped(self.step)
            progressed = time.monotonic() if self.step > before else progressed
            if time.monotonic() - progressed > 2 * self._config.env.timeout:
                raise GameError(
                    "The cluster has no runner left, and no free CPU for a new one.\n"
                    "Add a node, and resume."
                )

    def clone(self, examples: Sequence[Examples], epochs: int) -> None:
        for index, (policy, own) in enumerate(zip(self._policies, examples, strict=True)):
            moments = self._moments[index] = Moments.of(
                own.obs[:, : flat.Layout.of(policy).numbers]
            )
            obs = moments.normalise(own.obs) if self._config.normalize else own.obs
            obs = np.concatenate([obs, own.masks], 1, dtype=np.float32) if policy.masked else obs
            module = self._on_learner(lambda learner: learner.module)[self._ids[index]]
            cloning.fit(module.actor, module.judge, dataclasses.replace(own, obs=obs), epochs)
            if hasattr(module, "past_actor"):
                module.past_actor.load_state_dict(module.actor.state_dict())
        self._share_weights()

    def take_tallies(self) -> Tallies:
        tallies, self._tallies = dict(self._tallies), defaultdict(list)
        return tallies

    def losses(self) -> dict[str, float]:
        rating = {"elo": self._league.rating} if self._league else {}
        runners = {"runners": self._runners} if self._config.ray_address else {}
        return self._losses | rating | runners

    def state(self) -> dict[str, Any]:
        learner = self._learner_state(COMPONENT_RL_MODULE, COMPONENT_OPTIMIZER)
        if not all(np.isfinite(part).all() for part in tree.flatten(learner[COMPONENT_RL_MODULE])):
            raise diverged()
        league = self._league and {
            "rating": self._league.rating,
            "snapshots": self._league.snapshots,
        }
        moments = {
            at: dataclasses.astuple(own) for at, own in zip(self._ids, self._moments, strict=True)
        }
        alpha = self._on_learner(lambda own: dict(getattr(own, "curr_log_alpha", {})))
        state = {name: learner[name] for name in (COMPONENT_RL_MODULE, COMPONENT_OPTIMIZER)}
        state |= {"moments": moments, "league": league, "log_alpha": alpha}
        return dict(tree.map_structure(_stored, state))

    def restore(self, state: dict[str, Any]) -> None:
        state = restored(state)
        shapes = [
            tree.map_structure(np.shape, own[COMPONENT_RL_MODULE])
            for own in (state, self._learner_state(COMPONENT_RL_MODULE))
        ]
        if shapes[0] != shapes[1]:
            raise ConfigError(
                "These hyperparameters describe another network than the checkpoint's.\n"
                "Keep the run's model, or start a new run."
            )
        learner = {name: state[name] for name in (COMPONENT_RL_MODULE, COMPONENT_OPTIMIZER)}
        self._on_learner(lambda own: _restore(own, learner, state["log_alpha"]))
        self._share_weights()
        self._moments = [Moments(*state["moments"][at]) for at in self._ids]
        if self._league and state["league"]:
            vars(self._league).update(state["league"])

    def replay(self) -> dict[str, Any] | None:
        on_policy = self._config.method.on_policy
        return None if on_policy else replay.contents(self.algorithm.local_replay_buffer)

    def restore_replay(self, saved: dict[str, Any]) -> None:
        replay.refill(self.algorithm.local_replay_buffer, saved)

    def close(self) -> None:
        self.algorithm.stop()
        GameRunner.home = None

    def _share_weights(self) -> None:
        group = self.algorithm.learner_group
        self.algorithm.env_runner_group.sync_weights(from_worker_or_learner_group=group)

    def _on_learner(self, job: Any) -> Any:
        return self.algorithm.learner_group.foreach_learner(job).result_or_errors[0].get()

    def _on_runners(self, job: Any) -> list[Any]:
        group, local = self.algorithm.env_runner_group, not self._config.ray_address
        patience = self._config.env.timeout
        return list(group.foreach_env_runner(job, local_env_runner=local, timeout_seconds=patience))

    def _learner_state(self, *parts: str) -> dict[str, Any]:
        components = [f"{COMPONENT_LEARNER}/{part}" for part in parts]
        return dict(
            self.algorithm.learner_group.get_state(components=components)[COMPONENT_LEARNER]
        )

    def _weights(self) -> dict[str, Any]:
        weights = self._learner_state(COMPONENT_RL_MODULE)[COMPONENT_RL_MODULE][self._ids[0]]
        return {name: np.array(values) for name, values in weights.items()}

    def _brief(self) -> None:
        opponent = None
        if self._league:
            self._league.update(self.step, self._weights)
            opponent = self._league.draw(self._rng)
        briefing = Briefing(self.step, self._moments, opponent, self._home.pool.params)
        self._on_runners(lambda runner: runner.brief(briefing))

    def _collect(self) -> None:
        reports: list[Report] = self._on_runners(lambda runner: runner.take_report())
        if len(reports) < self._runners:
            log.warning("A runner or its node was lost. Training goes on while it is replaced.")
        self._runners = len(reports)
        for report in reports:
            self.step += report.steps
            self._moments = [
                old + new for old, new in zip(self._moments, report.moments, strict=True)
            ]
            for name, values in report.tallies.items():
                self._tallies[name] += values
            for warning in report.warnings:
                log.warning("%s", warning)
        if self._league:
            self._league.rate(result for report in reports for result in report.results)
        if failure := next((report.failure for report in reports if report.failure), None):
            raise failure

    def _note_losses(self, result: dict[str, Any]) -> None:
        names = dict(zip(self._ids, (policy.name for policy in self._policies), strict=True))
        for at, values in result.get(LEARNER_RESULTS, {}).items():
            if at != ALL_MODULES and at in names:
                prefix = f"train/{names[at]}/" if len(names) > 1 else "train/"
                own = {name: values[name] for name in _LOSSES if name in values}
                own["learning_rate"] = values.get("default_optimizer_learning_rate", np.nan)
                self._losses |= {prefix + name: float(value) for name, value in own.items()}


def _restore(learner: Any, state: dict[str, Any], log_alpha: dict[str, np.ndarray]) -> None:
    rates = {name: own.param_groups[0]["lr"] for name, own in learner._named_optimizers.items()}
    learner.set_state(state)
    # An optimiser's state has its old rate, which the config may have changed since.
    for name, optimizer in learner._named_optimizers.items():
        optimizer.param_groups[0]["lr"] = rates[name]
    for at, value in log_alpha.items():
        learner.curr_log_alpha[at].data.copy_(torch.from_numpy(value))


def _stored(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    return torch.from_numpy(np.array(value)) if isinstance(value, np.ndarray) else value


def restored(state: dict[str, Any]) -> Any:
    """With arrays again where the checkpoint has tensors."""
    return tree.map_structure(lambda v: v.detach().numpy() if torch.is_tensor(v) else v, state)
