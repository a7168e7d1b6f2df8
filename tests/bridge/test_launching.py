"""Starting games, and never leaving one behind."""

import shutil
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import KILLED, descendants, is_alive, wait_until

from gdrl.bridge.errors import ConfigError, GameError, GameExitedError, GameFrozenError, LaunchError
from gdrl.bridge.process.launcher import Game
from gdrl.wrappers.gym import GameEnv, GameVectorEnv

FAULTY = {"case": "values", "fault": "freeze"}


@pytest.fixture(autouse=True)
def nothing_is_left_running():
    before = descendants()
    yield
    assert descendants() == before


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (None, "does not exist"),
        (b"MZ\x90\x00", "a build for Windows"),
        (b"GDPC", "the executable beside it"),
        (b"\x7fELF", "not executable.\nRun: chmod"),
    ],
)
@pytest.mark.skipif(sys.platform != "linux", reason="written for Linux's file formats")
def test_a_file_that_is_no_build_gets_its_cause_and_remedy(tmp_path, content, words):
    if content:
        (tmp_path / "game").write_bytes(content)
    with pytest.raises(LaunchError, match=words):
        GameEnv(tmp_path / "game")


def test_a_build_without_its_pck_says_so(lab, tmp_path):
    with pytest.raises(LaunchError, match=r"cannot find its \.pck"):
        GameEnv(shutil.copy(lab, tmp_path))


@pytest.mark.slow
def test_a_project_that_has_gained_a_class_is_imported_again(project):
    (project / "gift.gd").write_text("class_name Gift\nconst SIZE = 7\n")
    counter = project / "cases" / "counter.gd"
    counter.write_text(counter.read_text().replace("\tplace = 0", "\tplace = Gift.SIZE"))
    with GameEnv(project / "project.godot") as env:
        assert env.reset()[0]["place"] == 7


def test_no_agents_no_sync_and_a_parse_error_are_three_messages(lab, project, configure):
    with pytest.raises(GameError, match="a Sync node but no agents"):
        GameEnv(lab, params={"agents": 0})
    (project / "main.gd").write_text("extends Node\n\nfunc _ready(:\n")
    with pytest.raises(LaunchError, match=r"does not parse, at res://main.gd:3"):
        GameEnv(configure(""))
    (project / "main.tscn").write_text('[gd_scene format=3]\n[node name="Main" type="Node"]\n')
    with pytest.raises(LaunchError, match=r"within 2 s.\nIs there a Sync node"):
        GameEnv(configure(""), timeout=2)


@pytest.mark.parametrize(
    ("fault", "kind", "words"),
    [
        ("crash", GameExitedError, f"(?s){KILLED}.*last words"),
        ("freeze", GameFrozenError, "has not answered for 5 s"),
    ],
)
def test_with_no_restarts_a_game_that_dies_or_freezes_ends_the_wait(lab, fault, kind, words):
    with GameEnv(lab, params={**FAULTY, "fault": fault}, timeout=5, max_restarts=0) as env:
        env.reset()
        env.step(env.action_space.sample())
        with pytest.raises(kind, match=words):
            env.step(env.action_space.sample())


def test_two_pools_at_once_each_talk_to_their_own_games(lab):
    def levels(level):
        with GameVectorEnv(lab, instances=2, params={"level": level}) as env:
            env.reset()
            obs, *_, infos = env.step(np.array([[level], [-level]]) / 4)
            return [*infos["level"], *obs["pushed"][:, 0]]

    with ThreadPoolExecutor() as threads:
        assert list(threads.map(levels, [1, 2])) == [[1, 1, 0.25, -0.25], [2, 2, 0.5, -0.5]]


@pytest.mark.skipif(sys.platform == "win32", reason="test_systems.py covers this there")
def test_even_a_frozen_game_does_not_outlive_a_killed_trainer(lab, spawn):
    program = f"""
from gdrl.wrappers.gym import GameVectorEnv
env = GameVectorEnv({str(lab)!r}, instances=2, params={FAULTY})
env.reset()
while True:
    env.step(env.action_space.sample())
    print("stepped", flush=True)
"""
    trainer = spawn(sys.executable, "-c", program)
    wait_until(lambda: "stepped" in trainer.log.read_text())
    time.sleep(0.5)
    children = descendants(trainer.pid)
    assert len(children) == 3
    trainer.send_signal(signal.SIGKILL)
    trainer.wait()
    wait_until(lambda: not any(map(is_alive, children)), 10)


@pytest.mark.parametrize(
    "bad", [{"instances": 0}, {"seed": -1}, {"action_repeat": 1.5}, {"params": {"a": object()}}]
)
def test_a_bad_argument_is_refused_before_any_launch(bad):
    with pytest.raises(ConfigError):
        GameVectorEnv("no such game", **bad)


def test_an_unknown_argument_lists_the_known_ones():
    with pytest.raises(TypeError, match=r"speedup is not an argument\. Choose from: seed"):
        GameEnv("no such game", speedup=8)


def test_a_build_is_found_without_the_ending_that_file_managers_hide(lab):
    with GameEnv(lab.with_suffix("")) as env:
        assert env.reset()[0]["place"] == 0


def test_a_build_is_found_by_the_name_that_it_would_have_on_linux(tmp_path, monkeypatch):
    (tmp_path / "game.exe").write_bytes(b"MZ")
    (tmp_path / "game.exe").chmod(0o755)
    monkeypatch.setattr(sys, "platform", "win32")
    assert Game.at(tmp_path / "game.x86_64").program == (str(tmp_path / "game.exe"),)
