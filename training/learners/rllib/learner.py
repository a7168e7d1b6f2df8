"""An RLlib algorithm and its runners: how it learns, and what must be kept to carry on."""

from __future__ import annotations

import contextlib
import dataclasses
import logging
import time
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import torch
import tree
from ray.rllib.core import COMPONENT_LEARNER, COMPONENT_OPTIMIZER, COMPONENT_RL_MODULE
from ray.rllib.utils.metrics import LEARNER_RESULTS
from torch import Tensor, nn

from gdrl.bridge.errors import ConfigError, GameError
from gdrl.training.learners import devices
from gdrl.training.learners.interface import (
    EvaluateActions,
    Hooks,
    Learner,
    Network,
    Setup,
    diverged,
    loss_prefix,
    other_network,
)
from gdrl.training.learners.rllib import replay
from gdrl.training.learners.rllib.algorithm import build
from gdrl.training.learners.rllib.cluster import BuildArchive
from gdrl.training.learners.rllib.parts import PARTS, module_spec
from gdrl.training.learners.rllib.runner import (
    GameRunner,
    LocalRunner,
    Report,
    RunnerSetup,
    TrainerState,
)
from gdrl.training.rollout.observations import ObservationLayout
from gdrl.training.rollout.scorer import Scores, joined
from gdrl.training.rollout.self_play import Opponent
from gdrl.training.run.checkpoints import Checkpoint, policy_ids
from gdrl.training.run.replay import Part

_LOSSES = ("total_loss", "policy_loss", "vf_loss", "entropy", "vf_explained_var", "qf_loss")

log = logging.getLogger("gdrl")


