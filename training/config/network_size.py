"""Refuses a network that is too large to train, before torch tries to make it."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

from gdrl.bridge.errors import ConfigError
from gdrl.training.config import memory
from gdrl.training.config.algorithms import Settings

#: A weight takes 4. Its gradient, the optimiser's moments and the copies for saving take the rest.
BYTES_PER_WEIGHT = 40
#: The default `lstm_hidden_size`.
_USUAL_LSTM = 32


def check(hyperparameters: Settings, inputs: int = 1, largest_policy: int | None = None) -> None:
    """`largest_policy` is how many bytes an exported policy may have."""
    network = hyperparameters.get("policy_kwargs") or hyperparameters.get("model") or {}
    acting, judging = _count_weights(network, inputs)
    weights = acting + network.get("n_critics", 1) * judging
    if weights * BYTES_PER_WEIGHT > memory.total():
        problem = (
            f"has {weights:,} weights. Training them takes {weights * BYTES_PER_WEIGHT // 10**9:,} "
            f"GB or more, and this machine has {memory.total() / 1e9:.1f} GB"
        )
    elif largest_policy and 4 * acting > largest_policy:
        problem = f"acts with {acting:,} weights, and a policy may have {largest_policy // 4:,}"
    else:
        return
    raise ConfigError(
        f"The network {problem}.\nGive it smaller layers, as in net_arch: [256, 256]."
    )


def _count_weights(network: Settings, inputs: int) -> tuple[int, int]:
    """At least this many are in the actor, and in one critic."""
    layers = network.get("net_arch") or network.get("fcnet_hiddens") or []
    actor = critic = layers
    if isinstance(layers, dict):
        actor, critic = layers["pi"], layers.get("vf") or layers.get("qf", [])
    lstm = 0
    if network.keys() & {"lstm_hidden_size", "n_lstm_layers"}:
        size, depth = network.get("lstm_hidden_size", _USUAL_LSTM), network.get("n_lstm_layers", 1)
        lstm, inputs = 4 * size * (inputs + (2 * depth - 1) * size), size
    return lstm + _dense([inputs, *actor, 1]), lstm + _dense([inputs, *critic, 1])


def _dense(sizes: Sequence[int]) -> int:
    return sum((before + 1) * after for before, after in itertools.pairwise(sizes))
