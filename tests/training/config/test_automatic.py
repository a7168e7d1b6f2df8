"""What is chosen from the game where a config is silent."""

from dataclasses import replace

import pytest

from gdrl.bridge.spec import Autoreset, GameSpec, PolicySpec, Space
from gdrl.training.config import automatic
from gdrl.training.config.schema import Config
from gdrl.training.config.sources import combine, from_file
from gdrl.training.run.folder import RunFolder

PLAYER = PolicySpec("p", (Space("rays", (4,)),), (Space("input_0", choices=3),))
GAME = GameSpec("game", "Godot 4.6", frozenset(), 60, 6, Autoreset.SAME_STEP, (PLAYER,))


def game(**policy):
    return replace(GAME, policies=(replace(PLAYER, **policy),))


def test_a_lone_player_that_presses_input_actions_gets_q_lambda():
    assert automatic.algorithm(Config(timesteps=5, seed=1), GAME, 1) == "q_lambda"


@pytest.mark.parametrize(
    "given",
    [
        {"algorithm": "ppo"},
        {"trainer": "rllib"},
        {"hyperparameters": {"n_epochs": 2}},
        {"policies": {"p": {}}},
        {"self_play": True},
        {"curriculum": [{}]},
        {"demos": {"path": "demos"}},
    ],
)
def test_a_config_that_is_meant_for_ppo_keeps_it(given):
    assert automatic.algorithm(Config(**given), GAME, 1) == "ppo"


@pytest.mark.parametrize(
    ("spec", "agents"),
    [
        (GAME, 2),
        (game(actions=(Space("move", choices=3),)), 1),
        (game(masked=True), 1),
        (game(observations=(Space("view", (8, 8, 3), "uint8"),)), 1),
    ],
)
def test_other_games_get_ppo(spec, agents):
    assert automatic.algorithm(Config(), spec, agents) == "ppo"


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
