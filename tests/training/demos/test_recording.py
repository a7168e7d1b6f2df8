"""`gdrl record`, `gdrl replay`, and learning from recordings."""

import json
import os
import subprocess

import numpy as np
import pytest
from support import GDRL, gdrl, metrics, need, param_flags, says, slow, wait_until

from gdrl.bridge.process.screen import virtual_screen
from gdrl.training.demos.recordings import Recording


def episodes_in(file, policy=0):
    return Recording.load(file).episodes(policy)


@pytest.mark.parametrize("example", ["chase", slow("tag"), slow("tictactoe")])
def test_an_episode_cut_from_a_long_recording_replays_in_a_fresh_process(editor, tmp_path, example):
    gdrl("record", "--example", example, "--random", "--episodes", 40, "-o", tmp_path / "all")
    files = sorted((tmp_path / "all").glob("*.npz"))
    cut = files[len(files) // 2].rename(tmp_path / "cut.npz")
    assert len(files) > 4 and "replay bit for bit" in gdrl("replay", cut)


def test_a_changed_or_damaged_recording_is_told(lab, tmp_path):
    gdrl("record", "--env-path", lab, "--param", "case=flawed", "--episodes", 1, "-o", tmp_path)
    file = tmp_path / "episode-000001.npz"
    (episode,) = episodes_in(file)
    assert episode.actions["stride"][:, 0].tolist() == [0.25] * 10 and episode.terminated
    arrays = dict(np.load(file))
    arrays["0/actions/stride"][3] = 0.5
    np.savez(file, **arrays)
    assert "At step 4, agent Main/Agent0 had" in gdrl("replay", tmp_path, code=1)
    file.write_bytes(file.read_bytes()[:500])
    assert "is damaged" in gdrl("replay", file, code=1)
    assert "get_action() of agent" in gdrl("record", "--env-path", lab, "-o", tmp_path, code=1)


def test_a_killed_recorder_loses_no_finished_episode_and_the_next_adds_on(lab, tmp_path, spawn):
    job = ["record", "--env-path", lab, "--param", "case=flawed", "-o", tmp_path / "rec"]
    recorder = spawn(*GDRL, *job, "--episodes", 10**6)
    wait_until((tmp_path / "rec" / "episode-000020.npz").exists)
    recorder.kill(), recorder.wait()
    kept = len(list((tmp_path / "rec").glob("*.npz")))
    gdrl(*job, "--episodes", 2)
    returns = [sum(episodes_in(file)[0].rewards) for file in (tmp_path / "rec").glob("*.npz")]
    assert len(set(returns)) == kept + 2


@pytest.mark.slow
def test_a_person_at_the_keyboard_is_recorded_and_filmed(editor, tmp_path, spawn):
    need("Xvfb"), need("xdotool")
    with virtual_screen() as screen:
        variables = os.environ | screen
        job = ["--example", "maze", "--watch", "--episodes", 2, "--param", "size=15", "-o", "rec"]
        recorder = spawn(*GDRL, "record", *job, env=variables)
        find = ["xdotool", "search", "--sync", "--onlyvisible", "--name", "maze"]
        window = subprocess.check_output(find, env=variables, timeout=100).split()[0]
        says(recorder, "Kept 1 of 2")
        subprocess.check_call(["xdotool", "windowfocus", window, "keydown", "Up"], env=variables)
        assert recorder.wait(60) == 0
    files = sorted((tmp_path / "rec").glob("*.npz"))
    idle, pressing = (episodes_in(file)[0].actions["move"] for file in files)
    assert set(idle) == {4} and pressing[-1] == 2
    assert "bit for bit" in gdrl("replay", files[1], "--video", tmp_path / "it.mp4")
    assert (tmp_path / "it.mp4").stat().st_size > 3000


@pytest.fixture(scope="module")
def demos(editor, tmp_path_factory):
    folder = tmp_path_factory.mktemp("demos")
    gdrl("record", "--example", "maze", "--param", "expert=true", "--episodes", 150, "-o", folder)
    return folder


def test_recordings_become_a_minari_dataset(demos, tmp_path, monkeypatch):
    import minari

    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    gdrl("export", demos, "--minari", "maze/expert-v0")
    dataset, (ours,) = (
        minari.load_dataset("maze/expert-v0"),
        episodes_in(demos / "episode-000008.npz"),
    )
    assert len(dataset) == 150 and dataset[7].rewards.tolist() == ours.rewards
    assert dataset[7].actions.tolist() == ours.actions["move"].tolist()
    assert dataset[7].observations["exit"][-1].tolist() == [0, 0] and dataset[7].terminations[-1]
    assert "Minari refuses" in gdrl("export", demos, "--minari", "maze/expert-v0", code=1)


@pytest.mark.parametrize("trainer", ["sb3", slow("rllib")])
def test_training_starts_from_cloned_demos(demos, tmp_path, trainer):
    job = ["--example", "maze", "--timesteps", 1, "--set", "levels.evaluate_levels=20"]
    gdrl("train", *job, "--set", f"trainer={trainer}", "--demos", demos, "--run-dir", tmp_path)
    assert metrics(tmp_path)[0]["stats/success"] > 0.7  # Untrained, it is under 0.2.


@pytest.mark.slow
def test_a_policys_mixed_actions_are_recorded_and_cloned(lab, demos, tmp_path):
    job = ["--env-path", lab, *param_flags(case="guess", agents=16)]
    gdrl("train", *job, "--run-dir", tmp_path / "teacher", "--timesteps", 30_000)
    gdrl("record", tmp_path / "teacher", "--episodes", 500, "-o", tmp_path / "rec")
    job += ["--run-dir", tmp_path / "pupil", "--timesteps", 1]
    assert "have other spaces" in gdrl("train", *job, "--demos", demos, code=1)
    gdrl("train", *job, "--demos", tmp_path / "rec")
    assert json.loads(gdrl("eval", tmp_path / "pupil", "--json"))["mean_return"] > 0.8
