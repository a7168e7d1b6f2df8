import json
import os
import shutil
import subprocess
import sys

import numpy as np
import psutil
import pytest
from stable_baselines3 import DQN
from support import (
    GAMES,
    ROOT,
    descendants,
    emulator_example,
    gdrl,
    is_alive,
    metrics,
    need,
    slow,
    wait_until,
)

from gdrl.bridge.errors import GameError
from gdrl.envs.cartridges import RECIPES
from gdrl.training.demos.recordings import Recording
from gdrl.wrappers.gym import GameEnv, GameVectorEnv

MOVIE = ROOT / "tests" / "programs" / "retro_movie.py"


@pytest.mark.parametrize("name", ["retro", slow("mame"), slow("n64")])
def test_an_example_passes_gdrl_check(name):
    emulator_example(name)
    findings = json.loads(gdrl("check", "--example", name, "--steps", 40, "--json"))["findings"]
    assert {"repeat", "reset", "snapshot", "speed"} <= {
        finding["subject"] for finding in findings if finding["level"] == "ok"
    }


@pytest.mark.parametrize("name", ["retro", slow("coinrun"), "mame", "n64"])
def test_two_instances_play_apart_restore_together_and_leave_nothing(name):
    before = set(descendants())
    with GameVectorEnv(emulator_example(name), instances=2, seed=0) as env:
        started = set(descendants()) - before
        env.action_space.seed(0)
        env.reset()
        actions = [env.action_space.sample() for _ in range(16)]
        for action in actions[:4]:
            env.step(action)
        state = env.get_state()
        screens = [env.step(action)[0]["screen"] for action in actions]
        env.set_state(state)
        np.testing.assert_array_equal(
            [env.step(action)[0]["screen"] for action in actions], screens
        )
    assert len(np.unique(np.swapaxes(screens, 0, 1), axis=0)) == 2
    wait_until(lambda: not any(map(is_alive, started)), 10)


@pytest.mark.all_cores
def test_a_crashed_mame_is_restarted():
    with GameEnv(emulator_example("mame")) as env:
        env.reset()
        (mame,) = (one for one in descendants() if is_alive(one) and one.name() == "mame")
        spent = sum(mame.threads()[0][1:])
        with pytest.raises(psutil.TimeoutExpired):
            mame.wait(1)
        assert sum(mame.threads()[0][1:]) - spent < 0.5, "it spins while it waits"
        mame.kill()
        *_, truncated, info = env.step(env.action_space.sample())
        assert truncated and info["lost"]
        assert env.reset()[1]["health"] == 16


def test_the_n64_draws_3d_and_has_a_truly_analog_stick(tmp_path):
    need("Xvfb")
    shutil.copy(emulator_example("n64").with_name("console.s"), tmp_path)
    shutil.copy(GAMES / "triangle.s", tmp_path / "rally.s")
    for command in RECIPES["rally.z64"][1]:
        subprocess.run(command.split(), cwd=tmp_path, check=True)
    (profile := tmp_path / "game.yaml").write_text(
        "emulator: n64\nrom: rally.z64\nrender_3d: true\nframe_skip: 2\n"
        "memory: {x: {address: 0x80004002, type: i8}, y: {address: 0x80004003, type: i8}}\n"
        "axes: {x: stick_x, y: stick_y}\nobservations: {screen: {width: 160, height: 120}}"
    )
    with GameEnv(profile) as env:
        env.reset()
        for tilt in (-1, -0.25, 0, 0.5, 1):
            *_, (obs, *_, info) = (env.step({"x": [tilt], "y": [-tilt]}) for _ in range(6))
            assert (info["x"], info["y"]) == (80 * tilt, -80 * tilt)
            red = np.argwhere(obs["screen"][..., 0] > 40)
            # The tip is twice as far away as the base, so it moves half as much.
            assert red[0, 1] == pytest.approx(80 + 0.4 * info["x"], abs=2)
            assert obs["screen"][2, 2].tolist() == obs["screen"][-4, -4].tolist() == [0, 0, 255]
        state, plays = env.get_state(), []
        for _ in range(2):
            plays.append([env.step({"x": [-at / 8], "y": [0]})[0]["screen"] for at in range(8)])
            env.set_state(state)
        np.testing.assert_array_equal(*plays)


