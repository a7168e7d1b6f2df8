"""The hyperparameters of each algorithm, under SB3's names, checked without importing it."""

from __future__ import annotations

from typing import Annotated, Any, Literal

from pydantic import Discriminator, Field, Tag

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


class Network(Section):
    activation_fn: Annotated[Literal["tanh", "relu"], AnyCase] | None = None


class QNetwork(Network):
    net_arch: list[Count] | None = None


class OnPolicyNetwork(Network):
    net_arch: _ActorCritic | None = None
    log_std_init: Real | None = None
    ortho_init: bool | None = None


class RecurrentNetwork(OnPolicyNetwork):
    lstm_hidden_size: Count | None = None
    n_lstm_layers: Count | None = None
    enable_critic_lstm: bool | None = None


class ActorQNetwork(Network):
    net_arch: _ActorQ | None = None
    n_critics: Count | None = None


class SacNetwork(ActorQNetwork):
    log_std_init: Real | None = None


class Hyperparameters(Section):
    def given(self) -> dict[str, Any]:
        return self.model_dump(exclude_none=True, warnings=False)


class Common(Hyperparameters):
    learning_rate: Schedule | None = None
    gamma: Fraction | None = None


class OnPolicy(Common):
    n_steps: Annotated[Whole, Field(ge=2)] | None = None
    gae_lambda: Fraction | None = None
    ent_coef: NonNegative | None = None
    vf_coef: NonNegative | None = None
    max_grad_norm: Positive | None = None
    normalize_advantage: bool | None = None
    use_sde: bool | None = None
    sde_sample_freq: Whole | None = None
    policy_kwargs: OnPolicyNetwork | None = None


class Ppo(OnPolicy):
    batch_size: Annotated[Whole, Field(ge=2)] | None = None
    n_epochs: Count | None = None
    clip_range: Schedule | None = None
    clip_range_vf: Schedule | None = None
    target_kl: Positive | None = None


class RecurrentPpo(Ppo):
    policy_kwargs: RecurrentNetwork | None = None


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
    n_steps: Count | None = None


class Sac(OffPolicy):
    ent_coef: NonNegative | Annotated[str, Field(pattern=r"^auto(_\d*\.?\d+)?$")] | None = None
    target_update_interval: Count | None = None
    target_entropy: Real | Literal["auto"] | None = None
    use_sde: bool | None = None
    sde_sample_freq: Whole | None = None
    use_sde_at_warmup: bool | None = None
    policy_kwargs: SacNetwork | None = None


class Td3(OffPolicy):
    #: The standard deviation of Gaussian exploration noise.
    action_noise: NonNegative | None = None
    policy_delay: Count | None = None
    target_policy_noise: NonNegative | None = None
    target_noise_clip: NonNegative | None = None
    policy_kwargs: ActorQNetwork | None = None


class Dqn(OffPolicy):
    target_update_interval: Count | None = None
    exploration_fraction: Annotated[Fraction, Field(gt=0)] | None = None
    exploration_initial_eps: Fraction | None = None
    exploration_final_eps: Fraction | None = None
    max_grad_norm: Positive | None = None
    policy_kwargs: QNetwork | None = None
