"""Sets up this checkout and uses it. It needs nothing but Python 3.11 or later.

python dev.py demo           exports the chase example, trains it and shows the result
python dev.py test [ARG...]  runs every check; with arguments, only pytest, which gets them
python dev.py test -m slow   runs the tests that are too long for every time
python dev.py sample-factory makes the separate environment that one of those needs
python dev.py wine [ARG...]  runs the tests that need no Godot under Windows' Python, in Wine
"""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
import time
import venv
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
BIN = VENV / ("Scripts" if os.name == "nt" else "bin")
GDSCRIPT = ["engine_plugin", "envs", "benchmarks", "tests"]
#: mypy's arguments for the code that differs between systems.
SYSTEM_CODE = ["-p", "gdrl.bridge", "-p", "gdrl.engine_plugin", "-m", "gdrl.cli.streams"]
#: They find most mistakes in a few seconds, so they come before the tests.
QUICK_CHECKS = [["ruff", "check", "."], ["ruff", "format", "--check", "."]]
#: These run beside the tests, and start while Godot is fetched.
LONG_CHECKS = [
    ["mypy"],
    *(
        ["mypy", "--platform", system, "--cache-dir", f".mypy_cache/{system}", *SYSTEM_CODE]
        for system in ("win32", "darwin")
    ),
    ["gdlint", *GDSCRIPT],
    ["gdformat", "--check", *GDSCRIPT],
    ["lint-imports"],
    ["mkdocs", "build", "--strict", "--site-dir", "build/site"],
]
DEBIAN = [
    *("iproute2", "strace", "xdotool", "xvfb"),
    *("cc65", "mame"),
    *("binutils-mips-linux-gnu", "libmupen64plus2", "mupen64plus-input-sdl"),
    *("mupen64plus-rsp-hle", "mupen64plus-video-glide64mk2"),
    "libqt5gui5",  # For EnvPool.
]


def run(program: str, *arguments: str | Path) -> None:
    print(f"\n$ {program} {' '.join(map(str, arguments))}", flush=True)
    if code := subprocess.call([BIN / program, *arguments], cwd=ROOT):
        sys.exit(code)


def check(words: list[str]) -> bool:
    """Says whether a checker passes. Its output comes in one piece, when it has ended."""
    done = subprocess.run(
        [BIN / words[0], *words[1:]], cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    print(f"\n$ {' '.join(words)}\n{done.stdout.decode(errors='replace')}", end="", flush=True)
    return done.returncode == 0


def ask(code: str) -> str | None:
    """What this Python code prints in the environment, or None if it fails."""
    done = subprocess.run([BIN / "python", "-c", code], cwd=ROOT, stdout=subprocess.PIPE, text=True)
    return None if done.returncode else done.stdout.strip()


def install(package: str) -> None:
    if not any(BIN.glob("pip*")):
        print(f"Making {VENV}. The first install takes a few minutes.", flush=True)
        venv.create(VENV, with_pip=True, clear=True)
    # Strict mode lets mypy and editors follow the package's folders into the gdrl namespace.
    editable = ["-e", package, "--config-settings", "editable_mode=strict"]
    # Few of the installed modules are ever imported, so Python compiles those as it meets them.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    run("python", "-m", "pip", "install", "-q", "--no-compile", "-c", "constraints.txt", *editable)


def get_godot() -> None:
    if not ask("from gdrl.bridge.process import godot; print(godot.can_find_editor() or '')"):
        run("gdrl", "godot", "install")


def demo() -> None:
    install(".")
    get_godot()
    build = ask("from gdrl.envs import catalog; print(catalog.example('chase').runnable())")
    if build is None:
        sys.exit(1)
    folder = Path("runs", time.strftime("demo-%Y%m%d-%H%M%S"))
    config = Path("envs", "chase", "ppo.yaml")
    run("gdrl", "train", "--env-path", build, "--config", config, "--run-dir", folder)
    run("gdrl", "eval", folder)
    if ask("from gdrl.bridge.process import screen; print(screen.has_screen() or '')"):
        run("gdrl", "eval", folder, "--watch", "--episodes", "4", "--arenas", "4")
    print(f"\nThe gdrl and tensorboard commands are in {BIN}")


def install_test_tools() -> None:
    """Some tests need these, and are skipped without them."""
    if not shutil.which("apt-get"):
        return
    known = subprocess.run(["dpkg", "--get-selections", *DEBIAN], capture_output=True, text=True)
    lacking = set(DEBIAN) - set(re.findall(r"^([^:\s]+)\S*\s+install$", known.stdout, re.M))
    if lacking and os.geteuid() == 0:
        subprocess.check_call(["apt-get", "-qq", "update"])
        install = ["apt-get", "-qq", "-y", "--no-install-recommends", "install", *lacking]
        variables = {**os.environ, "DEBIAN_FRONTEND": "noninteractive"}
        subprocess.check_call(install, env=variables, stdout=subprocess.DEVNULL)
    elif lacking:
        print(f"Some tests will be skipped. To run them, install: {' '.join(lacking)}", flush=True)


def sample_factory() -> None:
    """It pins libraries that are too old for gdrl's own trainers."""
    venv.create(home := VENV / "sample-factory", with_pip=True)
    pip = [str(home / BIN.name / "python"), "-m", "pip", "install", "-q", "-c", "constraints.txt"]
    subprocess.check_call([*pip, "sample-factory==2.1.1", "msgpack", "platformdirs"], cwd=ROOT)
    subprocess.check_call([*pip, "--no-deps", "--force-reinstall", "."], cwd=ROOT)


def test(pytest_arguments: list[str]) -> None:
    emulators = ",retro,coinrun" if sys.platform == "linux" else ""
    with ThreadPoolExecutor() as meanwhile:
        tools = meanwhile.submit(install_test_tools)
        install(f".[dev,minari,rllib,sweep,video{emulators}]")
        tools.result()
    if pytest_arguments:
        return run_pytest(pytest_arguments)
    for words in QUICK_CHECKS:
        run(*words)
    meanwhile = ThreadPoolExecutor(1)
    try:
        passed = meanwhile.map(check, LONG_CHECKS)
        run_pytest([])
        failed = [" ".join(words) for words, ok in zip(LONG_CHECKS, passed, strict=True) if not ok]
    finally:
        meanwhile.shutdown(cancel_futures=True)
    if failed:
        sys.exit("\n".join(["These checks failed, and their output is above:", *failed]))


def run_pytest(arguments: list[str]) -> None:
    get_godot()
    # Two tests on one core spoil each other's caches, which costs more than their waiting does.
    workers = min(os.cpu_count() or 1, 8)
    run("pytest", f"-n{workers}", "--dist=worksteal", *arguments)


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("gdrl needs Python 3.11 or later.")
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # Some tests import onnxruntime directly.
    try:
        if sys.argv[1:] == ["demo"]:
            demo()
        elif sys.argv[1:] == ["sample-factory"]:
            sample_factory()
        elif sys.argv[1:2] == ["wine"]:
            install(".")
            run("python", "tests/wine.py", *sys.argv[2:])
        elif sys.argv[1:2] == ["test"]:
            test(sys.argv[2:])
        else:
            sys.exit(__doc__)
    except KeyboardInterrupt:
        sys.exit(130)
