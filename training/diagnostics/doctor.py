"""`gdrl doctor`: what this machine has, and what it lacks."""

from __future__ import annotations

import contextlib
import platform
import shutil
import subprocess
import sys
from collections.abc import Iterator
from importlib import metadata

from gdrl.bridge.errors import GdrlError
from gdrl.bridge.options import LOOPBACK
from gdrl.bridge.process import godot, screen
from gdrl.bridge.server import listen
from gdrl.bridge.versions import installed
from gdrl.engine_plugin.godot import export
from gdrl.training.diagnostics.findings import Finding
from gdrl.training.learners.registry import TRAINERS

IMPORT_SECONDS = 120
_PROBE = """
import os
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
import onnxruntime, sb3_contrib, torch
print(torch.cuda.get_device_name() if torch.cuda.is_available() else "no CUDA GPU")
"""


def diagnose(port: int) -> list[Finding]:
    system = f"Python {platform.python_version()}, {platform.system()} {platform.machine()}"
    own = Finding("ok", "gdrl", f"{installed()}, on {system}")
    return [own, *_other_gdrl_command(), *_godot(), _display(), _port(port), _sb3(), *_extras()]


def _other_gdrl_command() -> Iterator[Finding]:
    with contextlib.suppress(metadata.PackageNotFoundError):
        yield Finding(
            "fault",
            "command",
            f"{_versions('godot_rl')} (Godot RL Agents) is in this environment, and has a gdrl "
            "command too.",
            "Whichever was installed last owns it. Run `pip uninstall godot-rl`, and install gdrl "
            "again.\nUntil then, `python -m gdrl.cli` is always this one.",
        )


def _godot() -> Iterator[Finding]:
    try:
        editor = godot.find_editor()
    except GdrlError as error:
        yield Finding.of("fault", "Godot", error)
        return
    yield Finding("ok", "Godot", f"{godot.version_of(editor)} at {editor}")
    if any((folder := export.templates_folder(editor)).glob("*")):
        yield Finding("ok", "templates", str(folder))
    else:
        yield Finding.of("warning", "templates", export.missing_templates(editor))


def _display() -> Finding:
    if screen.has_screen():
        return Finding("ok", "display", "found")
    if shutil.which("Xvfb"):
        return Finding("ok", "display", "none, so Xvfb draws for cameras and videos")
    return Finding.of("warning", "display", screen.missing_xvfb())


def _port(port: int) -> Finding:
    try:
        listen(LOOPBACK, port).close()
    except GdrlError as error:
        return Finding.of("warning", "port", error)
    return Finding("ok", "port", f"{port} is free for Play in the editor")


def _sb3() -> Finding:
    """Tries the libraries in a process of their own, since a broken torch can crash this one."""
    try:
        done = subprocess.run(
            [sys.executable, "-c", _PROBE],
            capture_output=True,
            text=True,
            errors="replace",
            timeout=IMPORT_SECONDS,
        )
    except subprocess.TimeoutExpired:
        problem = f"that took over {IMPORT_SECONDS} s"
    else:
        if done.returncode == 0:
            versions = _versions("stable-baselines3", "torch", "onnxruntime", "gymnasium", "numpy")
            return Finding("ok", "sb3", f"{versions}; {done.stdout.strip()}")
        problem = done.stderr.strip().rpartition("\n")[2] or f"exit code {done.returncode}"
    remedy = "Install gdrl into a new virtual environment."
    if sys.platform == "win32":
        remedy += " A DLL error means that Microsoft's Visual C++ Redistributable is missing."
    return Finding("fault", "sb3", f"Its libraries do not load: {problem}", remedy)


def _extras() -> Iterator[Finding]:
    for name, trainer in TRAINERS.items():
        if trainer.extra:
            try:
                trainer.require()
                yield Finding("ok", name, _versions(trainer.package))
            except GdrlError as error:
                yield Finding.of("warning", name, error)


def _versions(*packages: str) -> str:
    return ", ".join(f"{name} {metadata.version(name)}" for name in packages)
