"""Games that crash or freeze."""

import json
import subprocess

import numpy as np
import pytest
from support import GDRL, KILLED, games_of, gdrl, metrics, newest, param_flags

from gdrl.bridge.errors import LaunchError
from gdrl.bridge.process import game_log
from gdrl.training.config.schema import Config
from gdrl.training.diagnostics.timing import Timing
from gdrl.wrappers.gym import GameEnv, GameVectorEnv
from gdrl.wrappers.pettingzoo import GameParallelEnv
from gdrl.wrappers.sb3 import GameVecEnv


@pytest.fixture
def once(tmp_path):
    """The first instance to reach tick 8 crashes, which is in its third step."""
    return {"crash_at": [8], "crashed": str(tmp_path / "crashed")}


@pytest.mark.parametrize(
    ("harm", "words", "kind"),
    [("kill", KILLED, "crashes"), ("suspend", "has not answered for 6 s", "hangs")],
)
def test_one_game_is_restarted_while_the_other_keeps_its_episodes(lab, caplog, harm, words, kind):
    with GameVecEnv(lab, instances=2, params={"agents": 2}, timeout=6) as env:
        env.set_options({"level": 4})
        env.reset()
        env.step(np.zeros((4, 1)))
        first, second = sorted(games_of(None, lab), key=lambda game: game.pid)
        getattr(first, harm)()
        obs, rewards, dones, infos = env.step(np.zeros((4, 1)))
        assert obs["place"][:, 0].tolist() == [0, 0, 6, 6] and rewards.tolist() == [0, 0, 3, 3]
        assert dones.tolist() == [True, True, False, False]
        assert infos[0]["lost"] and infos[0]["TimeLimit.truncated"]
        assert infos[0]["terminal_observation"]["place"] == 3
        obs, _, _, infos = env.step(np.zeros((4, 1)))
        assert obs["place"][:, 0].tolist() == [3, 3, 9, 9] and infos[0]["level"] == 4
        assert second in games_of(None, lab) and not first.is_running()
        timing = Timing.of(env._slots.pool.seconds(), Config(), env._slots.pool)
    assert list(timing.shares) == ["game", "bridge", kind] and f"the game {kind}" in timing.advice
    assert f"Game instance 0 {words}" in caplog.text and games_of(None, lab) == []


def test_under_next_step_the_new_episode_begins_one_step_after_the_loss(lab, once):
    with GameVectorEnv(lab, params={**once, "agents": 2, "die_at": [99, 5]}) as env:
        env.reset()
        steps = [env.step(np.zeros((2, 1))) for _ in range(5)]
    places = [step[0]["place"][:, 0].tolist() for step in steps]
    # The second agent's episode ended just before the crash, so it has none to lose.
    assert places == [[3, 3], [6, 5], [6, 0], [0, 3], [3, 5]]
    assert [step[2][0] for step in steps] == [False] * 5
    assert [step[3][0] for step in steps] == [False, False, True, False, False]
    assert [step[1][0] for step in steps] == [3, 3, 0, 0, 3]


def test_single_and_parallel_envs_see_a_truncation(lab, once, tmp_path):
    with GameEnv(lab, params=once) as env:
        env.reset()
        assert [env.step([0])[2:] for _ in range(3)][-1] == (False, True, {"lost": True})
        assert env.reset()[0]["place"] == 0
    (tmp_path / "crashed").unlink()
    with GameParallelEnv(lab, params={**once, "agents": 2, "policies": True}) as env:
        env.reset()
        *_, terminated, truncated, _ = [env.step({}) for _ in range(3)][-1]
        assert all(truncated.values()) and not any(terminated.values()) and not env.agents
        assert len(env.reset()[0]) == 2


def test_a_restarted_game_does_not_replay_its_predecessors_episodes(lab):
    with GameEnv(lab, seed=1, params={"case": "dice"}) as env:
        seen = [env.reset()[0]["own"][0] for _ in range(3)]
        games_of(None, lab)[0].kill()
        seen += [env.reset()[0]["own"][0] for _ in range(3)]
    assert len(set(seen)) == 6


def test_lost_episodes_are_counted_apart_in_training_and_replayed_in_scoring(lab, once, tmp_path):
    params = param_flags(agents=8, reset_after=30, **once)
    job = ["--env-path", lab, "--instances", 1, "--timesteps", 100, "--run-dir", tmp_path / "run"]
    assert "episodes lost    8" in gdrl("train", *job, *params)
    line = metrics(tmp_path / "run")[-1]
    assert (line["episode_return"], line["episodes_lost"]) == (30, 8)
    (tmp_path / "crashed").unlink()
    score = json.loads(gdrl("eval", tmp_path / "run", "--episodes", 8, "--json"))
    assert score["returns"] == [30] * 8 and (tmp_path / "crashed").exists()


def test_a_game_that_keeps_failing_ends_the_run_with_a_checkpoint_and_its_log(lab, tmp_path):
    params = [*param_flags(case="values", fault="crash"), "--set", "env.max_restarts=2"]
    output = gdrl("train", "--env-path", lab, "--run-dir", tmp_path, *params, code=1)
    error = output[output.index("Error: ") :]
    assert KILLED in error and "last words" in error and "keeps failing" in error
    assert newest(tmp_path).step > 0 and (tmp_path / "policy.onnx").exists()


def test_a_build_that_has_vanished_ends_the_restarts(lab, tmp_path):
    for file in (lab, lab.with_suffix(".pck")):
        (tmp_path / file.name).hardlink_to(file)
    params = {"case": "values", "fault": "crash"}
    with GameVectorEnv(tmp_path / lab.name, params=params, max_restarts=2) as env:
        env.reset()
        (tmp_path / lab.name).with_suffix(".pck").unlink()
        with pytest.raises(LaunchError, match=r"(?s)\.pck.*keeps failing"):
            for _ in range(2):
                env.step(env.action_space.sample())


def test_a_log_stays_small_and_keeps_its_start_and_its_end(tmp_path):
    log = game_log.GameLog(tmp_path / "log")
    with log.file:
        log.file.write(b"first words\n" + b"noise\n" * (game_log.MAX_BYTES // 5) + b"last words\n")
        log.trim()
    kept = (tmp_path / "log").read_bytes()
    assert len(kept) < game_log.MAX_BYTES // 32 and kept.startswith(b"first words\n")
    assert log.excerpt().endswith("last words")


def test_debug_shows_the_traceback_wherever_it_stands(tmp_path):
    words = [*GDRL, "train", "--env-path", "nothing", "--debug"]
    done = subprocess.run(words, capture_output=True, text=True, cwd=tmp_path)
    assert done.returncode == 1 and "Traceback" in done.stderr and "not exist" in done.stderr
