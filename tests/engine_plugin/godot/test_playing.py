"""Policies and people playing inside an exported game."""

import json

import numpy as np
import pytest
from playing import HUMAN, INFERENCE, assert_played_by, play

from gdrl.bridge.errors import GameError
from gdrl.training.export.policy_file import PolicyFile
from gdrl.wrappers.gym import GameVectorEnv


def test_keys_match_by_name_at_the_trained_repeat_with_memory_for_each_episode(lab, write_policy):
    policy = write_policy("recurrent", action_repeat=5)
    _, agents = play(lab, policy, params={"sorted": True})
    for heuristic, notes in agents:
        assert heuristic == "model" and [note["tick"] for note in notes] == list(range(0, 60, 5))
        assert 3 <= sum(note["n_steps"] == 0 for note in notes) <= 4
        assert_played_by(policy, notes)


def test_agents_play_their_own_policies_beside_a_person(lab, write_policy):
    shared, own = write_policy("ppo mixed"), write_policy("recurrent", action_repeat=2)
    agents = {"Agent1": {"onnx_model_path": str(own)}, "Agent2": HUMAN}
    _, (first, second, person) = play(lab, shared, params={"agents": 3}, **agents)
    assert (len(first[1]), len(second[1]), person) == (15, 30, ["human", []])
    assert_played_by(shared, first[1])
    assert_played_by(own, second[1])


def test_drawn_actions_follow_the_policys_distribution(lab, write_policy):
    path, params = write_policy("ppo mixed", 1), {"still": True, "ticks": 4000}
    _, ((_, notes), _) = play(lab, path, {"deterministic_inference": False}, params)
    seen = notes[0]["obs"]
    obs = {
        "room": np.zeros(20_000, np.int64),
        "stick": np.tile(np.float32(seen["stick"]), (20_000, 1)),
        "grid": np.tile(np.float32(seen["grid"]).reshape(2, 2), (20_000, 1, 1)),
    }
    for key, expected in (
        PolicyFile.load(path).decide(obs, None, np.random.default_rng(0))[0].items()
    ):
        drawn = np.array([note["action"][key] for note in notes])
        assert drawn.mean(0) == pytest.approx(expected.mean(0), abs=0.15)
        assert drawn.std(0) == pytest.approx(expected.std(0), abs=0.15) and drawn.std(0).all()


@pytest.mark.parametrize(
    ("fault", "params", "words"),
    [
        ("missing", {}, "is missing or empty"),
        ("cut", {}, "it is damaged"),
        ("", {"stick": 3}, 'observation "stick" (size 2) is now "stick" (size 3)'),
        ("", {"gas": 9}, 'action "gas" (size 1) has other bounds'),
    ],
)
def test_a_policy_that_cannot_play_is_named_once(lab, write_policy, fault, params, words):
    path = write_policy("ppo mixed")
    if fault == "cut":
        path.write_bytes(path.read_bytes()[:5000])
    output, agents = play(lab, "res://gone.onnx" if fault == "missing" else path, params=params)
    assert output.count(words) == output.count("ERROR") == 1 and agents == [["human", []]] * 2


def test_a_trained_agent_plays_beside_learners_and_resets_with_them(lab, write_policy, monkeypatch):
    rival = INFERENCE | {"onnx_model_path": str(write_policy("ppo mixed", 1))}
    monkeypatch.setenv("LAB", json.dumps({"Sync": {"control_mode": 2}, "Agent2": rival}))
    with GameVectorEnv(lab, params={"case": "diary", "agents": 3}) as env:
        env.reset()
        assert env.num_envs == 2
        assert env.step(env.action_space.sample())[4]["other"][0] == ["model", 3, 3]
        assert env.reset(seed=1)[1]["other"][0] == ["model", 3, 0]


def test_a_rival_with_no_policy_stops_training(lab, monkeypatch):
    monkeypatch.setenv("LAB", json.dumps({"Agent1": INFERENCE}))
    with GameVectorEnv(lab, params={"case": "diary", "agents": 2}) as env:
        env.reset()
        with pytest.raises(GameError, match="Agent1 has no policy"):
            env.step(env.action_space.sample())


def test_a_launched_game_trains_even_if_every_agent_is_set_up_for_shipping(lab, monkeypatch):
    monkeypatch.setenv("LAB", json.dumps({"Agent0": INFERENCE}))
    with GameVectorEnv(lab) as env:
        env.reset()
        assert env.step([[0]])[1] == 3
