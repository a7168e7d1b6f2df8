"""Games that a person starts, and that find their trainer by port."""

import contextlib
import json
import os
import re
import signal
import socket
import subprocess
import sys
import threading
import time

import msgpack
import pytest
from support import ROOT, free_port, gdrl, loopback_only, metrics, need, says, wait_until

from gdrl.bridge.process.screen import virtual_screen
from gdrl.wrappers.gym import GameEnv


@pytest.fixture
def port():
    return free_port()


@pytest.fixture
def press_play(lab, spawn, port):
    def start(*flags, variables=(), **params):
        setup = json.dumps({"Sync": {"port": port}, "params": params})
        return spawn(
            lab, *(flags or ["--headless"]), env=os.environ | {"LAB": setup} | dict(variables)
        )

    return start


def test_a_game_that_was_first_starts_afresh_with_the_trainers_seed(lab, press_play, port):
    game = press_play(case="dice")
    says(game, f"waiting for `gdrl train` on port {port}")
    time.sleep(0.5)
    with (
        GameEnv(None, port=port, seed=4) as played,
        GameEnv(lab, seed=4, params={"case": "dice"}) as launched,
    ):
        ours, theirs = played.reset()[0], launched.reset()[0]
        assert ours["own"] == theirs["own"] and ours["global"] == theirs["global"]
        assert played.step(0)[1] == 3
    assert game.wait(10) == 0 and "ERROR" not in game.log.read_text()


def test_without_the_plugins_flags_physics_is_still_exact(press_play, port):
    press_play(case="clock")
    with GameEnv(None, port=port, action_repeat=60) as env:
        env.reset()
        for step in range(10):
            obs = env.step(0)[0]
            time.sleep(0.5 if step == 5 else 0)
    assert obs["counts"][1:].tolist() == [600, 600] and obs["times"][0] == 10
    assert obs["times"][1] == pytest.approx(10, abs=0.05)


def test_a_second_game_is_told_and_the_first_is_undisturbed(press_play, port):
    press_play()
    with GameEnv(None, port=port) as env:
        env.reset()
        says(press_play(), "is busy with another game")
        assert env.step([0])[1] == 3


@pytest.mark.slow
def test_a_game_says_so_when_the_listener_stays_silent(press_play, port):
    with socket.create_server(("127.0.0.1", port)):
        says(press_play(), f"the program on port {port} does not answer the handshake")


def test_it_all_works_through_a_relay_that_passes_one_byte_at_a_time(press_play, port):
    trainers_port = free_port()

    def pump(source, sink):
        sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with contextlib.suppress(OSError), source:
            while byte := source.recv(1):
                sink.send(byte)
                time.sleep(0.0002)

    def relay(listener):
        game, trainer = listener.accept()[0], socket.socket()
        wait_until(lambda: trainer.connect_ex(("127.0.0.1", trainers_port)) == 0)
        threading.Thread(target=pump, args=(game, trainer), daemon=True).start()
        pump(trainer, game)

    with socket.create_server(("127.0.0.1", port)) as listener:
        threading.Thread(target=relay, args=[listener], daemon=True).start()
        press_play()
        with GameEnv(None, port=trainers_port) as env:
            env.reset()
            steps = [env.step([n / 8])[0]["pushed"].tolist() for n in range(4)]
    assert steps == [[n / 8, n + 1] for n in range(4)]


def test_any_host_but_loopback_needs_a_token(tmp_path):
    output = gdrl("train", "--host", "0.0.0.0", cwd=tmp_path, code=1)
    assert "a token is required" in output and "Add --token" in output


@pytest.mark.parametrize("token", ["", "from the environment"])
def test_a_token_in_a_scene_is_never_sent(editor, project, spawn, port, token):
    scene = project / "main.tscn"
    stored = rf'\g<0>\ntoken = "from the scene"\nport = {port}'
    scene.write_text(re.sub(r'name="Sync".*\nscript = .*', stored, scene.read_text()))
    with socket.create_server(("127.0.0.1", port)) as trainer:
        trainer.settimeout(60)
        game = spawn(
            editor, "--headless", "--path", project, env=os.environ | {"GDRL_TOKEN": token}
        )
        with trainer.accept()[0] as link, link.makefile("rb") as stream:
            hello = msgpack.unpackb(stream.read(int.from_bytes(stream.read(4), "little")))
    assert hello["token"] == token and "ERROR" not in game.log.read_text()


