"""RLlib's env runner for a game: all agents of its processes, of every policy."""

from __future__ import annotations

import dataclasses
import logging
import secrets
from collections.abc import Callable, Mapping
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
from gdrl.training.config import Config
from gdrl.training.episodes import Episode, Tallies, Tally
from gdrl.training.rllib import modules
from gdrl.training.rllib.cluster import Shipment
from gdrl.training.rllib.moments import Moments
from gdrl.training.rllib.sampler import Sampler

#: Stored observations keep the scale that they were given, so it must soon stand still.
OFF_POLICY_MEASURED_STEPS = 5000


@dataclass(frozen=True)
class Job:
    """What every runner is told when it starts."""

    config: Config
    policies: tuple[PolicySpec, ...]
    options: PoolOptions
    #: The build for a cluster's nodes. None on one machine, and for a script or a profile.
    shipment: Shipment | None


@dataclass(frozen=True)
class Briefing:
    """What the trainer tells a runner between iterations."""

    step: int
    moments: list[Moments]
    #: In self-play: the snapshot's number, and its weights.
    opponent: tuple[int, dict[str, Any]] | None
    params: Mapping[str, Any]


@dataclass
class Report:
    """What a runner has seen since its last."""

    steps: int = 0
    tallies: Tallies = field(default_factory=dict)
    moments: list[Moments] = field(default_factory=list)
    #: In self-play: the opponent's number, and 1, 0.5 or 0 for each game against it.
    results: list[tuple[int, float]] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    failure: GdrlError | None = None


@dataclass
class Home:
    """What the runner in the trainer's own process gets from it."""

    pool: Pool
    stepped: Callable[[int], None] = lambda _: None
    sampled: Callable[[], None] = lambda: None


class _Results(Tally):
    def __init__(self, by_policy: bool, note: Callable[[float], None]) -> None:
        super().__init__(by_policy)
        self._note = note

    def ended(self, episode: Episode, reason: int, last_reward: float) -> None:
        super().ended(episode, reason, last_reward)
        self._note(0.5 if last_reward == 0 else float(last_reward > 0))


class _Forwarding(logging.Handler):
    def __init__(self, note: Callable[[str], None]) -> None:
        super().__init__(logging.WARNING)
        self._note = note

    def emit(self, record: logging.LogRecord) -> None:
        self._note(record.getMessage())


class GameRunner(EnvRunner):
    #: RLlib copies and pickles whatever its config holds, so this is handed over here.
    home: ClassVar[Home | None] = None

    def __init__(self, *, config: Any, **kwargs: Any) -> None:
        super().__init__(config=config, **kwargs)
        if self.worker_index:
            torch.set_num_threads(1)
            to_trainer = _Forwarding(lambda warning: self._report.warnings.append(warning))
            logging.getLogger("gdrl").addHandler(to_trainer)
        self._job: Job = config.env_config["job"]
        self._home = None if self._job.config.ray_address else self.home
        self._pool: Pool | None = self._home.pool if self._home else None
        settings, policies = self._job.config, self._job.policies
        ids = modules.module_ids(policies)
        self._specs = {
            at: modules.module_spec(settings, p) for at, p in zip(ids, policies, strict=True)
        }
        networks: Any = MultiRLModuleSpec(rl_module_specs=self._specs).build()
        self.module = networks
        self._samplers = [
            Sampler(policy, at, networks[at], settings.normalize)
            for at, policy in zip(ids, policies, strict=True)
        ]
        if settings.self_play:
            self._samplers[0].opponent = self._specs[ids[0]].build()
        self._tally = _Results(len(policies) > 1, self._note_result)
        self._report, self._step, self._opponent = Report(), 0, -1
        self._playing, self._params = False, self._job.options.params
        # RLlib asks for the state of connectors, of which this runner needs none.
        self._env_to_module = config.build_env_to_module_connector(spaces=self.get_spaces())
        self._module_to_env = config.build_module_to_env_connector(spaces=self.get_spaces())
        self._env_runner_state_server = None

    def sample(self, **_: Any) -> Any:
        fragment = self.config.get_rollout_fragment_length(self.worker_index or 0)
        wanted, before = fragment * self.config.num_envs_per_env_runner, self._report.steps
        try:
            while self._report.steps - before < wanted and not self._report.failure:
                self._advance()
        except GdrlError as error:
            if self._home:
                raise
            # RLlib would restart this runner for ever. The trainer finds this, and stops.
            self._report.failure = error
        steps = max(wanted, self._report.steps - before)
        self.metrics.log_value(names.NUM_ENV_STEPS_SAMPLED, steps, reduce="sum")
        self.metrics.log_value(names.NUM_ENV_STEPS_SAMPLED_LIFETIME, steps, reduce="lifetime_sum")
        self.metrics.log_value(
            (names.NUM_AGENT_STEPS_SAMPLED_LIFETIME, "all"), steps, reduce="lifetime_sum"
        )
        if self._home:
            self._home.sampled()
        return [episode for sampler in self._samplers for episode in sampler.cut()]

    def take_report(self) -> Report:
        report, self._report = self._report, Report()
        report.tallies = self._tally.take()
        for sampler in self._samplers:
            report.moments.append(sampler.new_moments)
            sampler.new_moments = Moments.none(len(sampler.moments.mean))
        return report

    def brief(self, briefing: Briefing) -> None:
        self._step, self._params = briefing.step, briefing.params
        settled = not self._job.config.method.on_policy and self._step >= OFF_POLICY_MEASURED_STEPS
        for sampler, moments in zip(self._samplers, briefing.moments, strict=True):
            sampler.moments = moments + sampler.new_moments
            sampler.measuring &= not settled
        if briefing.opponent:
            self._opponent, weights = briefing.opponent
            self._samplers[0].opponent.set_state(weights)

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

    def _advance(self) -> None:
        pool = self._pool = self._pool or self._open()
        pool.set_params(self._params)
        if self._playing:
            pool.send([sampler.decide(self._step) for sampler in self._samplers])
        batches = pool.receive() if self._playing else pool.reset()
        self._playing = True
        for sampler, batch in zip(self._samplers, batches, strict=True):
            self._tally.add(sampler.policy.name, batch, self._learns)
            steps = sampler.record(batch, self._learns)
            self._report.steps += steps
            self._step += steps
        if self._home:
            self._home.stepped(self._step)

    def _learns(self, agent: int) -> bool:
        assert self._pool
        return not self._job.config.self_play or self._pool.member(agent).team == 0

    def _note_result(self, result: float) -> None:
        if self._opponent >= 0:
            self._report.results.append((self._opponent, result))

    def _open(self) -> Pool:
        job, index = self._job, self.worker_index or 0
        again = index and ray.get_runtime_context().was_current_actor_reconstructed
        # A replacement must not play its predecessor's episodes over again.
        seed = secrets.randbits(31) if again else instance_seed(job.options.seed or 0, index)
        options = dataclasses.replace(job.options, seed=seed)
        return Pool(job.shipment.unpack() if job.shipment else job.config.env.target(), options)


def _resolved(value: Any) -> Any:
    return ray.get(value) if isinstance(value, ray.ObjectRef) else value
