"""RLlib's hyperparameters. SB3's names work too, so that a config can move over."""

from __future__ import annotations

from typing import Annotated, Literal

from pydantic import Field

from gdrl.settings.fields import (
    AnyCase,
    Count,
    Fraction,
    NonNegative,
    Positive,
    Real,
    Schedule,
    Whole,
)
from gdrl.training.config.sb3_hyperparameters import Aliased, Hyperparameters, called


class Model(Aliased):
    fcnet_hiddens: list[Count] | None = called("fcnet_hiddens", "net_arch")
    fcnet_activation: Annotated[Literal["tanh", "relu", "silu"], AnyCase] | None = called(
        "fcnet_activation", "activation_fn"
    )
    log_std_init: Real | None = None


class Common(Hyperparameters):
    lr: Schedule | None = called("lr", "learning_rate")
    grad_clip: Positive | None = called("grad_clip", "max_grad_norm")
    model: Model | None = called("model", "model_config", "policy_kwargs")


class PerPolicy(Common):
    """What RLlib lets differ between the policies of one run."""

    entropy_coeff: NonNegative | None = called("entropy_coeff", "ent_coef")
    vf_loss_coeff: NonNegative | None = called("vf_loss_coeff", "vf_coef")


class Impala(PerPolicy):
    gamma: Fraction | None = None
    rollout_fragment_length: Count | None = called("rollout_fragment_length", "n_steps")


class Appo(Impala):
    clip_param: Positive | None = called("clip_param", "clip_range")
    use_kl_loss: bool | None = None
    kl_coeff: NonNegative | None = None
    kl_target: Positive | None = None


class Ppo(Appo):
    train_batch_size_per_learner: Count | None = called(
        "train_batch_size_per_learner", "train_batch_size"
    )
    minibatch_size: Count | None = called("minibatch_size", "batch_size")
    num_epochs: Count | None = called("num_epochs", "n_epochs")
    lambda_: Fraction | None = called("lambda_", "lambda", "gae_lambda")
    vf_clip_param: Positive | None = None


class OffPolicy(Common):
    gamma: Fraction | None = None
    train_batch_size_per_learner: Count | None = called(
        "train_batch_size_per_learner", "train_batch_size", "batch_size"
    )
    num_steps_sampled_before_learning_starts: Annotated[Whole, Field(ge=0)] | None = called(
        "num_steps_sampled_before_learning_starts", "learning_starts"
    )
    capacity: Count | None = called("capacity", "buffer_size")
    #: Samples replayed for each one that is collected.
    training_intensity: Positive | None = None
    n_step: Count | None = called("n_step", "n_steps")
    tau: Annotated[Fraction, Field(gt=0)] | None = None
    target_network_update_freq: Annotated[Whole, Field(ge=0)] | None = called(
        "target_network_update_freq", "target_update_interval"
    )


class Dqn(OffPolicy):
    #: A chance, or pairs of a step and the chance at it.
    epsilon: Fraction | Annotated[list[tuple[Whole, Fraction]], Field(min_length=2)] | None = None
    double_q: bool | None = None


class Sac(OffPolicy):
    initial_alpha: Positive | None = None
    target_entropy: Real | Literal["auto"] | None = None
