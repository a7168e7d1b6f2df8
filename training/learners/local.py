"""Plays and learns in this process, and decides when the games step and each policy updates."""

from __future__ import annotations

import contextlib
import functools
import logging
from collections.abc import Iterable, Iterator
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor, nn

from gdrl.bridge.spec import PolicySpec
from gdrl.training.config.automatic import MOST_PLAYERS
from gdrl.training.learners import devices
from gdrl.training.learners.interface import (
    EvaluateActions,
    Hooks,
    Learner,
    Network,
    Setup,
    diverged,
    loss_prefix,
)
from gdrl.training.learners.policy_trainer import PolicyTrainer, ReplayTrainer
from gdrl.training.learners.registry import policy_trainer
from gdrl.training.learners.transfer import transferred
from gdrl.training.rollout.observations import ObservationLayout
from gdrl.training.rollout.players import Planner
from gdrl.training.rollout.sampler import Sampler
from gdrl.training.rollout.scorer import Scores
from gdrl.training.rollout.self_play import Opponent
from gdrl.training.run.checkpoints import Checkpoint, policy_ids
from gdrl.training.run.replay import Part

#: At most this share of a rollout is played during the update before it.
OVERLAP = 0.5
#: A run may go this many steps beyond its last to finish a rollout, or else one default rollout.
ALLOWED_OVERRUN = 1024
#: A rollout that is cut short is learned from if it has this many steps.
SHORTEST_ROLLOUT = 64

log = logging.getLogger("gdrl")


