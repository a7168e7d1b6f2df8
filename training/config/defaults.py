"""Every trainer's algorithms, and their defaults, which are sized to the number of agents."""

from __future__ import annotations

import math
from typing import Any

from gdrl.training.config import rllib_hyperparameters as rllib
from gdrl.training.config import sb3_hyperparameters as sb3
from gdrl.training.config.algorithms import CONTINUOUS, ONE_CHOICE, Algorithm, Settings

#: How many bytes of pictures a replay buffer may hold by default.
PICTURE_MEMORY = 1 << 28
#: How often Q(λ) learns from each sample.
REPLAYS = 32
_TANH: Settings = {"activation_fn": "tanh", "log_std_init": -0.5}


def _rollout(agents: int, given: Settings, steps: int, least: int, batch: int) -> Settings:
    """A rollout of about that many steps, with at least `least` for each agent."""
    each = given.get("n_steps", max(least, 8 * round(steps / agents / 8)))
    # Equal minibatches of about `batch`, or larger where there would be very many.
    parts = min(max(1, round(each * agents / batch)), 32)
    return {"n_steps": each, "batch_size": math.ceil(each * agents / parts)}


def _ppo(agents: int, given: Settings) -> Settings:
    return {
        "learning_rate": "invsqrt_3e-3",
        "gamma": 0.99,
        **_rollout(agents, given, 1024, 32, 256),
        "n_epochs": 4,
        "gae_lambda": 0.8,
        "clip_range": 0.2,
        "ent_coef": 0.003,
        "policy_kwargs": {"net_arch": [64, 64], "activation_fn": "silu", "log_std_init": 0.0},
    }


def _recurrent_ppo(agents: int, given: Settings) -> Settings:
    # Memory is learned only within a rollout, so that may not be as short.
    return {
        **_ppo(agents, given),
        **_rollout(agents, given, 2048, 64, 512),
        "learning_rate": 3e-3,
        "n_epochs": 6,
        "gae_lambda": 0.95,
        "policy_kwargs": {"net_arch": [64], **_TANH, "lstm_hidden_size": 32},
    }


