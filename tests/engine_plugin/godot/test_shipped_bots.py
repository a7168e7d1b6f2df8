"""What a game does to its bots while it runs: swapping, weakening, slowing and spreading them."""

import json
import subprocess

import numpy as np
import pytest
from playing import HUMAN, INFERENCE, assert_played_by, play
from support import run_script

from gdrl.training.export.policy_file import PolicyFile
from gdrl.wrappers.gym import GameVectorEnv

ENDLESS = {"endless": True}


def column(notes, key="tick"):
    return [note[key] for note in notes]


@pytest.mark.parametrize(
    ("node", "person", "bot"),
    [("Agent1", HUMAN, INFERENCE), ("Sync", {"control_mode": 0}, {"control_mode": 2})],
)
def test_a_person_takes_over_and_hands_back_within_one_episode(
    lab, write_policy, node, person, bot
):
    policy, changes = write_policy("ppo mixed"), {10: {node: person}, 30: {node: bot}}
    output, (first, (heuristic, notes)) = play(lab, policy, params=ENDLESS, changes=changes)
    assert column(notes) == column(notes, "n_steps") == [0, 4, 8, *range(32, 60, 4)]
    assert heuristic == "model" and len(first[1]) == (10 if node == "Sync" else 15)
    assert "gdrl:" not in output
    assert_played_by(policy, notes)


@pytest.mark.parametrize("node", ["Agent1", "Sync"])
def test_another_policy_plays_from_the_next_decision_at_its_own_rhythm(lab, write_policy, node):
    before, after = write_policy("ppo mixed"), write_policy("q_lambda", 5)
    changes = {17: {node: {"onnx_model_path": str(after)}}}
    _, (_, (_, notes)) = play(lab, before, params=ENDLESS, changes=changes)
    assert column(notes) == [0, 4, 8, 12, 16, *range(20, 60, 5)]
    assert_played_by(before, notes[:5])
    assert_played_by(after, notes[5:])


def test_a_policy_that_failed_can_be_replaced(lab, write_policy):
    changes = {10: {"Sync": {"onnx_model_path": str(write_policy("ppo mixed"))}}}
    output, ((heuristic, notes), _) = play(lab, "gone.onnx", params=ENDLESS, changes=changes)
    assert output.count("is missing") == 1
    assert (heuristic, column(notes)) == ("model", [*range(12, 60, 4)])


@pytest.mark.parametrize(("scale", "gap"), [(0.25, 16), (0.5, 8), (2, 2)])
def test_decisions_keep_their_rhythm_in_game_time(lab, write_policy, scale, gap):
    changes = {8: {"Engine": {"time_scale": scale}}}
    _, ((_, notes), _) = play(lab, write_policy("ppo mixed"), params=ENDLESS, changes=changes)
    assert set(np.diff(column(notes))[3:]) == {gap}


def test_a_bot_has_no_time_limit_in_play(lab, write_policy):
    _, ((_, notes), _) = play(lab, write_policy("ppo mixed"), params=ENDLESS | {"reset_after": 20})
    assert column(notes, "n_steps") == [*range(0, 60, 4)]


def test_default_params_hold_in_play_and_lie_under_a_trainers(lab, write_policy, monkeypatch):
    sync = {"default_params": {"ticks": 9, "level": 3, "agents": 2}}
    _, ((_, notes), _) = play(lab, write_policy("ppo mixed"), sync)
    assert column(notes) == [0, 4, 8]
    monkeypatch.setenv("LAB", json.dumps({"Sync": sync}))
    with GameVectorEnv(lab, params={"agents": 3}) as env:
        assert env.reset()[1]["level"].tolist() == [3, 3, 3]
        assert env.reset(options={"level": 5})[1]["level"].tolist() == [5, 5, 5]


def test_a_crowd_of_bots_fills_a_steps_ticks_evenly_unless_that_is_turned_off(lab, write_policy):
    policy, crowd = write_policy("recurrent"), ENDLESS | {"agents": 80, "ticks": 12}
    _, agents = play(lab, policy, params=crowd)
    ticks = [column(notes) for _, notes in agents]
    assert sorted(ticks) == [[*range(first, 12, 4)] for first in range(4) for _ in range(20)]
    first, *later = agents[ticks.index([3, 7, 11])][1]
    assert_played_by(policy, [first | {"n_steps": 0}, *later])
    _, agents = play(lab, policy, {"spread_decisions": False}, crowd)
    assert [column(notes) for _, notes in agents] == [[0, 4, 8]] * 80


