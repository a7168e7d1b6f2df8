"""What gdrl chooses from the game where a new run's config is silent. No timing has a part."""

from __future__ import annotations

from gdrl.bridge.errors import ConfigError
from gdrl.bridge.spec import GameSpec, PolicySpec
from gdrl.settings.validation import Source, validated
from gdrl.training.config.algorithms import Algorithm, Settings, how_to_choose, overlaid
from gdrl.training.config.defaults import ALGORITHMS, PPO, Q_LAMBDA
from gdrl.training.config.schema import Config, PolicyConfig

#: The addon's key for the first entry of an agent's `input_actions`.
FIRST_INPUT_KEY = "input_0"
#: What a reward counts for when it comes a second of game time later.
DISCOUNT_PER_SECOND = 0.74
LOWEST_GAMMA, HIGHEST_GAMMA = 0.9, 0.99
#: Q(λ) begins by looking ahead for this share of the time.
FIRST_HORIZON = 0.2
#: In an ordinary game.
MOST_PLAYERS = 4
#: How long a game with no agent is searched for a reward that luck has not found.
SEARCH_STEPS = 200_000


def presses_input(policy: PolicySpec) -> bool:
    return any(key.key == FIRST_INPUT_KEY for key in policy.actions)


def is_ordinary(spec: GameSpec, agents_per_instance: float) -> bool:
    """Whether a few players press the inputs of a whole game, which makes each sample dear."""
    policy = spec.policies[0]
    has_pictures = any(key.is_picture for key in policy.observations)
    return presses_input(policy) and agents_per_instance <= MOST_PLAYERS and not has_pictures


def candidates(config: Config) -> list[Algorithm]:
    """The algorithms among which the game decides. Hyperparameters have no part in that."""
    lacks_demos = config.demos and not Q_LAMBDA.demos
    lacks_signals = (config.curiosity or config.gail) and not Q_LAMBDA.reward_signals
    if config.names_algorithm or config.method is not PPO or lacks_demos or lacks_signals:
        return [config.method]
    return [PPO, Q_LAMBDA]


def algorithm(config: Config, spec: GameSpec, agents_per_instance: float) -> str:
    """Q(λ) for an ordinary game, and otherwise PPO. Refuses hyperparameters that it lacks."""
    if len(candidates(config)) == 1:
        return config.algorithm
    suits = is_ordinary(spec, agents_per_instance) and not _why_not_q_lambda(config, spec)
    name = (Q_LAMBDA if suits else PPO).name
    with_algorithm(config, name)
    return name


def reason_for_ppo(config: Config, spec: GameSpec, agents_per_instance: float) -> str | None:
    """Explains it, if gdrl chooses PPO for a game whose players press input actions."""
    if config.names_algorithm or config.method is not PPO or not presses_input(spec.policies[0]):
        return None
    if reason := _why_not_q_lambda(config, spec):
        return f"{Q_LAMBDA.name} {reason}"
    if is_ordinary(spec, agents_per_instance):
        return None
    return f"{Q_LAMBDA.name} is slower with pictures, or with more than {MOST_PLAYERS} players"


def _why_not_q_lambda(config: Config, spec: GameSpec) -> str | None:
    if len(candidates(config)) == 1:
        return "takes no demos, curiosity or gail"
    if config.self_play:
        return "would replay play against past selves that have changed"
    return Q_LAMBDA.problem_with(spec.policies)


def with_algorithm(config: Config, name: str) -> Config:
    """Holds the hyperparameters against what the game chose, and gives them its names."""
    family = ALGORITHMS[config.trainer]
    method, other = family[name], Q_LAMBDA if name == PPO.name else PPO
    start = f"This game trains with {name}, and "

    def checked(given: Settings) -> Settings:
        for setting in given:
            if problem := method.lacks(setting, family):
                raise ConfigError(start + problem)
        try:
            source = Source({}, lambda _: f"{start}that refuses")
            return validated(method.settings, given, ("hyperparameters",), [source]).given()
        except ConfigError as error:
            raise ConfigError(f"{error}\nChange that, or {how_to_choose(other.name)}") from None

    own = {
        policy: PolicyConfig(hyperparameters=checked(one.hyperparameters))
        for policy, one in config.policies.items()
    }
    update = {"hyperparameters": checked(config.hyperparameters), "policies": own}
    return config.model_copy(update={"algorithm": name, **update})