@pytest.mark.slow
def test_coinrun_gives_the_level_asked_for_and_dqn_runs_on_it():
    with GameEnv(emulator_example("coinrun")) as env:
        first, other = (env.reset(options={"level": level})[0]["screen"] for level in (3, 4))
        assert (first != other).any()
        DQN("MultiInputPolicy", env, buffer_size=100, learning_starts=20, batch_size=4).learn(40)
        obs, info = env.reset(options={"level": 3})
        assert (obs["screen"] == first).all() and info["level"] == 3
        steps = [env.step(0) for _ in range(1000)]
        assert [step[2:4] for step in steps[-2:]] == [(False, False), (False, True)]
        assert steps[-1][4]["stats"] == {"solved": 0}


@pytest.mark.slow
def test_a_coinrun_run_reports_train_and_test_levels_solved(tmp_path):
    emulator_example("coinrun")
    short = ["--timesteps=64", "--set=hyperparameters.n_steps=64", "--set=levels.evaluate_levels=1"]
    output = gdrl("train", "--example=coinrun", "--instances=1", "--run-dir", tmp_path, *short)
    assert {"eval/train/stats/solved", "eval/test/stats/solved"} <= metrics(tmp_path)[-1].keys()
    assert "test levels" in output and "ship it" not in output


@pytest.mark.slow
def test_a_bk2_movie_replays_and_imports_with_its_rewards(tmp_path):
    profile = emulator_example("retro")
    earned = float(subprocess.check_output([sys.executable, MOVIE], cwd=tmp_path))
    (movie,) = tmp_path.glob("*.bk2")
    assert "1,200 steps replay bit for bit" in gdrl("replay", movie)
    (brief := tmp_path / "brief.yaml").write_text(
        profile.read_text().replace("frames: 4}", "frames: 2}")
    )
    assert "In frame 2, " in gdrl("record", movie, "--env-path", brief, "-o", tmp_path, code=1)
    (own := tmp_path / "own.yaml").write_text("emulator: retro\ngame: airstriker-genesis")
    gdrl("record", movie, "--env-path", own, "-o", tmp_path)
    (episode,) = Recording.load(tmp_path / "episode-000001.npz").episodes(0)
    assert (len(episode.rewards), sum(episode.rewards)) == (300, earned) and earned > 0


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("emulator: mame\nsystem: pong", "not installed.\nRun: sudo apt-get install mame"),
        ("emulator: coinrun", r'not installed.\n.*pip install "envpool'),
        ("emulator: retro", r'not installed.\n.*pip install "stable-retro'),
    ],
)
def test_a_missing_emulator_prints_its_install_command(tmp_path, monkeypatch, text, words):
    for module in ("envpool", "stable_retro"):
        (tmp_path / f"{module}.py").write_text("raise ModuleNotFoundError")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setenv("MAME", str(tmp_path / "nowhere"))
    (profile := tmp_path / "game.yaml").write_text(text)
    with pytest.raises(GameError, match=words):
        GameEnv(profile)


def test_a_profiles_named_rewards_are_terms(tmp_path):
    profile = emulator_example("coinrun").read_text()
    rules = "rewards: [{when: level >= 0, times: 2, name: alive}, {when: level >= 0}]"
    (file := tmp_path / "game.yaml").write_text(f"{profile}\n{rules}\n")
    with GameEnv(file) as env:
        env.reset()
        _, reward, *_, info = env.step(0)
    assert (reward, info["reward_terms"]) == (3, {"alive": 2})
