"""RLlib's env runner for a game: all agents of its processes, of every policy."""

from __future__ import annotations

import dataclasses
import logging
import secrets
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

import ray
import torch
from ray.rllib.core import COMPONENT_RL_MODULE
from ray.rllib.core.rl_module.multi_rl_module import MultiRLModuleSpec
from ray.rllib.env import INPUT_ENV_SINGLE_SPACES, INPUT_ENV_SPACES
from ray.rllib.env.env_runner import EnvRunner
from ray.rllib.utils import metrics as names

from gdrl.bridge.errors import GdrlError
from gdrl.bridge.options import PoolOptions, instance_seed
from gdrl.bridge.pool import Pool
from gdrl.bridge.spec import PolicySpec
from gdrl.training.config.schema import Config
from gdrl.training.learners.interface import Hooks
from gdrl.training.learners.rllib.cluster import BuildArchive
from gdrl.training.learners.rllib.parts import module_spec
from gdrl.training.learners.rllib.player import ModulePlayer
from gdrl.training.rollout.normalizer import Normalizer
from gdrl.training.rollout.sampler import Sampler
from gdrl.training.rollout.scorer import Scores
from gdrl.training.rollout.self_play import Opponent
from gdrl.training.run.checkpoints import policy_ids

#: Stored observations keep the scale that they were given, so it must soon stand still.
OFF_POLICY_MEASURED_STEPS = 5000


@dataclass(frozen=True)
class RunnerSetup:
    """What every runner is told when it starts."""

    config: Config
    policies: tuple[PolicySpec, ...]
    options: PoolOptions
    #: The build for a cluster's nodes. None on one machine, and for a script or a profile.
    build: BuildArchive | None


@dataclass(frozen=True)
class TrainerState:
    """What the trainer tells its runners before each iteration."""

    step: int
    normalizers: Sequence[Normalizer | None]
    opponent: Opponent | None
    params: Mapping[str, Any]
    reward_weights: Mapping[str, float]


@dataclass
class Report:
    """What a runner has seen since its last report."""

    steps: int = 0
    scores: Scores = field(default_factory=dict)
    normalizers: list[Normalizer | None] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    failure: GdrlError | None = None


@dataclass
class LocalRunner:
    """What the runner in the trainer's own process shares with it."""

    pool: Pool
    hooks: Hooks = field(default_factory=Hooks)


class _Forwarding(logging.Handler):
    def __init__(self, note: Callable[[str], None]) -> None:
        super().__init__(logging.WARNING)
        self._note = note

    def emit(self, record: logging.LogRecord) -> None:
        self._note(record.getMessage())


