"""Describes an SB3 policy as plain layers for the exporter, whether gdrl or a user trained it."""

from __future__ import annotations

import functools
from typing import Any

from stable_baselines3.sac.policies import LOG_STD_MAX, LOG_STD_MIN
from torch import nn

from gdrl.bridge.errors import ConfigError
from gdrl.training.learners.interface import Network, constant_log_std


def describe(policy: Any) -> Network:
    """By its parts and not by its class, so that sb3-contrib's relatives work too."""
    predict = functools.partial(policy.predict, deterministic=True)
    actor, noisy = getattr(policy, "actor", None), getattr(policy, "use_sde", False)
    if hasattr(policy, "mlp_extractor"):
        log_std = None if noisy else getattr(policy, "log_std", None)
        return Network(
            policy.pi_features_extractor,
            predict,
            [policy.mlp_extractor.policy_net],
            [policy.action_net],
            constant_log_std(log_std, policy.action_net),
            "tanh" if policy.squash_output else "clip",
            logits=True,
            lstm=getattr(policy, "lstm_actor", None),
        )
    if actor is not None and hasattr(actor, "latent_pi"):  # SAC
        spread = [] if actor.use_sde else [actor.log_std, nn.Hardtanh(LOG_STD_MIN, LOG_STD_MAX)]
        layers = [actor.latent_pi], [actor.mu], spread
        return Network(actor.features_extractor, predict, *layers, squash="tanh")
    if actor is not None and hasattr(actor, "mu"):  # TD3, whose last layer is the tanh.
        return Network(actor.features_extractor, predict, [], [actor.mu[:-1]], squash="tanh")
    if hasattr(policy, "q_net"):
        return Network(policy.q_net.features_extractor, predict, [], [policy.q_net.q_net])
    raise ConfigError(
        f"gdrl does not know how a {type(policy).__name__} chooses its actions.\n"
        "Give export_policy a torch module that does it."
    )