class RllibLearner(Learner):
    def __init__(self, setup: Setup) -> None:
        config, pool = setup.config, setup.pool
        self._setup, self._config, self.step = setup, config, setup.step
        self._ids = policy_ids(setup.policies)
        layouts = list(map(ObservationLayout.of, setup.policies))
        hidden = config.hyperparameters["model"]["fcnet_hiddens"]
        self.device = devices.choose(config.device, layouts, hidden)
        if self.device == "mps":
            raise ConfigError("RLlib cannot use the device mps.\nUse device: auto.")
        self._opponent: Opponent | None = None
        self._scores: list[Scores] = []
        self._losses: dict[str, float] = {}
        self._replay = replay.SavedEpisodes()
        self._runners, self._idle_seconds = 0, 0.0
        self._local = GameRunner.local = LocalRunner(pool)
        options = dataclasses.replace(pool.options, action_repeat=pool.spec.action_repeat)
        archive = None
        if config.ray_address and (game := config.env.target()):
            pool.close()
            options = dataclasses.replace(options, log_dir=None, watch=False)
            archive = BuildArchive.of(game)
        runners = RunnerSetup(config, setup.policies, options, archive)
        try:
            self.algorithm = build(runners, setup.agents, self.device, setup.step)
        except ValueError as error:
            raise ConfigError(f"RLlib refuses these settings: {error}") from None

    @staticmethod
    def networks(checkpoint: Checkpoint) -> list[Network]:
        networks, config = [], checkpoint.config
        for at, policy in zip(policy_ids(checkpoint.policies), checkpoint.policies, strict=True):
            module = module_spec(config, policy).build()
            module.set_state(checkpoint.learner[COMPONENT_RL_MODULE][at])
            networks.append(PARTS[config.algorithm].describe(module))
        return networks

    def iterate(self, hooks: Hooks) -> None:
        self._local.hooks, before, began = hooks, self.step, time.monotonic()
        lesson = self._setup.pool.params, self._setup.pool.reward_weights
        state = TrainerState(self.step, self._setup.normalizers, self._opponent, *lesson)
        self._on_runners(lambda runner: runner.follow(state))
        if self._config.ray_address:
            hooks.before_update()
        try:
            self._note_losses(self.algorithm.train())
        finally:
            hooks.before_update()
            self._take_reports()
        hooks.stepped(self.step)
        waited = self._idle_seconds + time.monotonic() - began
        self._idle_seconds = 0 if self.step > before else waited
        if self._idle_seconds > 2 * self._config.env.timeout:
            raise GameError(
                "The cluster has no runner left, and no free CPU for a new one.\n"
                "Add a node, and resume."
            )

    def take_scores(self) -> Scores:
        scores, self._scores = self._scores, []
        return joined(scores)

    def metrics(self) -> dict[str, float]:
        return self._losses | ({"runners": self._runners} if self._config.ray_address else {})

    def weights(self) -> dict[str, Tensor]:
        weights = self._learner_state(COMPONENT_RL_MODULE)[COMPONENT_RL_MODULE][self._ids[0]]
        return dict(tree.map_structure(_stored, weights))

    def set_opponent(self, opponent: Opponent) -> None:
        self._opponent = opponent

    @contextlib.contextmanager
    def pretraining(self) -> Iterator[list[tuple[nn.Module, EvaluateActions]]]:
        networks = [self._on_learner(lambda learner: learner.module)[at] for at in self._ids]
        yield [(module.actor, module.evaluate_actions) for module in networks]
        for module in networks:
            if hasattr(module, "past_actor"):
                module.past_actor.load_state_dict(module.actor.state_dict())
        self._share_weights()

    def state(self) -> dict[str, Any]:
        learner = self._learner_state(COMPONENT_RL_MODULE, COMPONENT_OPTIMIZER)
        if not all(np.isfinite(part).all() for part in tree.flatten(learner[COMPONENT_RL_MODULE])):
            raise diverged()
        state = {name: learner[name] for name in (COMPONENT_RL_MODULE, COMPONENT_OPTIMIZER)}
        state["log_alpha"] = self._on_learner(lambda own: dict(getattr(own, "curr_log_alpha", {})))
        return dict(tree.map_structure(_stored, state))

    def restore(self, state: dict[str, Any]) -> None:
        state = tree.map_structure(_restored, state)
        shapes = [
            tree.map_structure(np.shape, own[COMPONENT_RL_MODULE])
            for own in (state, self._learner_state(COMPONENT_RL_MODULE))
        ]
        if shapes[0] != shapes[1]:
            raise other_network("model")
        learner = {name: state[name] for name in (COMPONENT_RL_MODULE, COMPONENT_OPTIMIZER)}
        self._on_learner(lambda own: _restore(own, learner, state["log_alpha"]))
        self._share_weights()

    def unsaved_replay(self, steps: int) -> Iterator[Part]:
        return self._replay.unsaved(self.algorithm.local_replay_buffer, steps)

    def restore_replay(self, parts: Iterable[Part]) -> None:
        algorithm = self.algorithm
        empty = algorithm._create_local_replay_buffer_if_necessary(algorithm.config)
        algorithm.local_replay_buffer = empty
        self._replay.restore(empty, parts)

    def close(self) -> None:
        self.algorithm.stop()
        GameRunner.local = None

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

    def _take_reports(self) -> None:
        reports: list[Report] = self._on_runners(lambda runner: runner.take_report())
        if len(reports) < self._runners:
            log.warning("A runner or its node was lost. Training goes on while it is replaced.")
        self._runners = len(reports)
        for report in reports:
            self.step += report.steps
            self._scores.append(report.scores)
            for shared, seen in zip(self._setup.normalizers, report.normalizers, strict=True):
                if shared and seen:
                    shared.merge(seen)
            for warning in report.warnings:
                log.warning("%s", warning)
        if failure := next((report.failure for report in reports if report.failure), None):
            raise failure

    def _note_losses(self, result: dict[str, Any]) -> None:
        policies = self._setup.policies
        for at, policy in zip(self._ids, policies, strict=True):
            if values := result.get(LEARNER_RESULTS, {}).get(at):
                prefix = loss_prefix(policies, policy)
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


def _restored(value: Any) -> Any:
    return value.detach().numpy() if torch.is_tensor(value) else value
