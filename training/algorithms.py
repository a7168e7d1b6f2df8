"""The algorithms, the actions that each can take, and defaults sized to the number of agents."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from gdrl.bridge.errors import USE_RLLIB, ConfigError
from gdrl.bridge.spec import PolicySpec, Space
from gdrl.training import hyperparameters as names

Settings = dict[str, Any]

#: Bytes of pictures that a replay buffer holds by default.
PICTURE_MEMORY = 1 << 30


@dataclass(frozen=True)
class Algorithm:
    name: str
    settings: type[names.Hyperparameters]
    #: From the number of agents and the user's own settings.
    defaults: Callable[[int, Settings], Settings]
    takes: Callable[[Sequence[Space]], bool] = lambda _: True
    needs: str = ""
    on_policy: bool = True
    #: The actions that it can take under a mask.
    masks: Callable[[Sequence[Space]], bool] = lambda _: False
    #: The defaults that differ then, from the agents, the pixels and the user's own settings.
    for_pictures: Callable[[int, int, Settings], Settings] = lambda *_: {}

    def fits(self, policy: PolicySpec) -> bool:
        return self.takes(policy.actions) and (not policy.masked or self.masks(policy.actions))

    def check(self, policy: PolicySpec, family: Mapping[str, Algorithm]) -> None:
        if self.fits(policy):
            return
        actions = ", ".join(map(str, policy.actions))
        problem = f"{self.name} cannot honour masks on {actions}."
        if not self.takes(policy.actions):
            problem = f"{self.name} needs {self.needs}, and this game has {actions}."
        if able := [name for name, other in family.items() if other.fits(policy)]:
            remedy = f"These can take its actions: {', '.join(able)}. Try --set algorithm={able[0]}"
        else:
            remedy = USE_RLLIB
        raise ConfigError(f"{problem}\n{remedy}")

    def resized(self, resolved: Settings, before: int, now: int, pixels: int) -> Settings:
        """Leaves out what was only the default for another number of agents, as under --watch."""
        if not before:
            return resolved
        old, new = (self.resolve(agents, {}, pixels) for agents in (before, now))
        return {
            name: own for name, own in resolved.items() if not own == old.get(name) != new.get(name)
        }

    def resolve(self, agents: int, given: Settings, pixels: int = 0) -> Settings:
        """`pixels` counts the bytes of one observation's pictures."""
        if pixels:
            given = {**self.for_pictures(agents, pixels, given), **given}
        defaults = self.defaults(agents, given)
        nested = {k: {**v, **given.get(k, {})} for k, v in defaults.items() if isinstance(v, dict)}
        return {**defaults, **given, **nested}


def _ppo(agents: int, given: Settings) -> Settings:
    steps = given.get("n_steps", max(32, 8 * round(2048 / agents / 8)))
    rollout = steps * agents
    # Equal minibatches of about 512, or larger where there would be very many.
    parts = min(max(1, round(rollout / 512)), 32)
    return {
        "learning_rate": 2e-3,
        "gamma": 0.99,
        "n_steps": steps,
        "batch_size": math.ceil(rollout / parts),
        "n_epochs": 4,
        "gae_lambda": 0.95,
        "clip_range": 0.2,
        "ent_coef": 0.003,
        "policy_kwargs": {"net_arch": [64, 64], "activation_fn": "tanh", "log_std_init": -0.5},
    }


def _recurrent_ppo(agents: int, given: Settings) -> Settings:
    # Memory is learned only within a rollout, so that may not be as short.
    steps = given.get("n_steps", max(64, 8 * round(2048 / agents / 8)))
    settings = _ppo(agents, {"n_steps": steps})
    network = {**settings["policy_kwargs"], "net_arch": [64], "lstm_hidden_size": 32}
    return {**settings, "learning_rate": 3e-3, "n_epochs": 6, "policy_kwargs": network}


def _a2c(agents: int, _: Settings) -> Settings:
    return {
        "learning_rate": 1e-3,
        "gamma": 0.99,
        "n_steps": min(max(8, 256 // agents), 32),
        "gae_lambda": 0.95,
        "ent_coef": 0.003,
        "normalize_advantage": True,
        "policy_kwargs": {"net_arch": [64, 64], "activation_fn": "tanh", "log_std_init": -0.5},
    }


def _off_policy(agents: int, given: Settings, samples_per_update: int = 8) -> Settings:
    """SB3 updates once for each step of all agents, which is far too seldom with many."""
    frequency = given.get("train_freq", max(1, samples_per_update // agents))
    return {
        "learning_rate": 1e-3,
        "gamma": 0.99,
        "buffer_size": max(300_000, 100 * agents),
        "learning_starts": max(2000, 10 * agents),
        "batch_size": 256,
        "train_freq": frequency,
        "gradient_steps": max(1, round(frequency * agents / samples_per_update)),
        "policy_kwargs": {"net_arch": [64, 64], "activation_fn": "relu"},
    }


def _sac(agents: int, given: Settings) -> Settings:
    return {**_off_policy(agents, given), "tau": 0.01, "ent_coef": "auto_0.1"}


def _td3(agents: int, given: Settings) -> Settings:
    return {**_off_policy(agents, given), "tau": 0.01, "action_noise": 0.2}


def _dqn(agents: int, given: Settings) -> Settings:
    interval = max(1000, 10 * agents)
    return {**_off_policy(agents, given), "batch_size": 128, "target_update_interval": interval}


def picture_rollout(agents: int, pixels: int) -> int:
    """Steps for each agent. A CNN needs more updates, and each step takes far more memory."""
    return max(16, min(1024, steps_in_memory(pixels) // 4) // agents)


def steps_in_memory(pixels: int) -> int:
    return min(100_000, PICTURE_MEMORY // (4 * pixels))


def _ppo_pictures(agents: int, pixels: int, given: Settings) -> Settings:
    steps = given.get("n_steps", picture_rollout(agents, pixels))
    batch = math.ceil(steps * agents / math.ceil(steps * agents / 128))
    return {"learning_rate": 5e-4, "n_steps": steps, "batch_size": batch, "n_epochs": 3}


def _replay_pictures(agents: int, pixels: int, _: Settings) -> Settings:
    # SB3 stores each observation twice.
    size = max(4 * agents, steps_in_memory(pixels) // 2)
    return {"learning_rate": 3e-4, "buffer_size": size, "batch_size": 64}


def all_continuous(actions: Sequence[Space]) -> bool:
    return not any(space.choices for space in actions)


def _all_choices(actions: Sequence[Space]) -> bool:
    return all(space.choices for space in actions)


def one_choice(actions: Sequence[Space]) -> bool:
    return len(actions) == 1 and actions[0].choices > 0


CONTINUOUS = "actions that are all continuous"
ONE_CHOICE = "a single discrete action"
_REPLAYING: Settings = {"on_policy": False, "for_pictures": _replay_pictures}
ALGORITHMS = {
    algorithm.name: algorithm
    for algorithm in (
        Algorithm("ppo", names.Ppo, _ppo, masks=_all_choices, for_pictures=_ppo_pictures),
        Algorithm("a2c", names.A2c, _a2c),
        Algorithm("sac", names.Sac, _sac, all_continuous, CONTINUOUS, **_REPLAYING),
        Algorithm("td3", names.Td3, _td3, all_continuous, CONTINUOUS, **_REPLAYING),
        Algorithm("dqn", names.Dqn, _dqn, one_choice, ONE_CHOICE, **_REPLAYING),
        Algorithm("recurrent_ppo", names.RecurrentPpo, _recurrent_ppo, for_pictures=_ppo_pictures),
    )
}
