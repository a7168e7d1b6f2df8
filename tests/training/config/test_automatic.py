"""What is chosen from the game where a config is silent."""

from dataclasses import replace

import pytest

from gdrl.bridge.errors import ConfigError
from gdrl.bridge.spec import Autoreset, GameSpec, PolicySpec, Space
from gdrl.training.config import automatic
from gdrl.training.config.schema import Config
from gdrl.training.config.sources import combine, from_file, from_python
from gdrl.training.run.folder import RunFolder

PLAYER = PolicySpec("p", (Space("rays", (4,)),), (Space("input_0", choices=3),))
GAME = GameSpec("game", "Godot 4.6", frozenset(), 60, 6, Autoreset.SAME_STEP, (PLAYER,))


def game(**policy):
    return replace(GAME, policies=(replace(PLAYER, **policy),))


@pytest.mark.parametrize("players", [1, 4])
def test_a_few_players_that_press_input_actions_get_q_lambda(players):
    assert automatic.algorithm(Config(timesteps=5, seed=1), GAME, players) == "q_lambda"
    assert automatic.reason_for_ppo(Config(), GAME, players) is None


def config_of(**given):
    return combine([from_python(given, "The test")])


@pytest.mark.parametrize(
    "given", [{"algorithm": "ppo"}, {"trainer": "rllib"}, {"demos": "demos"}, {"curiosity": True}]
)
def test_a_config_that_names_or_needs_ppo_gets_it(given):
    assert automatic.algorithm(config_of(**given), GAME, 1) == "ppo"


@pytest.mark.parametrize(
    "given",
    [
        {"hyperparameters": {"gamma": 0.9, "lr": 1e-3, "policy_kwargs": {"net_arch": [8]}}},
        {"hyperparameters": {"exploration_steps": 5}},
        {"policies": {"p": {"hyperparameters": {"tau": 0.1}}}},
        {"curriculum": [{}]},
    ],
)
def test_settings_leave_the_algorithm_as_it_is(given):
    assert automatic.algorithm(config_of(**given), GAME, 1) == "q_lambda"


@pytest.mark.parametrize(
    ("given", "agents", "words"),
    [
        ({"n_epochs": 2}, 1, r"n_epochs is not a setting of q_lambda.\n.*--set algorithm=ppo$"),
        ({"policy_kwargs": {"log_std_init": 0}}, 1, r"log_std_init is not.*\n.*algorithm=ppo$"),
        ({"policy_kwargs": {"net_arch": {"pi": [1], "vf": [1]}}}, 1, r"net_arch.*\n.*=ppo$"),
        ({"weight_decay": 0}, 5, r"weight_decay is not a setting of ppo.\n.*algorithm=q_lambda$"),
    ],
)
def test_a_setting_that_the_games_algorithm_lacks_is_refused(given, agents, words):
    config = config_of(hyperparameters=given)
    with pytest.raises(ConfigError, match=words):
        automatic.algorithm(config, GAME, agents)


@pytest.mark.parametrize(("chosen", "name"), [("q_lambda", "lambda_"), ("ppo", "gae_lambda")])
def test_a_setting_gets_the_name_that_the_chosen_algorithm_has_for_it(chosen, name):
    config = automatic.with_algorithm(config_of(hyperparameters={"lambda_": 0.5}), chosen)
    assert config.hyperparameters == {name: 0.5}


def test_a_config_of_the_zoo_means_ppo_unless_its_name_says_otherwise(tmp_path):
    (file := tmp_path / "mine.yml").write_text("Game: {policy: MlpPolicy, gamma: 0.9}")
    assert automatic.algorithm(combine([from_file(file)]), GAME, 1) == "ppo"


