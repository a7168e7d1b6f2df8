"""Trains each of a game's policies with a model of Stable-Baselines3."""

from __future__ import annotations

import contextlib
import functools
import logging
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import torch
from sb3_contrib.common.recurrent.type_aliases import RNNStates
from torch import Tensor, nn

from gdrl.bridge.spec import PolicySpec
from gdrl.training.config.schema import Config
from gdrl.training.learners import devices
from gdrl.training.learners.interface import (
    EvaluateActions,
    Hooks,
    Learner,
    Network,
    Setup,
    loss_prefix,
)
from gdrl.training.learners.sb3.network import describe
from gdrl.training.learners.sb3.off_policy import OffPolicyTrainer
from gdrl.training.learners.sb3.on_policy import OnPolicyTrainer
from gdrl.training.learners.sb3.policy_trainer import PolicyTrainer
from gdrl.training.learners.sb3.q_lambda_trainer import QLambdaTrainer
from gdrl.training.learners.sb3.transfer import transferred
from gdrl.training.rollout.normalizer import Normalizer
from gdrl.training.rollout.observations import ObservationLayout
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


class Sb3Learner(Learner):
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
            if isinstance(trainer, OnPolicyTrainer):
                trainer.set_up_extras(setup, index)
            trainer.agents = setup.agents
            trainer.set_step(setup.step)
        past_self = self._past_self if config.self_play else None
        self._sampler = Sampler(pool, self._trainers, past_self, not config.method.on_policy)

    @staticmethod
    def networks(checkpoint: Checkpoint) -> list[Network]:
        networks = []
        for at, policy in zip(policy_ids(checkpoint.policies), checkpoint.policies, strict=True):
            trainer = policy_trainer(checkpoint.config, policy, None)
            trainer.restore(checkpoint.learner[at])
            networks.append(describe(trainer.model.policy))
        return networks

    def iterate(self, hooks: Hooks) -> None:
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
            last = step + plays_ahead * OVERLAP * trainer.steps_per_update()
            trainer.after_minibatch = functools.partial(self._overlap, hooks, last)
            trainer.learn(trajectories, step)

    def _due(self) -> list[int]:
        collected = enumerate(self._sampler.uncut_steps())
        return [at for at, own in collected if self._trainers[at].is_due(self.step, own)]

    def _is_cut_short(self) -> bool:
        """A run finishes its last rollout, unless that ends far beyond its last step."""
        timesteps = self._setup.config.timesteps
        return self.step >= timesteps and any(
            own.model.num_timesteps + own.steps_per_update() - timesteps
            > max(ALLOWED_OVERRUN, own.usual_steps_per_update())
            for own in self._trainers
        )

    def _step(self, hooks: Hooks) -> None:
        self.step += self._sampler.step()
        hooks.stepped(self.step)

    def _overlap(self, hooks: Hooks, last_step: float) -> None:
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
            if trainer.model.num_timesteps == self._setup.step:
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
            for name, value in trainer.model.logger.name_to_value.items()
        }

    def weights(self) -> dict[str, Tensor]:
        weights = self._trainers[0].model.policy.state_dict()
        return {name: values.to("cpu", copy=True) for name, values in weights.items()}

    def set_opponent(self, opponent: Opponent) -> None:
        self._sampler.set_opponent(opponent)

    @contextlib.contextmanager
    def pretraining(self) -> Iterator[list[tuple[nn.Module, EvaluateActions]]]:
        def evaluator(model: Any) -> EvaluateActions:
            shape, evaluate = (-1, *model.action_space.shape), model.policy.evaluate_actions
            if not (lstm := getattr(model.policy, "lstm_actor", None)):
                return lambda inputs, actions: evaluate(inputs, actions.reshape(shape))[1:]

            def in_sequence(inputs: Tensor, actions: Tensor) -> Any:
                size = lstm.num_layers, len(inputs), lstm.hidden_size
                blank, rows = (torch.zeros(size, device=inputs.device),) * 2, inputs.flatten(0, 1)
                starts = torch.zeros(len(rows), device=inputs.device)
                return evaluate(rows, actions.reshape(shape), RNNStates(blank, blank), starts)[1:]

            return in_sequence

        yield [(trainer.model.policy, evaluator(trainer.model)) for trainer in self._trainers]

    def state(self) -> dict[str, Any]:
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
        for part in self._trainers[0].model.replay_buffer.unsaved(steps):
            yield {name: torch.from_numpy(own) for name, own in part.items()}

    def restore_replay(self, parts: Iterable[Part]) -> None:
        (buffer := self._trainers[0].model.replay_buffer).clear()
        for part in parts:
            buffer.restore({name: values.numpy() for name, values in part.items()})

    def remeasure_rewards(self) -> None:
        self._trainers[0].remeasure_rewards()

    def _by_id(self) -> Iterator[tuple[str, PolicyTrainer]]:
        return zip(policy_ids(self._setup.policies), self._trainers, strict=True)

    def _past_self(self, opponent: Opponent) -> PolicyTrainer:
        config, (policy,) = self._setup.config, self._setup.policies
        player = policy_trainer(config, policy, opponent.normalizer, self.device, self._rng)
        player.model.policy.load_state_dict(opponent.weights)
        player.learning = False
        return player


def policy_trainer(
    config: Config,
    policy: PolicySpec,
    normalizer: Normalizer | None,
    device: str = "cpu",
    rng: np.random.Generator | None = None,
) -> PolicyTrainer:
    off_policy = QLambdaTrainer if config.algorithm == "q_lambda" else OffPolicyTrainer
    kind = OnPolicyTrainer if config.method.on_policy else off_policy
    return kind(config, policy, normalizer, device, rng or np.random.default_rng(0))
