"""Which of RLlib's classes and of ours each algorithm is made of."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces
from ray.rllib.algorithms import appo, dqn, impala, ppo, sac
from ray.rllib.algorithms.dqn.torch.default_dqn_torch_rl_module import DefaultDQNTorchRLModule
from ray.rllib.algorithms.sac.torch.default_sac_torch_rl_module import DefaultSACTorchRLModule
from ray.rllib.core.rl_module.rl_module import RLModuleSpec

from gdrl.bridge.spec import PolicySpec
from gdrl.training.config.schema import Config
from gdrl.training.learners.interface import Network
from gdrl.training.learners.rllib import catalogs, network
from gdrl.training.learners.rllib.modules import ActorCritic
from gdrl.training.rollout.observations import ObservationLayout
from gdrl.wrappers._spaces import ActionLayout


@dataclass(frozen=True)
class Parts:
    config: Any
    module: Any = ActorCritic
    describe: Callable[[Any], Network] = network.of_actor_critic
    #: Builds the layers of a module that is RLlib's own.
    catalog: Any = None
    #: The settings that each take the learning rate.
    rates: tuple[str, ...] = ("lr",)
    uses_vtrace: bool = False


PARTS = {
    "ppo": Parts(ppo.PPOConfig),
    "appo": Parts(appo.APPOConfig, uses_vtrace=True),
    "impala": Parts(impala.IMPALAConfig, uses_vtrace=True),
    "dqn": Parts(dqn.DQNConfig, DefaultDQNTorchRLModule, network.of_dqn, catalogs.Dqn),
    "sac": Parts(
        sac.SACConfig,
        DefaultSACTorchRLModule,
        network.of_sac,
        catalogs.Sac,
        ("actor_lr", "critic_lr", "alpha_lr"),
    ),
}


def module_spec(config: Config, policy: PolicySpec) -> RLModuleSpec:
    actions, layout = ActionLayout(policy.actions, unit=True), ObservationLayout.of(policy)
    model = {**config.hyperparameters_of(policy.name)["model"], "layout": layout}
    parts = PARTS[config.algorithm]
    observations = layout.space(policy.masked * sum(actions.choices))
    if not parts.catalog:
        choices = spaces.Box(-np.inf, np.inf, (len(actions.choices),), np.float32)
        model |= {"choices": actions.choices}
        return RLModuleSpec(parts.module, observations, choices, model_config=model)
    model = {**parts.config().model_config, **model, "head_fcnet_hiddens": [], "dueling": False}
    if "epsilon" in config.method.settings.names():
        fading = [(0, 1.0), (max(1, config.timesteps // 10), 0.05)]
        model["epsilon"] = config.hyperparameters.get("epsilon", fading)
        model["double_q"] = config.hyperparameters.get("double_q", True)
    return RLModuleSpec(
        parts.module, observations, actions.space, model_config=model, catalog_class=parts.catalog
    )