def _a2c(agents: int, _: Settings) -> Settings:
    return {
        "learning_rate": 1e-3,
        "gamma": 0.99,
        "n_steps": min(max(8, 256 // agents), 32),
        "gae_lambda": 0.95,
        "ent_coef": 0.003,
        "normalize_advantage": True,
        "policy_kwargs": {"net_arch": [64, 64], **_TANH},
    }


def _off_policy(agents: int, given: Settings, samples_per_update: int = 8) -> Settings:
    """Updates as often for each sample, however many agents there are."""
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


def _q_lambda(agents: int, given: Settings) -> Settings:
    # A return looks no further than one such stretch of an agent's steps.
    frequency = given.get("train_freq", max(32, 512 // agents))
    batch = given.get("batch_size", 512)
    return {
        "learning_rate": 2e-3,
        "gamma": 0.99,
        "lambda_": 0.85,
        "weight_decay": 0.3,
        "tau": 0.002,
        "buffer_size": max(300_000, 100 * agents),
        "learning_starts": 2000,
        "batch_size": batch,
        "train_freq": frequency,
        "gradient_steps": math.ceil(REPLAYS * frequency * agents / batch),
        "early_update_factor": 1.0 if "gradient_steps" in given else 2.0,
        "novelty_bonus": 3.0,
        "exploration_steps": 20_000,
        "exploration_final_eps": 0.02,
        "policy_kwargs": {"net_arch": [64, 64], "activation_fn": "silu", "skip_connection": True},
    }


def _q_lambda_pictures(agents: int, pixels: int, given: Settings) -> Settings:
    # A CNN is too dear to see each sample as often.
    frequency = given.get("train_freq", max(16, 128 // agents))
    rates = {"train_freq": frequency, "gradient_steps": math.ceil(4 * frequency * agents / 64)}
    own = {"learning_rate": 5e-4, "policy_kwargs": {"skip_connection": False}}
    return _replay_pictures(agents, pixels, given) | rates | own


def _picture_rollout(agents: int, pixels: int) -> int:
    """Steps for each agent. A CNN needs more updates, and each step takes far more memory."""
    return max(16, min(1024, _steps_in_memory(pixels) // 4) // agents)


def _steps_in_memory(pixels: int) -> int:
    return min(100_000, PICTURE_MEMORY // pixels)


def _ppo_pictures(agents: int, pixels: int, given: Settings) -> Settings:
    # An update of a CNN is dear, so each sample is seen twice, soon after it was played.
    # At twice this rate, the critic of a dark game learned nothing.
    sizes = _rollout(agents, given, min(256, _steps_in_memory(pixels) // 4), 8, 64)
    return {"learning_rate": 5e-4, "n_epochs": 2, "policy_kwargs": _TANH, **sizes}


def _recurrent_ppo_pictures(agents: int, pixels: int, given: Settings) -> Settings:
    steps = given.get("n_steps", _picture_rollout(agents, pixels))
    batch = math.ceil(steps * agents / math.ceil(steps * agents / 128))
    sizes = {"n_steps": steps, "batch_size": batch, "n_epochs": 3}
    return {"learning_rate": 5e-4, "gae_lambda": 0.95, "policy_kwargs": _TANH, **sizes}


def _replay_pictures(agents: int, pixels: int, _: Settings) -> Settings:
    # Each step is stored with the observation after it.
    size = max(4 * agents, _steps_in_memory(pixels) // 2)
    return {"learning_rate": 3e-4, "buffer_size": size, "batch_size": 64}


def _rllib_on_policy(**own: Any) -> Settings:
    model = {"fcnet_hiddens": [64, 64], "fcnet_activation": "tanh", "log_std_init": -0.5}
    return {"lr": 1e-3, "gamma": 0.99, "entropy_coeff": 0.003, "model": model, **own}


def _rllib_ppo(agents: int, given: Settings) -> Settings:
    fragment = given.get("rollout_fragment_length")
    usual = fragment * agents if fragment else max(4096, 32 * agents)
    batch = given.get("train_batch_size_per_learner", usual)
    return _rllib_on_policy(
        train_batch_size_per_learner=batch,
        minibatch_size=min(batch, max(512, batch // 32)),
        num_epochs=6,
        lambda_=0.95,
        clip_param=0.2,
        use_kl_loss=False,
        vf_loss_coeff=0.5,
        vf_clip_param=1e6,
        grad_clip=1.0,
    )


def _rllib_impala(agents: int, _: Settings) -> Settings:
    length = min(max(8, 512 // agents), 32)
    return _rllib_on_policy(rollout_fragment_length=length, vf_loss_coeff=0.5, grad_clip=5.0)


def _rllib_appo(agents: int, given: Settings) -> Settings:
    return {**_rllib_impala(agents, given), "clip_param": 0.3}


def _rllib_off_policy(agents: int, **own: Any) -> Settings:
    return {
        "lr": 1e-3,
        "gamma": 0.99,
        "train_batch_size_per_learner": 128,
        "num_steps_sampled_before_learning_starts": max(2000, 10 * agents),
        "capacity": max(100_000, 100 * agents),
        "training_intensity": 8.0,
        "model": {"fcnet_hiddens": [64, 64], "fcnet_activation": "relu"},
        **own,
    }


def _rllib_dqn(agents: int, _: Settings) -> Settings:
    return _rllib_off_policy(agents, target_network_update_freq=max(1000, 10 * agents))


def _rllib_sac(agents: int, _: Settings) -> Settings:
    return _rllib_off_policy(agents, tau=0.02, initial_alpha=0.1)


def _rllib_ppo_pictures(agents: int, pixels: int, given: Settings) -> Settings:
    batch = agents * given.get("rollout_fragment_length", _picture_rollout(agents, pixels))
    return {
        "lr": 5e-4,
        "train_batch_size_per_learner": batch,
        "minibatch_size": 128,
        "num_epochs": 3,
    }


def _rllib_impala_pictures(_agents: int, _pixels: int, _given: Settings) -> Settings:
    # At twice this rate, IMPALA can collapse to a policy that ignores what it sees.
    return {"lr": 5e-4}


def _rllib_replay_pictures(agents: int, pixels: int, _: Settings) -> Settings:
    capacity = max(4 * agents, _steps_in_memory(pixels))
    return {"lr": 3e-4, "capacity": capacity, "train_batch_size_per_learner": 64}


def _by_name(*algorithms: Algorithm) -> dict[str, Algorithm]:
    return {algorithm.name: algorithm for algorithm in algorithms}


# With a replay buffer there are no masks, since a truncated episode's final observation has none.
_ON_POLICY: Settings = {"masks": True, "several_policies": True, "demos": True}
_SB3_ON: Settings = {**_ON_POLICY, "reward_signals": True}
_SB3_PPO: Settings = {**_SB3_ON, "reports_each_update": True}
_SB3_OFF: Settings = {"replay_size": "buffer_size", "is_update_bound": True}
_RLLIB_ON: Settings = {**_ON_POLICY, "per_policy": rllib.PerPolicy}
_RLLIB_OFF: Settings = {**_SB3_OFF, "replay_size": "capacity", "per_policy": rllib.PerPolicy}

PPO = Algorithm("ppo", sb3.Ppo, _ppo, _ppo_pictures, discounts_by_time=True, **_SB3_PPO)
Q_LAMBDA = Algorithm(
    "q_lambda",
    sb3.QLambda,
    _q_lambda,
    _q_lambda_pictures,
    replay_size="buffer_size",
    discounts_by_time=True,
)
#: By trainer, and then by name.
ALGORITHMS = {
    "sb3": _by_name(
        PPO,
        Algorithm("a2c", sb3.A2c, _a2c, **_SB3_ON),
        Algorithm("sac", sb3.Sac, _sac, _replay_pictures, CONTINUOUS, **_SB3_OFF),
        Algorithm("td3", sb3.Td3, _td3, _replay_pictures, CONTINUOUS, **_SB3_OFF),
        Algorithm("dqn", sb3.Dqn, _dqn, _replay_pictures, ONE_CHOICE, **_SB3_OFF),
        Algorithm(
            "recurrent_ppo",
            sb3.RecurrentPpo,
            _recurrent_ppo,
            _recurrent_ppo_pictures,
            memory=True,
            **_SB3_PPO,
        ),
        Q_LAMBDA,
    ),
    "rllib": _by_name(
        Algorithm(
            "ppo", rllib.Ppo, _rllib_ppo, _rllib_ppo_pictures, reports_each_update=True, **_RLLIB_ON
        ),
        Algorithm("appo", rllib.Appo, _rllib_appo, _rllib_impala_pictures, **_RLLIB_ON),
        Algorithm("impala", rllib.Impala, _rllib_impala, _rllib_impala_pictures, **_RLLIB_ON),
        Algorithm("sac", rllib.Sac, _rllib_sac, _rllib_replay_pictures, CONTINUOUS, **_RLLIB_OFF),
        Algorithm("dqn", rllib.Dqn, _rllib_dqn, _rllib_replay_pictures, ONE_CHOICE, **_RLLIB_OFF),
    ),
}