def test_a_delayed_bot_makes_the_same_decisions_later_until_the_delay_is_changed(lab, write_policy):
    slow, changes = {"policy_reaction_delay": 6}, {29: {"Agent1": {"policy_reaction_delay": 1}}}
    policy = write_policy("ppo mixed")
    _, (_, (_, prompt)) = play(lab, policy, {}, ENDLESS | {"still": True})
    _, (_, (_, notes)) = play(
        lab, policy, {}, ENDLESS | {"still": True}, Agent1=slow, changes=changes
    )
    assert column(notes) == [*range(6, 31, 4), 32, *range(33, 60, 4)]
    assert column(notes, "action") == column(prompt, "action")


def test_no_delayed_action_outlives_its_episode_or_its_mask(lab, write_policy):
    policy, slow = write_policy("ppo mixed", 1), {"policy_reaction_delay": 3}
    _, ((_, notes), _) = play(lab, policy, Agent0=slow)
    assert min(column(notes, "n_steps")) == 3 and len(notes) > 30
    clumsy = {"policy_reaction_delay": 30, "policy_randomness": 1}
    params = ENDLESS | {"last_tool_0": 60, "ticks": 150}
    _, ((_, notes), _) = play(lab, policy, {}, params, Agent0=clumsy)
    assert 30 < max(note["tick"] for note in notes if note["action"]["tool"] == 0) < 60


def test_randomness_is_the_share_of_decisions_that_are_random(lab, write_policy):
    params = {"still": True, "ticks": 2000, "last_tool_0": 0}
    clumsy = {"policy_randomness": 0.3}
    _, ((_, best), (_, notes)) = play(lab, write_policy("ppo mixed", 1), {}, params, Agent1=clumsy)
    drawn = [action for action in column(notes, "action") if action != best[0]["action"]]
    assert len(drawn) / len(notes) == pytest.approx(0.3, abs=0.05)
    assert {action["tool"] for action in drawn} == {1, 2}
    gas = np.ravel(column(drawn, "gas"))
    assert 0 <= gas.min() < 0.2 and 3.8 < gas.max() <= 4


ALONE = """extends SceneTree
var ticks := 0
func _initialize():
	for mode in [1, 0, 0]:
		var agent = load("res://cases/counter.gd").new()
		agent.name = "Agent%d" % root.get_child_count()
		agent.control_mode = mode
		root.add_child(agent)
func _physics_process(_delta):
	ticks += 1
	return ticks == 30
"""


def test_agents_that_nobody_plays_are_reported_once(lab, editor, project):
    (project / "alone.gd").write_text(ALONE)
    command = [editor, "--headless", "--fixed-fps", "60", "--path", project, "-s", "alone.gd"]
    output = subprocess.check_output(command, stderr=subprocess.STDOUT, text=True, timeout=60)
    assert output.count("has no Sync node") == 1 and "Agent1" in output
    learner = {"control_mode": 2}
    output, _ = play(lab, "", {"control_mode": 0}, Agent0=learner, Agent1=learner)
    assert output.count("is set to Training, but Sync is not") == 1
    output, _ = play(lab, "")
    assert output.count("has no policy") == 1


SCRIPT = """extends SceneTree
func _init():
	var policy := GdrlPolicy.new(OS.get_cmdline_user_args()[0])
	var notes := []
	for step in [0, 1, 2, 0, 1]:
		if step == 0:
			policy.reset()
		var obs := {"grid": [1, 2, 3, step], "stick": Vector2(step, 1000), "room": step}
		var action := policy.decide(obs)
		obs.stick = [step, 1000]
		notes.append({"n_steps": step, "obs": obs, "action": action})
	var masked := [[true, false, false], [false, false, true]].map(
		func(mask): return policy.decide(notes[0].obs, {"tool": mask}).tool
	)
	var faults := [policy.decide({"room": 0}), policy.error, GdrlPolicy.new("gone.onnx").error]
	print("ANSWER ", JSON.stringify([notes, masked, policy.action_repeat, faults], "", true, true))
	quit()
"""


def test_a_script_runs_a_policy_with_no_controller(project, write_policy):
    policy = write_policy("recurrent", 5)
    (project / "mine.gd").write_text(SCRIPT)
    notes, masked, repeat, (action, error, missing) = run_script(project, "mine.gd", policy)
    assert_played_by(policy, notes)
    assert masked == [0, 2] and repeat == PolicyFile.load(policy).action_repeat == 5
    assert action == {} and "stick" in error and "gone.onnx is missing" in missing