class LocalLearner(Learner):
    """Has a trainer for each policy, which both plays it and updates it."""

    def __init__(self, setup: Setup) -> None:
        config, policies, pool = setup.config, setup.policies, setup.pool
        self._setup, self.step = setup, setup.step
        layers = (config.hyperparameters_of(p.name)["policy_kwargs"]["net_arch"] for p in policies)
        hidden = max((own["pi"] if isinstance(own, dict) else own for own in layers), key=sum)
        layouts = list(map(ObservationLayout.of, policies))
        self.device = devices.choose(config.device, layouts, hidden)
        self._rng = np.random.default_rng([config.seed, setup.step])
        torch.manual_seed(self._rng.integers(2**32))
        torch.distributions.Distribution.set_default_validate_args(False)
        self._trainers = [
            policy_trainer(config, *pair, self.device, self._rng)
            for pair in zip(policies, setup.normalizers, strict=True)
        ]
        for index, trainer in enumerate(self._trainers):
            trainer.join(setup, index)
        past_self = self._past_self if config.self_play else None
        planner, keeps_terms = self._planner(), config.method.keeps_replay
        self._runs_ahead = planner is not None
        self._sampler = Sampler(pool, self._trainers, past_self, keeps_terms, planner)

    def _planner(self) -> Planner | None:
        """With many agents in a game, one network in torch is quicker than a copy for each."""
        setup, trainer, pool = self._setup, self._trainers[0], self._setup.pool
        has_few = setup.agents <= MOST_PLAYERS * pool.options.instances
        if not (setup.export and pool.can_run_ahead and has_few) or setup.config.self_play:
            return None
        export = functools.partial(setup.export, trainer.policy)
        return trainer.planner(lambda: export(trainer.network(), trainer.normalizer))

    @staticmethod
    def networks(checkpoint: Checkpoint) -> list[Network]:
        networks = []
        for at, policy in zip(policy_ids(checkpoint.policies), checkpoint.policies, strict=True):
            trainer = policy_trainer(checkpoint.config, policy, None)
            trainer.restore(checkpoint.learner[at])
            networks.append(trainer.network())
        return networks

    def iterate(self, hooks: Hooks) -> None:
        """Plays until a policy is due, and then updates it while the next rollout begins."""
        sampler, timesteps = self._sampler, self._setup.config.timesteps
        while not (due := self._due()) and not self._is_cut_short():
            self._step(hooks)
        hooks.before_update()
        if self._is_cut_short():
            collected = enumerate(sampler.uncut_steps())
            due = [at for at, own in collected if at in due or own >= SHORTEST_ROLLOUT]
        rollouts, step = [(self._trainers[at], sampler.cut(at)) for at in due], self.step
        for trainer, trajectories in rollouts:
            # A run ends on an update, so its last rollout does not begin early.
            has_room = step + trainer.steps_per_update() < timesteps
            # A policy that still awaits its update would play with weights that are out of date.
            plays_ahead = has_room and trainer is rollouts[-1][0]
            if plays_ahead and self._runs_ahead:
                sampler.send()  # With a block under way, every game has work for the whole update.
                plays_ahead = False
            last = step + plays_ahead * OVERLAP * trainer.steps_per_update()
            trainer.learn(trajectories, step, functools.partial(self._play_ahead, hooks, last))

    def _due(self) -> list[int]:
        collected = enumerate(self._sampler.uncut_steps())
        return [at for at, own in collected if self._trainers[at].is_due(self.step, own)]

    def _is_cut_short(self) -> bool:
        """A run finishes its last rollout, unless that ends far beyond its last step."""
        config, agents = self._setup.config, self._setup.agents
        return self.step >= config.timesteps and any(
            own.step + own.steps_per_update() - config.timesteps
            > max(ALLOWED_OVERRUN, own.steps_per_update(config.method.resolve(agents, {})))
            for own in self._trainers
        )

    def _step(self, hooks: Hooks) -> None:
        self.step += self._sampler.step()
        hooks.stepped(self.step)

    def _play_ahead(self, hooks: Hooks, last_step: float) -> None:
        """Starts a step of the next rollout, so that games simulate during the next minibatch.

        It stops where any policy's rollout is complete, so that each keeps its own schedule.
        """
        if self.step < last_step and not self._due():
            hooks.before_steps()
            self._step(hooks)
            if not self._due():
                self._sampler.send()
            hooks.before_update()

    def close(self) -> None:
        for trainer in self._trainers if self.step >= self._setup.config.timesteps else ():
            if trainer.step == self._setup.step:
                log.warning(
                    'The policy "%s" learned nothing, since its agents took too few steps. '
                    "Train for longer, or lower its batch_size.",
                    trainer.policy.name,
                )

    def take_scores(self) -> Scores:
        return self._sampler.take_scores()

    def metrics(self) -> dict[str, float]:
        policies = self._setup.policies
        return {
            name.replace("train/", loss_prefix(policies, policy), 1): float(value)
            for policy, trainer in zip(policies, self._trainers, strict=True)
            for name, value in trainer.metrics.items()
        }

    def weights(self) -> dict[str, Tensor]:
        weights = self._trainers[0].module.state_dict()
        return {name: values.to("cpu", copy=True) for name, values in weights.items()}

    def set_opponent(self, opponent: Opponent) -> None:
        self._sampler.set_opponent(opponent)

    @contextlib.contextmanager
    def pretraining(self) -> Iterator[list[tuple[nn.Module, EvaluateActions]]]:
        yield [(trainer.module, trainer.evaluate_actions) for trainer in self._trainers]

    def state(self) -> dict[str, Any]:
        weights = (own for trainer in self._trainers for own in trainer.module.parameters())
        if not all(own.isfinite().all() for own in weights):
            raise diverged()
        return {at: trainer.state() for at, trainer in self._by_id()}

    def restore(self, state: dict[str, Any]) -> None:
        for at, trainer in self._by_id():
            trainer.restore(state[at])

    def start_from(self, policy: int, spec: PolicySpec, state: dict[str, Any]) -> None:
        trainer = self._trainers[policy]
        weights = transferred(state["parameters"]["policy"], spec, trainer.policy, trainer.config)
        with_fresh_optimizers = {**trainer.state()["parameters"], "policy": weights}
        trainer.restore({**state, "parameters": with_fresh_optimizers, "extras": {}})

    def unsaved_replay(self, steps: int) -> Iterator[Part]:
        return self._replaying().replay.unsaved(steps)

    def restore_replay(self, parts: Iterable[Part]) -> None:
        (buffer := self._replaying().replay).clear()
        for part in parts:
            buffer.restore(part)

    def remeasure_rewards(self) -> None:
        self._replaying().remeasure_rewards()

    def _replaying(self) -> ReplayTrainer:
        """An algorithm that keeps a replay buffer trains one policy."""
        return cast(ReplayTrainer, self._trainers[0])

    def _by_id(self) -> Iterator[tuple[str, PolicyTrainer]]:
        return zip(policy_ids(self._setup.policies), self._trainers, strict=True)

    def _past_self(self, opponent: Opponent) -> PolicyTrainer:
        config, (policy,) = self._setup.config, self._setup.policies
        player = policy_trainer(config, policy, opponent.normalizer, self.device, self._rng)
        player.module.load_state_dict(opponent.weights)
        player.learning = False
        return player