def test_a_game_in_another_network_trains_while_strangers_knock(lab, tmp_path):
    need("nsenter")
    program = [sys.executable, ROOT / "tests" / "programs" / "remote_game.py", lab]
    done = subprocess.run(
        [*loopback_only(), *program], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "from 10.9.0.2 was turned away: its token is not" in done.stdout
    assert "it is not a gdrl game" in done.stdout
    assert metrics(tmp_path / "run")[-1]["episode_return"] == 6
    assert "sesame" not in (tmp_path / "run" / "config.yaml").read_text()


def test_a_taken_port_is_named_with_the_way_to_another(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        output = gdrl("train", "--port", port, cwd=tmp_path, code=1)
    assert f"Port {port} is taken" in output and "--port" in output


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
def test_each_play_continues_the_run_unless_its_spaces_changed(
    press_play, start_gdrl, port, tmp_path
):
    run = tmp_path / "run"
    trainer = start_gdrl("train", "--port", port, "--run-dir", run, "--timesteps", "1e8")
    says(trainer, "Press Play")
    game = press_play(agents=16, reset_after=6)
    says(trainer, "return 6")
    game.kill()
    says(trainer, "Play again continues")
    stopped_at = metrics(run)[-1]["step"]
    assert (run / "policy.onnx").exists()
    press_play(case="dice").wait(60)
    says(trainer, "action push (1 value) is now push (4 choices)")
    game = press_play(agents=8, reset_after=9)
    says(trainer, f"Resuming at step {stopped_at:,}")
    wait_until(lambda: metrics(run)[-1]["episode_return"] == 9)
    game.kill()
    says(trainer, "Press Play", 4)
    trainer.send_signal(signal.SIGINT)
    assert trainer.wait(30) == 130 and "Stopped after" in trainer.log.read_text()


@pytest.mark.skipif(sys.platform != "linux", reason="needs Xvfb")
@pytest.mark.parametrize("watch", [False, True])
def test_a_window_redraws_and_responds_while_the_trainer_thinks(press_play, port, watch):
    need("Xvfb"), need("xdotool")
    flags = ["--rendering-driver", "opengl3", "--audio-driver", "Dummy", "--resolution", "320x200"]
    with virtual_screen() as screen:
        game = press_play(
            *flags, "--fixed-fps", "60", "--gdrl-fixed-fps", variables=screen, case="window"
        )
        with GameEnv(None, port=port, action_repeat=60, watch=watch) as env:
            before = env.reset()[0]["window"][0]
            find = ["xdotool", "search", "--onlyvisible", "--pid", str(game.pid)]
            window = subprocess.check_output(find, env=os.environ | screen).split()[0]
            resize = ["xdotool", "windowsize", window, "300", "210"]
            subprocess.check_call(resize, env=os.environ | screen)
            says(game, "the window is (300, 210)")
            time.sleep(2)
            began = time.monotonic()
            obs = [env.step(0)[0] for _ in range(2)][-1]
            assert not watch or time.monotonic() - began > 1.8
    assert obs["window"][0] - before >= 3 and obs["counts"][1:].tolist() == [120, 120]
    assert obs["times"].tolist() == [2, 2]


@pytest.mark.slow
def test_rllib_trains_from_play_over_one_connection(press_play, port, tmp_path):
    game = press_play(agents=16, reset_after=6)
    gdrl(
        "train", "--port", port, "--set", "trainer=rllib", "--timesteps", 100, "--run-dir", tmp_path
    )
    assert game.wait(10) == 0 and game.log.read_text().count("connected to the trainer") == 1
    assert metrics(tmp_path)[-1]["episode_return"] == 6
