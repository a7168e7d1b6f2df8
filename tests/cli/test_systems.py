"""What differs between operating systems. The games are in Python, so all this runs in Wine too."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
import sysconfig
import threading
import time

import psutil
import pytest
from support import GAMES, ROOT, descendants, free_port, gdrl, is_alive, metrics, says, wait_until

from gdrl.bridge import shell
from gdrl.bridge.errors import LaunchError
from gdrl.training.run import files
from gdrl.training.run.folder import RunFolder
from gdrl.wrappers.gym import GameEnv

WINDOWS = sys.platform == "win32"
#: The command as it is installed, which on Windows starts Python through two launchers.
COMMAND = shutil.which("gdrl", path=sysconfig.get_path("scripts"))
OWN_CONSOLE = {"creationflags": subprocess.CREATE_NO_WINDOW} if WINDOWS else {"process_group": 0}
#: A game that starts a process of its own, and freezes at its first step.
FROZEN = """
import subprocess, sys, time, gymnasium
from gdrl.engine_plugin.python import serve
class Frozen(gymnasium.Wrapper):
    def step(self, action):
        subprocess.Popen([sys.executable, "-c", "import time; time.sleep(200)"])
        open("frozen", "w").close()
        time.sleep(200)
serve(Frozen(gymnasium.make("CartPole-v1")))
"""
only_windows = pytest.mark.skipif(not WINDOWS, reason="is about Windows")
#: Elsewhere, tests with Godot cover the same.
slow_unless_windows = (lambda test: test) if WINDOWS else pytest.mark.slow


@pytest.fixture
def home(tmp_path):
    """A folder with a game, under names that no Western code page can spell."""
    (home := tmp_path / "Zoë's 游戏 [1] & 100%").mkdir()
    shutil.copy(GAMES / "python" / "corridor.py", home / "my café.py")
    return home


def press(keys, process):
    """Reaches every process on the terminal, as the real keys do."""
    if not WINDOWS:
        return os.killpg(process.pid, signal.SIGINT if keys == "ctrl+c" else signal.SIGHUP)
    helper = ROOT / "tests" / "programs" / "console_event.py"
    subprocess.check_call([sys.executable, helper, keys, str(trainer_of(process).pid)])


def trainer_of(process):
    """The process that runs gdrl's code, under any launchers."""
    family = [psutil.Process(process.pid), *descendants(process.pid)]
    alike = [own for own in family if own.cmdline()[-2:] == family[0].cmdline()[-2:]]
    return next(own for own in alike if not set(own.children()) & set(alike))


@slow_unless_windows
@pytest.mark.parametrize("keys", ["ctrl+c", "close", *(["ctrl+break"] if WINDOWS else [])])
def test_the_terminal_stops_a_run_that_is_then_saved_and_resumes(home, spawn, keys):
    run = RunFolder(home / "run")
    job = ["train", "--env-path", home / "my café.py", "--run-dir", run.path, "--instances", 2]
    trainer = spawn(COMMAND, *job, "--timesteps", "1e7", **OWN_CONSOLE)
    says(trainer, "steps/s")
    children = descendants(trainer.pid)
    assert "Another trainer" in gdrl(*job, "--resume", code=1)
    press(keys, trainer)
    code = trainer.wait(60)
    wait_until(lambda: not any(map(is_alive, children)), 10)
    saved = run.steps_done()
    assert saved >= metrics(run.path)[-1]["step"]
    if keys != "close":  # Windows allows five seconds then, which may not be enough to export.
        assert code == 130 and run.policy.is_file()
        assert b"Warning" not in trainer.log.read_bytes()
    gdrl(*job, "--resume", "--timesteps", saved + 1)
    assert run.steps_done() > saved


@slow_unless_windows
@pytest.mark.parametrize("ending", ["kill", "kill the command", "ctrl+c", "stop", "parent"])
def test_nothing_of_a_frozen_game_outlives_its_trainer(spawn, tmp_path, ending):
    (tmp_path / "game.py").write_text(FROZEN)
    parent = spawn(sys.executable, "-c", "input()", stdin=subprocess.PIPE)
    job = ["--parent", parent.pid, "bench", "--env-path", "game.py", "--instances", 1]
    trainer = spawn(COMMAND, *job, stdin=subprocess.PIPE, bufsize=0, **OWN_CONSOLE)
    wait_until((tmp_path / "frozen").exists)
    children = descendants(trainer.pid)
    assert sum("time.sleep(200)" in " ".join(child.cmdline()) for child in children)
    {
        "kill": lambda: trainer_of(trainer).kill(),
        "kill the command": trainer.kill,
        "ctrl+c": lambda: press("ctrl+c", trainer),
        "stop": lambda: trainer.stdin.write(b"stop\n"),
        "parent": parent.kill,
    }[ending]()
    assert trainer.wait(20) == 130 or "kill" in ending
    wait_until(lambda: not any(map(is_alive, children)), 10)


