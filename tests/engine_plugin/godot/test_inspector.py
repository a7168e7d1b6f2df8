"""What the agent inspector shows, whoever plays the agent."""

import json
import os

import numpy as np
import pytest
from playing import play
from support import free_port, gdrl, metrics, need, sets, slow

from gdrl.bridge.process import godot
from gdrl.bridge.process.screen import any_screen
from gdrl.training.export.policy_file import PolicyFile
from gdrl.wrappers.gym import GameEnv

PAID = """extends "diary.gd"
func _physics_process(_delta):
	reward += 0.5
	add_reward(0.5, "time")
	if n_steps == 19:
		end_episode()
"""


def shown_in(output):
    assert "ERROR" not in output, output
    return [json.loads(line[10:]) for line in output.splitlines() if line.startswith("INSPECTED")]


@pytest.fixture
def inspected(lab, spawn):
    """Starts the lab as a person would, with the inspector open."""

    def start(
        params, sync=(), flags=("--headless", "--quit-after", 60), changes=(), program=lab, **more
    ):
        settings = {"show_inspector": True, "action_repeat": 4, **dict(sync)}
        setup = {"Sync": settings, "params": params, "changes": dict(changes)}
        variables = os.environ | {"LAB": json.dumps(setup)} | more
        return spawn(program, "--fixed-fps", 60, *flags, env=variables)

    return start


def finished_episodes(game):
    game.wait(60)
    sums = [one["last"] for one in shown_in(game.log.read_text()) if one["last"]]
    return [own for before, own in zip([None, *sums], sums, strict=False) if own != before]


@pytest.mark.parametrize(("case", "other"), [("terms", 0.75), slow("terms_own", 0.25)])
def test_a_person_and_a_trainer_are_shown_each_episodes_terms(inspected, tmp_path, case, other):
    port, run = free_port(), tmp_path / "run"
    by_person = finished_episodes(inspected({"case": case}, {"control_mode": 0}))
    game = inspected({"case": case}, {"port": port}, ["--headless"])
    small = sets(hyperparameters__n_steps=16)
    gdrl("train", "--port", port, "--run-dir", run, "--timesteps", 16, *small)
    plain = {"time": 7, "death": -10, "other": other, "return": other - 3}
    both = [plain, plain | {"bonus": 100, "return": other + 97}]
    for episodes in (by_person, finished_episodes(game)):
        assert episodes[-2:] in (both, both[::-1])
    assert metrics(run)[-1]["episode_return"] == pytest.approx(other + 47, abs=8)
    assert any(one["chances"] for one in shown_in(game.log.read_text()))


@pytest.mark.parametrize("player", ["person", "policy", "trainer"])
def test_opened_in_mid_episode_it_has_the_whole_return(inspected, project, write_policy, player):
    """The agent earns 1 in each of an episode's 20 ticks, and half of that under a name."""
    (project / "cases" / "paid.gd").write_text(PAID)
    port, params = free_port(), {"case": "paid", "endless": True}
    sync = {
        "person": {"control_mode": 0},
        "policy": {"control_mode": 2, "onnx_model_path": str(write_policy("ppo mixed"))},
        "trainer": {"port": port},
    }[player] | {"show_inspector": False}
    flags = ["--headless", "--path", project, "--quit-after", 60 * (player != "trainer")]
    opening = {15: {"Sync": {"show_inspector": True}}}
    game = inspected(params, sync, flags, opening, program=godot.find_editor())
    if player == "trainer":
        with GameEnv(None, port=port) as env:
            for _ in range(2):
                env.reset()
                while not env.step(env.action_space.sample())[2]:
                    pass
    assert finished_episodes(game)[0] == {"return": 20, "time": 10, "other": 10}


@pytest.mark.parametrize("kind", ["ppo mixed", "q_lambda"])
@pytest.mark.parametrize("player", ["addon", "eval"])
def test_it_shows_the_policys_own_scores_for_the_observation_beside_them(
    inspected, write_policy, kind, player
):
    path, port = write_policy(kind), free_port()
    params = {"case": "diary", "agents": 2, "last_tool_0": 0, "ticks": 60 * (player == "addon")}
    if player == "addon":
        game = inspected(params, {"control_mode": 2, "onnx_model_path": str(path)})
    else:
        game = inspected(params, {"port": port}, ["--headless"])
        gdrl("eval", path, "--port", port, "--episodes", 8)
    game.wait(60)
    policy, shown = PolicyFile.load(path), shown_in(game.log.read_text())
    scored = [one for one in shown if one["scores"]]
    assert len(scored) > 10
    for one in scored:
        obs = {
            own.key: np.reshape(one[own.key], (1, *own.shape)).astype("i8" if own.choices else "f4")
            for own in policy.spec.observations
        }
        name, expected = policy.scores(obs, policy.empty_memory(1))
        assert one["scores"]["tool"] == pytest.approx(expected["tool"][0], abs=1e-3)
        assert one["action"]["tool"] == 1 + expected["tool"][0, 1:].argmax()
        weights = np.exp(expected["tool"][0]) * [0, 1, 1]
        chances = weights / weights.sum() if name == "logits" else []
        assert one["chances"] == pytest.approx(chances, abs=1e-3)


def test_it_draws_a_cameras_stacked_pictures_in_a_window(inspected):
    need("Xvfb")
    with any_screen() as screen:
        flags = ["--quit-after", 12, "--audio-driver", "Dummy", "--resolution", "400x300"]
        game = inspected({"case": "painter", "frames": 2}, {"control_mode": 0}, flags, **screen)
        assert game.wait(100) == 0
    pictures = np.reshape(shown_in(game.log.read_text())[-1]["Eye"], (2, 32, 48, 3))
    assert pictures[-1, 0, 0].argmax() == 0 and pictures[-1, 0, 0, 0] > 200


def test_it_changes_nothing_that_a_policy_sees_or_does(lab, write_policy):
    policy, still = write_policy("recurrent"), {"still": True}
    closed, opened = (play(lab, policy, {"show_inspector": on}, still)[1] for on in (False, True))
    assert closed == opened
