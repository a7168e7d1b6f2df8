"""SB3's hyperparameters, checked without importing it. RLlib's names for the same work too."""

from __future__ import annotations

import functools
from typing import Annotated, Any, Literal

from pydantic import AliasChoices, Discriminator, Field, Tag, model_validator

from gdrl.settings.fields import (
    AnyCase,
    Count,
    Fraction,
    LearningRate,
    NonNegative,
    Positive,
    Real,
    Schedule,
    Section,
    Whole,
)


def called(*names: str) -> Any:
    """An optional setting that has several names."""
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


class ActorCriticLayers(Section):
    pi: list[Count]
    vf: list[Count]


class ActorQLayers(Section):
    pi: list[Count]
    qf: list[Count]


_BY_SHAPE = Discriminator(lambda given: "[list]" if isinstance(given, list) else "[map]")
_Layers = Annotated[list[Count], Tag("[list]")]
_ActorCritic = Annotated[_Layers | Annotated[ActorCriticLayers, Tag("[map]")], _BY_SHAPE]
_ActorQ = Annotated[_Layers | Annotated[ActorQLayers, Tag("[map]")], _BY_SHAPE]


class Network(Aliased):
    activation_fn: Annotated[Literal["tanh", "relu", "silu"], AnyCase] | None = called(
        "activation_fn", "fcnet_activation"
    )


class QNetwork(Network):
    net_arch: list[Count] | None = called("net_arch", "fcnet_hiddens")


class QLambdaNetwork(QNetwork):
    #: By the key of an observation that is a set of things: how many numbers each thing has.
    sets: dict[str, Count] | None = None
    skip_connection: bool | None = None
    mirroring: bool | None = None


class OnPolicyNetwork(Network):
    net_arch: _ActorCritic | None = called("net_arch", "fcnet_hiddens")
    log_std_init: Real | None = None
    ortho_init: bool | None = None


class RecurrentNetwork(OnPolicyNetwork):
    lstm_hidden_size: Count | None = None
    n_lstm_layers: Count | None = None
    enable_critic_lstm: bool | None = None


class ActorQNetwork(Network):
    net_arch: _ActorQ | None = called("net_arch", "fcnet_hiddens")
    n_critics: Count | None = None


class SacNetwork(ActorQNetwork):
    log_std_init: Real | None = None


class Hyperparameters(Aliased):
    @classmethod
    @functools.cache
    def names(cls) -> frozenset[str]:
        """Of all its settings, with their other names."""
        others = (getattr(own.validation_alias, "choices", ()) for own in cls.model_fields.values())
        return frozenset(cls.model_fields).union(*others)

    def given(self) -> dict[str, Any]:
        """The settings that have a value, under their main names."""
        return self.model_dump(exclude_none=True, warnings=False)


class Common(Hyperparameters):
    learning_rate: LearningRate | None = called("learning_rate", "lr")
    gamma: Fraction | None = None


class OnPolicy(Common):
    n_steps: Annotated[Whole, Field(ge=2)] | None = called("n_steps", "rollout_fragment_length")
    gae_lambda: Fraction | None = called("gae_lambda", "lambda_")
    ent_coef: NonNegative | None = called("ent_coef", "entropy_coeff")
    vf_coef: NonNegative | None = called("vf_coef", "vf_loss_coeff")
    max_grad_norm: Positive | None = called("max_grad_norm", "grad_clip")
    normalize_advantage: bool | None = None
    use_sde: bool | None = None
    sde_sample_freq: Whole | None = None
    policy_kwargs: OnPolicyNetwork | None = called("policy_kwargs", "model")


class Ppo(OnPolicy):
    batch_size: Annotated[Whole, Field(ge=2)] | None = called("batch_size", "minibatch_size")
    n_epochs: Count | None = called("n_epochs", "num_epochs")
    clip_range: Schedule | None = called("clip_range", "clip_param")
    clip_range_vf: Schedule | None = None
    target_kl: Positive | None = None


class RecurrentPpo(Ppo):
    policy_kwargs: RecurrentNetwork | None = called("policy_kwargs", "model")


class A2c(OnPolicy):
    rms_prop_eps: Positive | None = None
    use_rms_prop: bool | None = None


class OffPolicy(Common):
    buffer_size: Count | None = None
    learning_starts: Annotated[Whole, Field(ge=0)] | None = None
    batch_size: Count | None = None
    tau: Fraction | None = None
    train_freq: Count | None = None
    gradient_steps: Annotated[Whole, Field(ge=-1)] | None = None


class NStep(OffPolicy):
    n_steps: Count | None = None


class Sac(NStep):
    ent_coef: NonNegative | Annotated[str, Field(pattern=r"^auto(_\d*\.?\d+)?$")] | None = None
    target_update_interval: Count | None = None
    target_entropy: Real | Literal["auto"] | None = None
    use_sde: bool | None = None
    sde_sample_freq: Whole | None = None
    use_sde_at_warmup: bool | None = None
    policy_kwargs: SacNetwork | None = called("policy_kwargs", "model")


class Td3(NStep):
    #: The standard deviation of Gaussian exploration noise.
    action_noise: NonNegative | None = None
    policy_delay: Count | None = None
    target_policy_noise: NonNegative | None = None
    target_noise_clip: NonNegative | None = None
    policy_kwargs: ActorQNetwork | None = called("policy_kwargs", "model")


class Dqn(NStep):
    target_update_interval: Count | None = None
    exploration_fraction: Annotated[Fraction, Field(gt=0)] | None = None
    exploration_initial_eps: Fraction | None = None
    exploration_final_eps: Fraction | None = None
    max_grad_norm: Positive | None = called("max_grad_norm", "grad_clip")
    policy_kwargs: QNetwork | None = called("policy_kwargs", "model")


class QLambda(OffPolicy):
    initial_gamma: Fraction | None = None
    lambda_: Fraction | None = None
    weight_decay: NonNegative | None = None
    exploration_steps: Count | None = None
    exploration_final_eps: Fraction | None = None
    early_update_factor: Annotated[Real, Field(ge=1, le=100)] | None = None
    novelty_bonus: NonNegative | None = None
    search_steps: Annotated[Whole, Field(ge=0)] | None = None
    #: By the key of an observation: how many of its first numbers say where the player is.
    position: dict[str, Count] | None = None
    policy_kwargs: QLambdaNetwork | None = called("policy_kwargs", "model")
