"""Translates a resolved config into RLlib's."""

from __future__ import annotations

import math
import tempfile
from typing import Any

from ray.rllib.core.rl_module.multi_rl_module import MultiRLModuleSpec

from gdrl.training.config.schema import Config
from gdrl.training.learners.rllib.parts import PARTS, module_spec
from gdrl.training.learners.rllib.runner import GameRunner, RunnerSetup
from gdrl.training.learners.rllib.vtrace import Bootstrapping
from gdrl.training.run.checkpoints import policy_ids

#: Off-policy runners collect about this many steps between updates.
_OFF_POLICY_FRAGMENT = 128
#: A run may go this many steps beyond its last to finish a batch, or else one default batch.
_ALLOWED_OVERRUN = 4096


class _NoResultsFolder:
    def _setup_logdir(self) -> None:
        """Ray would leave an empty folder in ~/ray_results for each run."""
        self._logdir = tempfile.gettempdir()


def build(setup: RunnerSetup, agents: int, device: str, step: int) -> Any:
    config = _rllib_config(setup, agents, device, step)
    kind = config.algo_class
    return type(kind.__name__, (_NoResultsFolder, kind), {})(config=config)


def _rllib_config(setup: RunnerSetup, agents: int, device: str, step: int) -> Any:
    config, policies = setup.config, setup.policies
    runners = (config.env.instances or 1) if config.ray_address else 0
    per_runner = max(1, agents // max(1, runners))
    ids, parts = policy_ids(policies), PARTS[config.algorithm]
    specs = {at: module_spec(config, p) for at, p in zip(ids, policies, strict=True)}
    settings = _training(config, config.hyperparameters, step)
    if len(policies) == 1 and config.policies:
        settings |= _training(config, config.policies[policies[0].name].hyperparameters, step)
    fragment = _sizes(config, settings, agents, per_runner, config.timesteps - step)
    first = specs[ids[0]]
    rllib = (
        parts.config()
        .environment(
            env_config={"setup": setup},
            observation_space=first.observation_space,
            action_space=first.action_space,
        )
        .env_runners(
            env_runner_cls=GameRunner,
            num_env_runners=runners,
            num_envs_per_env_runner=per_runner,
            rollout_fragment_length=fragment,
            sample_timeout_s=None,
            create_local_env_runner=True,
            merge_env_runner_states=False,
            add_default_connectors_to_env_to_module_pipeline=False,
            add_default_connectors_to_module_to_env_pipeline=False,
        )
        .learners(num_learners=0, num_gpus_per_learner=int(device.startswith("cuda")))
        .fault_tolerance(restart_failed_env_runners=True, env_runner_health_probe_timeout_s=0.5)
        .reporting(min_time_s_per_iteration=0, min_sample_timesteps_per_iteration=0)
        .debugging(seed=(config.seed + step) % 2**31, log_level="ERROR", log_sys_usage=False)
        .training(**settings)
    )
    if device.startswith("cuda:"):
        rllib.learners(local_gpu_idx=int(device[5:]))
    if parts.uses_vtrace:
        usual: Any = rllib.get_default_learner_class()
        learner = type(usual.__name__, (Bootstrapping, usual), {})
        rllib.learners(num_aggregator_actors_per_learner=0, learner_class=learner)
        rllib.use_env_runner_state_server = False
    if len(policies) == 1:
        return rllib.rl_module(rl_module_spec=first)
    own = {
        at: rllib.overrides(**_training(config, config.policies[policy.name].hyperparameters, step))
        for at, policy in zip(ids, policies, strict=True)
        if policy.name in config.policies
    }
    rllib.multi_agent(policies=set(ids), policy_mapping_fn=_own_module)
    spec = MultiRLModuleSpec(rl_module_specs=specs)
    return rllib.rl_module(rl_module_spec=spec, algorithm_config_overrides_per_module=own)


def _own_module(agent_id: Any, *_: Any, **__: Any) -> Any:
    return agent_id


def _training(config: Config, given: dict[str, Any], step: int) -> dict[str, Any]:
    settings = {name: value for name, value in given.items() if name not in ("model", "epsilon")}
    if isinstance(rate := settings.get("lr"), str):
        # RLlib counts from 0 again in a resumed run.
        left = config.timesteps - step
        settings["lr"] = [[0, float(rate[4:]) * left / config.timesteps], [left, 0.0]]
    if "lr" in settings:
        settings |= dict.fromkeys(PARTS[config.algorithm].rates, settings.pop("lr"))
    return settings


def _fitted(batch: int, steps_left: int, agents: int) -> int:
    """Shrinks a batch with which the run would end far beyond its last step."""
    if -steps_left % batch <= max(_ALLOWED_OVERRUN, 32 * agents):
        return batch
    return max(agents, math.ceil(steps_left / math.ceil(steps_left / batch)))


def _sizes(
    config: Config, settings: dict[str, Any], agents: int, per_runner: int, steps_left: int
) -> int | str:
    """Fills in the sizes that follow from others, and returns the fragment's length."""
    fragment: int = settings.pop("rollout_fragment_length", 0)
    if PARTS[config.algorithm].uses_vtrace:
        fragment = math.ceil(_fitted(fragment * agents, steps_left, agents) / agents)
        batch = fragment * per_runner
        settings |= {"train_batch_size_per_learner": batch, "minibatch_size": batch}
        return fragment
    if not config.method.keeps_replay:
        batch = _fitted(settings["train_batch_size_per_learner"], steps_left, agents)
        settings["train_batch_size_per_learner"] = batch
        settings["minibatch_size"] = min(settings["minibatch_size"], batch)
        return "auto"
    settings["replay_buffer_config"] = {
        "type": "PrioritizedEpisodeReplayBuffer",
        "capacity": settings.pop("capacity"),
        "alpha": 0.6,
        "beta": 0.4,
    }
    return max(settings.get("n_step", 1), math.ceil(_OFF_POLICY_FRAGMENT / agents))