@pytest.mark.parametrize(
    ("given", "spec", "agents", "reason"),
    [
        ({}, GAME, 5, "more than 4 players"),
        ({}, game(actions=(Space("move", choices=3),)), 1, None),
        ({}, game(masked=True), 1, "cannot honour masks"),
        ({}, game(observations=(Space("view", (8, 8, 3), "uint8"),)), 1, "pictures"),
        ({"self_play": {}}, GAME, 2, "past selves"),
        ({"curiosity": True}, GAME, 1, "curiosity"),
    ],
)
def test_other_games_get_ppo_and_those_with_input_actions_are_told_why(given, spec, agents, reason):
    config = config_of(**given)
    assert automatic.algorithm(config, spec, agents) == "ppo"
    said = automatic.reason_for_ppo(config, spec, agents)
    assert reason in said if reason else said is None


def test_a_description_gives_the_position_and_the_sets():
    things = [{"kind": "foe", "variables": ["angry"]}, {"kind": "door", "count": 1}]
    bot = {"player": "/root/Level/Hero", "sees": {"dimensions": 3, "range": 9, "things": things}}
    settings = automatic.hyperparameters(Config(algorithm="q_lambda", env={"bot": bot}), GAME)
    assert (settings["position"], settings["policy_kwargs"]) == (
        {"player": 3},
        {"mirroring": True, "sets": {"foe": 11}},
    )


def test_mirroring_is_refused_for_a_written_agent():
    config = Config(algorithm="q_lambda", hyperparameters={"policy_kwargs": {"mirroring": True}})
    with pytest.raises(ConfigError, match="is for a game with no agent"):
        automatic.hyperparameters(config, GAME)


@pytest.mark.parametrize(
    "settings",
    [{"position": {"rays": 5}}, {"position": {"ray": 2}}, {"policy_kwargs": {"sets": {"rays": 3}}}],
)
def test_a_position_or_a_set_that_fits_no_observation_is_refused(settings):
    with pytest.raises(ConfigError, match=r"fits none .*\nThey are rays \(4 values\)"):
        automatic.check_keys(settings, PLAYER)


@pytest.mark.parametrize(("given", "chosen"), [({}, "q_lambda"), ({"algorithm": "ppo"}, "ppo")])
def test_a_run_that_was_killed_before_its_game_connected_chooses_the_same(tmp_path, given, chosen):
    (run := RunFolder(tmp_path)).write_config(Config(**given))
    assert automatic.algorithm(combine([from_file(run.config)]), GAME, 1) == chosen


@pytest.mark.parametrize(
    ("spec", "gamma"),
    [
        (GAME, 0.97),
        (replace(GAME, tick_rate=120, action_repeat=12), 0.97),
        (replace(GAME, action_repeat=8), 0.961),
        (replace(GAME, action_repeat=1), 0.99),
        (replace(GAME, action_repeat=600), 0.9),
        (replace(GAME, action_repeat=None), None),
        (replace(GAME, engine="Python"), None),
        (game(on_request=True), None),
    ],
)
def test_the_discount_follows_the_game_time_of_a_step(spec, gamma):
    assert automatic.hyperparameters(Config(), spec).get("gamma") == gamma


@pytest.mark.parametrize(
    ("given", "first"),
    [
        ({}, 0.85),
        ({"hyperparameters": {"gamma": 0.8}}, None),
        ({"init_from": "runs/earlier"}, None),
        ({"algorithm": "ppo"}, None),
    ],
)
def test_a_new_run_of_q_lambda_begins_with_a_fifth_of_its_horizon(given, first):
    config = Config.model_validate({"algorithm": "q_lambda"} | given)
    assert automatic.hyperparameters(config, GAME).get("initial_gamma") == first


@pytest.mark.parametrize(
    ("given", "first"),
    [({"gamma": 0.97}, 0.85), ({"gamma": 0.8}, None), ({"gamma": 0.8, "initial_gamma": 0.5}, 0.5)],
)
def test_a_new_gamma_holds_at_once_in_a_resumed_run(given, first):
    earlier = {"gamma": 0.97, "initial_gamma": 0.85}
    assert automatic.continued(earlier, earlier | given).get("initial_gamma") == first
