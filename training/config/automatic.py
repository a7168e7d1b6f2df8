"""What gdrl chooses from the game where a new run's config is silent. No timing has a part."""

from __future__ import annotations

from gdrl.bridge.spec import GameSpec, PolicySpec
from gdrl.training.config.algorithms import Settings
from gdrl.training.config.schema import Config

#: The addon's key for the first entry of an agent's `input_actions`.
FIRST_INPUT_KEY = "input_0"
#: What a reward counts for when it comes a second of game time later.
DISCOUNT_PER_SECOND = 0.74
LOWEST_GAMMA, HIGHEST_GAMMA = 0.9, 0.99


def presses_input(policy: PolicySpec) -> bool:
    return any(key.key == FIRST_INPUT_KEY for key in policy.actions)


def algorithm(config: Config, spec: GameSpec, agents_per_instance: float) -> str:
    """Q(λ) for an ordinary game, whose lone player makes each sample dear. Otherwise PPO."""
    is_written_for_ppo = (
        config.hyperparameters
        or config.policies
        or config.demos
        or config.curiosity
        # A replay buffer would keep earlier opponents and lessons alive.
        or config.self_play
        or config.curriculum
    )
    if config.names_algorithm or config.trainer != "sb3" or is_written_for_ppo:
        return config.algorithm
    policy, *others = spec.policies
    has_pictures = any(key.is_picture for key in policy.observations)
    is_ordinary = presses_input(policy) and agents_per_instance == 1 and not others
    return "q_lambda" if is_ordinary and not policy.masked and not has_pictures else "ppo"


def hyperparameters(config: Config, spec: GameSpec) -> Settings:
    # A reward signal moves as it learns, and a policy that has grown sure cannot follow it.
    exploring = {"ent_coef": 0.04 if config.curiosity else 0.02}
    return (exploring if config.curiosity or config.gail else {}) | _discount(config, spec)


def _discount(config: Config, spec: GameSpec) -> Settings:
    """Gives gamma, where a step is a known stretch of game time."""
    is_measured = config.trainer == "sb3" and config.algorithm in ("ppo", "q_lambda")
    takes_turns = any(policy.on_request for policy in spec.policies)
    if not is_measured or takes_turns or not spec.is_godot or not spec.action_repeat:
        return {}
    gamma = DISCOUNT_PER_SECOND ** (spec.action_repeat / spec.tick_rate)
    return {"gamma": round(min(max(gamma, LOWEST_GAMMA), HIGHEST_GAMMA), 3)}