def hyperparameters(config: Config, spec: GameSpec) -> Settings:
    # A reward signal moves as it learns, and a policy that has grown sure cannot follow it.
    exploring = {"ent_coef": 0.04 if config.curiosity else 0.02}
    signals = exploring if config.curiosity or config.gail else {}
    return signals | _discount(config, spec) | _described(config)


def continued(earlier: Settings, given: Settings) -> Settings:
    """A resumed run's settings. A new gamma holds at once, as one that a new run is given does."""
    settings = overlaid(earlier, given)
    has_changed = {name for name in settings if settings[name] != earlier.get(name)}
    if "gamma" in has_changed and "initial_gamma" not in has_changed:
        settings.pop("initial_gamma", None)
    return settings


def _described(config: Config) -> Settings:
    """A description says where the player is, and which observations are sets of things."""
    bot, settings = config.env.bot, Settings()
    asks_for_mirroring = config.hyperparameters.get("policy_kwargs", {}).get("mirroring")
    if asks_for_mirroring and not (bot or config.init_from):
        raise ConfigError(
            "hyperparameters.policy_kwargs.mirroring is for a game with no agent, since gdrl must "
            "know what each observation means.\nLeave it out."
        )
    if not (bot and bot.sees and config.method is Q_LAMBDA):
        return settings
    if bot.sees.board:
        settings["position"] = {"board": bot.sees.board.width}
    elif bot.player:
        settings["position"] = {"player": bot.sees.dimensions}
    # Where time is what pays, every step has its reward.
    if bot.score and all(own.path != "seconds" for own in bot.score):
        settings["search_steps"] = SEARCH_STEPS
    # A run that starts from another has that one's network.
    if not config.init_from:
        sets = bot.sees.sets()
        settings["policy_kwargs"] = {"mirroring": True} | ({"sets": sets} if sets else {})
    return settings


def check_keys(settings: Settings, policy: PolicySpec) -> None:
    """Refuses settings that name an observation which the game lacks, or that do not fit it."""
    widths = {key.key: key.width for key in policy.observations if key.dtype == "float32"}
    named = {
        "position": settings.get("position", {}),
        "policy_kwargs.sets": settings.get("policy_kwargs", {}).get("sets", {}),
    }
    for setting, counts in named.items():
        for key, count in counts.items():
            if count > widths.get(key, 0) or (setting != "position" and widths[key] % count):
                listed = ", ".join(map(str, policy.observations))
                raise ConfigError(
                    f'hyperparameters.{setting} has {count} numbers for "{key}", which fits none '
                    f"of the game's observations.\nThey are {listed}."
                )


def _discount(config: Config, spec: GameSpec) -> Settings:
    """Gives gamma, where a step is a known stretch of game time."""
    takes_turns = any(policy.on_request for policy in spec.policies)
    is_timed = spec.is_godot and not takes_turns
    if not (config.method.discounts_by_time and is_timed and spec.action_repeat):
        return {}
    gamma = DISCOUNT_PER_SECOND ** (spec.action_repeat / spec.tick_rate)
    settings = {"gamma": round(min(max(gamma, LOWEST_GAMMA), HIGHEST_GAMMA), 3)}
    is_ours_to_choose = not config.init_from and "gamma" not in config.hyperparameters
    if config.method is Q_LAMBDA and is_ours_to_choose:
        settings["initial_gamma"] = round(1 - (1 - settings["gamma"]) / FIRST_HORIZON, 3)
    return settings
