"""What may be observed and done, and what happens to anything else."""

import json
import re

import numpy as np
import pytest
from gymnasium import spaces
from support import play_alone

from gdrl.bridge.errors import ConfigError, GameError
from gdrl.training import train
from gdrl.wrappers.gym import GameEnv, GameVectorEnv
from gdrl.wrappers.sb3 import GameVecEnv

VALUES = {"case": "values"}
ACTION = {"tool": 3, "stick": [0.5, -7], "a": 1, "b": 0, "gas": [250]}


def test_spaces_keep_their_declared_order_sizes_and_bounds(lab):
    with GameEnv(lab, params=VALUES) as env:
        assert list(env.action_space) == ["tool", "stick", "a", "b", "gas"]
        assert env.observation_space["room"] == env.observation_space["floor"] == spaces.Discrete(5)
        assert env.action_space["gas"] == spaces.Box(0, 100, (1,))
        env.reset()
        obs = env.step(ACTION)[0]
    assert obs in env.observation_space
    assert (obs["room"], obs["floor"]) == (3, 1)
    assert obs["mixed"].tolist() == [1, 1, 2, 3, 0.5, 4, 5, 6]
    assert obs["stick"].tolist() == [0.5, -1] and obs["type"].tolist() == [1, 0, 100]
    assert obs["grid.2x2"].tolist() == [[1, 2], [3, 4]]


def test_a_discrete_action_may_have_branches_in_training_and_when_shipped(lab, tmp_path):
    with GameEnv(lab, params={"case": "branches"}) as env:
        assert env.action_space == spaces.Dict(move_0=spaces.Discrete(3), move_1=spaces.Discrete(2))
        env.reset()
        assert env.step({"move_0": 2, "move_1": 1})[0]["move"].tolist() == [2, 1]
    run = train(lab, run_dir=tmp_path, timesteps=1, env={"params": {"case": "branches"}})
    moves = re.findall("MOVED (.*)", play_alone(lab, run / "policy.onnx", {"case": "branches"}, 30))
    allowed = [{"move": [first, second]} for first in (0, 2) for second in (0, 1)]
    assert len(moves) > 5 and all(json.loads(move) in allowed for move in moves)


def test_every_mix_of_choices_occurs_and_the_stick_stays_in_bounds(lab):
    with GameVecEnv(lab, params={**VALUES, "agents": 8}) as env:
        env.reset()
        env.action_space.seed(0)
        seen = set()
        for _ in range(60):
            obs = env.step(np.stack([env.action_space.sample() for _ in range(8)]))[0]
            seen |= set(zip(obs["room"], *obs["type_"][:, :2].T, strict=True))
            assert np.abs(obs["stick"]).max() <= 1
    assert len(seen) == 5 * 2 * 2


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("nan", 'nan for observation "stick" at index 1, at step 2'),
        ("inf", '-inf for observation "stick" at index 0, at step 2'),
        ("size", '3 values for observation "stick" at step 2, but declared 2'),
        ("null", 'null for observation "stick" at index 1, at step 2'),
        ("text", 'String for observation "stick" at index 0, at step 2'),
        ("missing", 'left out observation "stick" at step 2'),
        ("range", 'for observation "room" at step 2.\nIt must be a whole number from 0 to 4'),
        ("fraction", '1.5 for observation "room" at step 2'),
        ("reward", "the reward nan at step 2"),
        ("stat", 'inf for stat "speed" at step 2'),
    ],
)
def test_a_bad_value_names_agent_key_index_and_step(lab, fault, words):
    params, instances = {**VALUES, "agents": 3, "fault": fault}, 2 if fault == "nan" else 1
    with GameVectorEnv(lab, instances=instances, params=params) as env:
        env.reset()
        env.step(env.action_space.sample())
        with pytest.raises(GameError) as caught:
            env.step(env.action_space.sample())
    assert str(caught.value).startswith("Agent Main/Agent2 ") and words in str(caught.value)


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("misspelt", 'declares action "a" as .*discret'),
        ("unlike", 'Agent1 has .*"tool" .4 choices'),
    ],
)
def test_a_bad_declaration_is_refused_at_the_handshake(lab, fault, words):
    with pytest.raises(GameError, match=words):
        GameEnv(lab, params={**VALUES, "agents": 2, "fault": fault})


def test_a_script_error_in_an_agents_method_stops_the_game_with_file_and_line(lab):
    with GameEnv(lab, params={**VALUES, "fault": "script"}) as env:
        env.reset()
        env.step(ACTION)
        with pytest.raises(GameError, match=r"res://cases/values.gd:\d+, in set_action.*explode"):
            env.step(ACTION)


def test_other_errors_name_the_scripts_line_and_their_repeats_are_counted(lab, caplog):
    with GameVectorEnv(lab, instances=2, params={**VALUES, "fault": "complain"}) as env:
        env.reset()
        for _ in range(150):
            env.step(env.action_space.sample())
    place = r"Error at res://cases/values.gd:\d+, in set_action\(\)"
    problems = [re.sub(place, "", message)[:35] for message in caplog.messages]
    assert problems == [
        ": out of ammo",
        ': Node not found: "Missing" (relati',
        " (100 times by now): out of ammo",
        " (100 times by now): Node not found",
    ]


def test_a_script_error_elsewhere_is_shown_once(lab, caplog):
    with GameEnv(lab, params={**VALUES, "fault": "elsewhere"}) as env:
        env.reset()
        for _ in range(10):
            env.step(ACTION)
    assert len(caplog.messages) == 1 and "_physics_process" in caplog.text


def test_a_bad_action_is_refused_and_the_episode_goes_on(lab):
    with GameEnv(lab, params=VALUES) as env:
        env.reset()
        for change in (
            {"tool": 5},
            {"tool": 0.5},
            {"stick": [0, np.nan]},
            {"stick": [0]},
            {"a": "x"},
        ):
            with pytest.raises(ConfigError, match=f'"{next(iter(change))}"'):
                env.step(ACTION | change)
        assert env.step(ACTION)[0]["room"] == 3