class GameRunner(EnvRunner):
    """RLlib's own runners want agents that step together. This one samples with the collector."""

    #: RLlib copies and pickles whatever its config holds, so this is handed over here.
    local: ClassVar[LocalRunner | None] = None

    def __init__(self, *, config: Any, **kwargs: Any) -> None:
        super().__init__(config=config, **kwargs)
        if self.worker_index:
            torch.set_num_threads(1)
            to_trainer = _Forwarding(lambda warning: self._report.warnings.append(warning))
            logging.getLogger("gdrl").addHandler(to_trainer)
        setup = self._setup = config.env_config["setup"]
        self._local = None if setup.config.ray_address else self.local
        self._pool = self._local.pool if self._local else None
        policies = dict(zip(policy_ids(setup.policies), setup.policies, strict=True))
        self._specs = {at: module_spec(setup.config, own) for at, own in policies.items()}
        networks: Any = MultiRLModuleSpec(rl_module_specs=self._specs).build()
        self.module = networks
        self._players = {
            at: ModulePlayer(own, networks[at], lambda: self._step) for at, own in policies.items()
        }
        if self.worker_index:
            # RLlib's seed + index is shared with the next seed's runner, and with a replacement.
            torch.manual_seed(self._own_seed())
        self._sampler: Sampler | None = None
        self._trainer: TrainerState | None = None
        self._report, self._step = Report(), 0
        # RLlib asks for the state of connectors, of which this runner needs none.
        self._env_to_module = config.build_env_to_module_connector(spaces=self.get_spaces())
        self._module_to_env = config.build_module_to_env_connector(spaces=self.get_spaces())
        self._env_runner_state_server = None

    def sample(self, **_: Any) -> Any:
        fragment = self.config.get_rollout_fragment_length(self.worker_index or 0)
        wanted, before = fragment * self.config.num_envs_per_env_runner, self._report.steps
        try:
            # A runner that replaces a lost one has no normalisers until the trainer tells it.
            while self._trainer and not self._report.failure:
                self._advance(self._trainer)
                if self._report.steps - before >= wanted:
                    break
        except GdrlError as error:
            if self._local:
                raise
            # RLlib would restart this runner for ever. The trainer finds this, and stops.
            self._report.failure = error
        steps = max(wanted, self._report.steps - before)
        self.metrics.log_value(names.NUM_ENV_STEPS_SAMPLED, steps, reduce="sum")
        self.metrics.log_value(names.NUM_ENV_STEPS_SAMPLED_LIFETIME, steps, reduce="lifetime_sum")
        self.metrics.log_value(
            (names.NUM_AGENT_STEPS_SAMPLED_LIFETIME, "all"), steps, reduce="lifetime_sum"
        )
        if self._local:
            self._local.hooks.before_update()
        return [
            episode
            for index, (at, player) in enumerate(self._players.items() if self._sampler else ())
            for episode in player.episodes(self._sampler.cut(index), at)  # type: ignore[union-attr]
        ]

    def take_report(self) -> Report:
        report, self._report = self._report, Report()
        report.scores = self._sampler.take_scores() if self._sampler else {}
        for player in self._players.values():
            report.normalizers.append(seen := player.unreported)
            player.unreported = seen and Normalizer.empty(len(seen.mean))
        return report

    def follow(self, trainer: TrainerState) -> None:
        self._trainer, self._step = trainer, trainer.step
        is_on_policy = not self._setup.config.method.keeps_replay
        measuring = is_on_policy or self._step < OFF_POLICY_MEASURED_STEPS
        for player, shared in zip(self._players.values(), trainer.normalizers, strict=True):
            if shared:
                own = player.preprocessor.normalizer = dataclasses.replace(shared)
                unreported = player.unreported or Normalizer.empty(len(own.mean))
                own.merge(unreported)
                player.unreported = unreported if measuring else None

    def get_spaces(self) -> dict[str, Any]:
        own = {at: (spec.observation_space, spec.action_space) for at, spec in self._specs.items()}
        first = next(iter(own.values()))
        return {INPUT_ENV_SPACES: first, INPUT_ENV_SINGLE_SPACES: first, **own}

    def get_metrics(self) -> Any:
        return self.metrics.reduce()

    def get_state(self, components: Any = None, not_components: Any = None, **_: Any) -> Any:
        wants_weights = components is None and not_components is None
        return {COMPONENT_RL_MODULE: self.module.get_state()} if wants_weights else {}

    def set_state(self, state: Any) -> None:
        weights = _resolved(_resolved(state).get(COMPONENT_RL_MODULE))
        if weights:
            self.module.set_state(weights)

    def assert_healthy(self) -> None:
        pass

    def stop(self) -> None:
        if self._pool:
            self._pool.close()

    def _advance(self, trainer: TrainerState) -> None:
        pool = self._pool = self._pool or self._open()
        if not self._sampler:
            past_self = self._past_self if self._setup.config.self_play else None
            keeps_terms = self._setup.config.method.keeps_replay
            self._sampler = Sampler(pool, list(self._players.values()), past_self, keeps_terms)
        pool.set_params(trainer.params)
        pool.reward_weights = trainer.reward_weights
        if trainer.opponent:
            self._sampler.set_opponent(trainer.opponent)
        steps = self._sampler.step()
        self._report.steps += steps
        self._step += steps
        if self._local:
            self._local.hooks.stepped(self._step)

    def _past_self(self, opponent: Opponent) -> ModulePlayer:
        (spec,), (policy,) = self._specs.values(), self._setup.policies
        module = spec.build()
        module.set_state(opponent.weights)
        player = ModulePlayer(policy, module, lambda: self._step)
        player.preprocessor.normalizer = opponent.normalizer
        return player

    def _own_seed(self) -> int:
        # A replacement must not play its predecessor's episodes over again.
        if _is_replacement():
            return secrets.randbits(31)
        return instance_seed(self._setup.options.seed or 0, self.worker_index or 0)

    def _open(self) -> Pool:
        setup = self._setup
        options = dataclasses.replace(setup.options, seed=self._own_seed())
        return Pool(setup.build.unpack() if setup.build else setup.config.env.target(), options)


def _is_replacement() -> bool:
    context = ray.get_runtime_context() if ray.is_initialized() else None
    return bool(context and context.get_actor_id() and context.was_current_actor_reconstructed)


def _resolved(value: Any) -> Any:
    return ray.get(value) if isinstance(value, ray.ObjectRef) else value
