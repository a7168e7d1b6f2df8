"""What gdrl chooses from the game where a new run's config is silent. No timing has a part."""

from __future__ import annotations

from gdrl.bridge.errors import ConfigError
from gdrl.bridge.spec import GameSpec, PolicySpec
from gdrl.settings.validation import Source, validated
from gdrl.training.config.algorithms import Algorithm, Settings, how_to_choose
from gdrl.training.config.defaults import ALGORITHMS
from gdrl.training.config.schema import Config, PolicyConfig

#: The addon's key for the first entry of an agent's `input_actions`.
FIRST_INPUT_KEY = "input_0"
#: What a reward counts for when it comes a second of game time later.
DISCOUNT_PER_SECOND = 0.74
LOWEST_GAMMA, HIGHEST_GAMMA = 0.9, 0.99


def presses_input(policy: PolicySpec) -> bool:
    return any(key.key == FIRST_INPUT_KEY for key in policy.actions)


def candidates(config: Config) -> list[Algorithm]:
    """The algorithms among which the game decides. Hyperparameters have no part in that."""
    # Q(λ) cannot clone demos, or replay rewards that change as they are learned.
    needs_on_policy = config.demos or config.curiosity or config.gail
    if config.names_algorithm or config.trainer != "sb3" or needs_on_policy:
        return [config.method]
    return [ALGORITHMS["sb3"][name] for name in ("ppo", "q_lambda")]


def algorithm(config: Config, spec: GameSpec, agents_per_instance: float) -> str:
    """Q(λ) for an ordinary game, whose lone player makes each sample dear. Otherwise PPO.

    Refuses hyperparameters that the chosen one does not take.
    """
    if len(candidates(config)) == 1:
        return config.algorithm
    policy, *others = spec.policies
    has_pictures = any(key.is_picture for key in policy.observations)
    is_ordinary = presses_input(policy) and agents_per_instance == 1 and not others
    name = "q_lambda" if is_ordinary and not policy.masked and not has_pictures else "ppo"
    with_algorithm(config, name)
    return name


def with_algorithm(config: Config, name: str) -> Config:
    """Holds the hyperparameters against what the game chose, and gives them its names."""
    family = ALGORITHMS[config.trainer]
    method, other = family[name], "q_lambda" if name == "ppo" else "ppo"
    start = f"This game trains with {name}, and "

    def checked(given: Settings) -> Settings:
        for setting in given:
            if problem := method.lacks(setting, family):
                raise ConfigError(start + problem)
        try:
            source = Source({}, lambda _: f"{start}that refuses")
            return validated(method.settings, given, ("hyperparameters",), [source]).given()
        except ConfigError as error:
            raise ConfigError(f"{error}\nChange that, or {how_to_choose(other)}") from None

    own = {
        policy: PolicyConfig(hyperparameters=checked(one.hyperparameters))
        for policy, one in config.policies.items()
    }
    update = {"hyperparameters": checked(config.hyperparameters), "policies": own}
    return config.model_copy(update={"algorithm": name, **update})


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
