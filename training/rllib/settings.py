"""RLlib's algorithms and hyperparameters. SB3's names work too, so that a config can move over."""

from __future__ import annotations

import importlib.util
from typing import Annotated, Any, Literal

from pydantic import AliasChoices, Field, model_validator

from gdrl.bridge.errors import ConfigError
from gdrl.settings.fields import (
    AnyCase,
    Count,
    Fraction,
    NonNegative,
    Positive,
    Real,
    Schedule,
    Section,
    Whole,
)
from gdrl.training.algorithms import (
    CONTINUOUS,
    ONE_CHOICE,
    Algorithm,
    Settings,
    all_continuous,
    one_choice,
    picture_rollout,
    steps_in_memory,
)
from gdrl.training.hyperparameters import Hyperparameters


def require_ray() -> None:
    if not importlib.util.find_spec("ray"):
        raise ConfigError('RLlib is not installed.\nIn gdrl\'s folder, run: pip install ".[rllib]"')


def _called(*names: str) -> Any:
    return Field(None, validation_alias=AliasChoices(*names))


class Aliased(Section):
    @model_validator(mode="before")
    @classmethod
    def _last_name_wins(cls, given: Any) -> Any:
        """A flag may use one name of a setting, and the file under it another."""
        for field in cls.model_fields.values() if isinstance(given, dict) else ():
            names = getattr(field.validation_alias, "choices", ())
            outdated = [key for key in given if key in names][:-1]
            given = {key: value for key, value in given.items() if key not in outdated}
        return given


class Model(Aliased):
    fcnet_hiddens: list[Count] | None = _called("fcnet_hiddens", "net_arch")
    fcnet_activation: Annotated[Literal["tanh", "relu"], AnyCase] | None = _called(
        "fcnet_activation", "activation_fn"
    )
    log_std_init: Real | None = None


class Common(Aliased, Hyperparameters):
    lr: Schedule | None = _called("lr", "learning_rate")
    grad_clip: Positive | None = _called("grad_clip", "max_grad_norm")
    model: Model | None = _called("model", "model_config", "policy_kwargs")


class PerPolicy(Common):
    """What RLlib lets differ between the policies of one run."""

    entropy_coeff: NonNegative | None = _called("entropy_coeff", "ent_coef")
    vf_loss_coeff: NonNegative | None = _called("vf_loss_coeff", "vf_coef")


class Impala(PerPolicy):
    gamma: Fraction | None = None
    rollout_fragment_length: Count | None = _called("rollout_fragment_length", "n_steps")


class Appo(Impala):
    clip_param: Positive | None = _called("clip_param", "clip_range")
    use_kl_loss: bool | None = None
    kl_coeff: NonNegative | None = None
    kl_target: Positive | None = None


class Ppo(Appo):
    train_batch_size_per_learner: Count | None = _called(
        "train_batch_size_per_learner", "train_batch_size"
    )
    minibatch_size: Count | None = _called("minibatch_size", "batch_size")
    num_epochs: Count | None = _called("num_epochs", "n_epochs")
    lambda_: Fraction | None = _called("lambda_", "lambda", "gae_lambda")
    vf_clip_param: Positive | None = None


class OffPolicy(Common):
    gamma: Fraction | None = None
    train_batch_size_per_learner: Count | None = _called(
        "train_batch_size_per_learner", "train_batch_size", "batch_size"
    )
    num_steps_sampled_before_learning_starts: Annotated[Whole, Field(ge=0)] | None = _called(
        "num_steps_sampled_before_learning_starts", "learning_starts"
    )
    capacity: Count | None = _called("capacity", "buffer_size")
    #: Samples replayed for each one that is collected.
    training_intensity: Positive | None = None
    n_step: Count | None = _called("n_step", "n_steps")
    tau: Annotated[Fraction, Field(gt=0)] | None = None
    target_network_update_freq: Annotated[Whole, Field(ge=0)] | None = _called(
        "target_network_update_freq", "target_update_interval"
    )


class Dqn(OffPolicy):
    #: A chance, or pairs of a step and the chance at it.
    epsilon: Fraction | Annotated[list[tuple[Whole, Fraction]], Field(min_length=2)] | None = None
    double_q: bool | None = None


class Sac(OffPolicy):
    initial_alpha: Positive | None = None
    target_entropy: Real | Literal["auto"] | None = None


def _on_policy(**own: Any) -> Settings:
    model = {"fcnet_hiddens": [64, 64], "fcnet_activation": "tanh", "log_std_init": -0.5}
    return {"lr": 1e-3, "gamma": 0.99, "entropy_coeff": 0.003, "model": model, **own}


def _ppo(agents: int, given: Settings) -> Settings:
    fragment = given.get("rollout_fragment_length")
    usual = fragment * agents if fragment else max(4096, 32 * agents)
    batch = given.get("train_batch_size_per_learner", usual)
    return _on_policy(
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


def _impala(agents: int, _: Settings) -> Settings:
    length = min(max(8, 512 // agents), 32)
    return _on_policy(rollout_fragment_length=length, vf_loss_coeff=0.5, grad_clip=5.0)


def _appo(agents: int, given: Settings) -> Settings:
    return {**_impala(agents, given), "clip_param": 0.3}


def _off_policy(agents: int, **own: Any) -> Settings:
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


def _dqn(agents: int, _: Settings) -> Settings:
    return _off_policy(agents, target_network_update_freq=max(1000, 10 * agents))


def _sac(agents: int, _: Settings) -> Settings:
    return _off_policy(agents, tau=0.02, initial_alpha=0.1)


def _ppo_pictures(agents: int, pixels: int, given: Settings) -> Settings:
    batch = agents * given.get("rollout_fragment_length", picture_rollout(agents, pixels))
    return {
        "lr": 5e-4,
        "train_batch_size_per_learner": batch,
        "minibatch_size": 128,
        "num_epochs": 3,
    }


def _replay_pictures(agents: int, pixels: int, _: Settings) -> Settings:
    capacity = max(4 * agents, steps_in_memory(pixels))
    return {"lr": 3e-4, "capacity": capacity, "train_batch_size_per_learner": 64}


_REPLAYING: Settings = {"on_policy": False, "for_pictures": _replay_pictures}
ALGORITHMS = {
    algorithm.name: algorithm
    for algorithm in (
        Algorithm("ppo", Ppo, _ppo, masks=bool, for_pictures=_ppo_pictures),
        Algorithm("appo", Appo, _appo, masks=bool),
        Algorithm("impala", Impala, _impala, masks=bool),
        Algorithm("sac", Sac, _sac, all_continuous, CONTINUOUS, **_REPLAYING),
        Algorithm("dqn", Dqn, _dqn, one_choice, ONE_CHOICE, **_REPLAYING),
    )
}
