"""Provides a display for games that must render: the user's own, or a virtual one from Xvfb."""

from __future__ import annotations

import contextlib
import os
import select
import shutil
import subprocess
import sys
from collections.abc import Iterator

from gdrl.bridge.errors import LaunchError
from gdrl.bridge.process.godot import cache_folder
from gdrl.bridge.process.reaper import OWN_GROUP, Reaper

XVFB_SECONDS = 30


def has_screen() -> bool:
    return sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))


def require_screen() -> None:
    if not has_screen():
        raise LaunchError(
            "There is no display to watch on.\n"
            "To see a policy play, use gdrl eval RUN --video out.mp4"
        )


def missing_xvfb() -> LaunchError:
    return LaunchError(
        "There is no display, so cameras and videos need Xvfb.\n"
        "Run: sudo apt-get install xvfb libgl1 libgl1-mesa-dri mesa-vulkan-drivers"
    )


@contextlib.contextmanager
def any_screen() -> Iterator[dict[str, str]]:
    """Gives the environment variables for the user's screen, or else for a virtual one."""
    if has_screen():
        yield {}
    else:
        with virtual_screen() as variables:
            yield variables


@contextlib.contextmanager
def virtual_screen() -> Iterator[dict[str, str]]:
    if not shutil.which("Xvfb"):
        raise missing_xvfb()
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1920x1080x24"]
    with (
        contextlib.closing(Reaper()) as reaper,
        subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True, **OWN_GROUP
        ) as server,
    ):
        reaper.watch(server.pid)
        try:
            assert server.stdout
            ready = select.select([server.stdout], [], [], XVFB_SECONDS)[0]
            if not ready or not (number := server.stdout.readline().strip()):
                raise LaunchError("Xvfb did not start.\nRun it by hand to see why.")
            shaders = os.environ.get("MESA_SHADER_CACHE_DIR", str(cache_folder()))
            yield {"DISPLAY": f":{number}", "MESA_SHADER_CACHE_DIR": shaders}
        finally:
            server.terminate()
            reaper.forget(server.pid)