@slow_unless_windows
def test_ctrl_c_ends_the_wait_for_play_and_leaves_no_folder(spawn, tmp_path):
    trainer = spawn(COMMAND, "train", "--port", free_port(), "--run-dir", "run", **OWN_CONSOLE)
    says(trainer, "Press Play")
    press("ctrl+c", trainer)
    assert trainer.wait(30) == 130 and not (tmp_path / "run").exists()


@slow_unless_windows
def test_every_command_works_in_a_folder_with_accents_and_a_terminal_without_them(home):
    def run(*words):
        variables = os.environ | {"PYTHONIOENCODING": "cp437"}
        done = subprocess.run(
            [COMMAND, *map(str, words)], capture_output=True, cwd=home, env=variables
        )
        assert done.returncode == 0 and b"Traceback" not in done.stderr, done.stderr
        return done.stdout.decode("cp437")

    # As Notepad and PowerShell save it.
    text = "env:\r\n  path: .\\my café.py\r\n  instances: 2\r\ntimesteps: 1000\r\n"
    (home / "réglages.yaml").write_bytes(text.encode("utf-16"))
    assert "runs" in run("train", "--config", "réglages.yaml")
    (first,) = (home / "runs").iterdir()
    run("train", "--resume", "--timesteps", 2000)
    assert json.loads(run("eval", first, "--episodes", 3, "--json"))["episodes"] == 3
    assert "matches" in run("export", first, "-o", home / "bots" / "机器人.onnx")
    run("record", first, "--episodes", 1, "-o", "démos")
    assert "bit for bit" in run("replay", *home.glob("démos/*.npz"), "--video", "vidéo.gif")
    run("train", "--config", "réglages.yaml", "--demos", "démos", "--set=algorithm=a2c")
    run("compare", "runs", "-o", "résumé.png")
    run("check", "--env-path", "my café.py")
    listed = json.loads(run("--events", "runs", home / "runs").splitlines()[-1])["runs"]
    assert str(first) in [own["run"] for own in listed]
    assert all((home / name).stat().st_size for name in ("vidéo.gif", "résumé.png"))


def test_a_python_game_may_print_any_letters(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")  # What Windows gives a redirected stream.
    (tmp_path / "game.py").write_text("print('café 游戏')", encoding="utf-8")
    with pytest.raises(LaunchError, match=r"(?s)exited with code 0 .*  café 游戏"):
        GameEnv(tmp_path / "game.py")


def test_a_suggested_command_can_be_pasted(home, monkeypatch):
    monkeypatch.setenv("PROMPT", "$P$G")
    (home / "echo.py").write_text("import sys; print(ascii(sys.argv[1:]))")
    words = ["a b", "it's", "R&D", "(x86)", "a;b", "--set=x=1"]
    line = shell.command(sys.executable, home / "echo.py", *words)
    assert subprocess.check_output(line, shell=True, text=True).strip() == ascii(words)


def test_powershell_is_told_that_a_quoted_path_is_a_program(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        patch.setattr(os, "environ", {})
        lines = shell.command(r"C:\My Games\godot.exe", "-e"), shell.command("gdrl", "my run")
    assert lines == (r'& "C:\My Games\godot.exe" -e', 'gdrl "my run"')


@only_windows
def test_a_crash_is_named_by_its_status_code(tmp_path):
    (tmp_path / "game.py").write_text(
        "import ctypes; ctypes.windll.kernel32.ExitProcess(-1073741819)"
    )
    with pytest.raises(LaunchError, match="exited with code 0xc0000005"):
        GameEnv(tmp_path / "game.py")


@contextlib.contextmanager
def held(file, seconds):
    """Lets others only read the file for a while, as scanners and Godot's editor do."""
    import _winapi

    share_read = 1
    handle = _winapi.CreateFile(
        str(file), _winapi.GENERIC_READ, share_read, 0, _winapi.OPEN_EXISTING, 0, 0
    )
    release = threading.Timer(seconds, _winapi.CloseHandle, [handle])
    release.start()
    yield
    release.join()


@only_windows
def test_a_file_that_another_program_holds_is_waited_for_and_never_lost(tmp_path, monkeypatch):
    (file := tmp_path / "metrics.jsonl").write_bytes(b"a")
    with held(file, 0.3):
        files.append(file, b"b")
    assert file.read_bytes() == b"ab"
    with held(file, 0.3), files.atomic_write(file) as new:
        new.write(b"c")
    monkeypatch.setattr(time, "sleep", lambda _: None)
    refusal = pytest.raises(files.DiskError, match="open in another program")
    with held(file, 1), refusal, files.atomic_write(file) as new:
        new.write(b"d")
    assert [own.read_bytes() for own in tmp_path.iterdir()] == [b"c"]
