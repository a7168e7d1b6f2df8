"""Opens the real editor under Xvfb, and works it as a person would."""

import contextlib
import json
import os
import shutil
import subprocess
import time
from pathlib import Path

import psutil
from support import GAMES, descendants, free_port, is_alive, wait_until

from gdrl.bridge.process import godot
from gdrl.bridge.process.screen import virtual_screen
from gdrl.engine_plugin.godot import project_settings


class Editor:
    def __init__(self, process, variables):
        self.process, self.variables = process, variables

    def xdotool(self, *words):
        done = subprocess.run(
            ["xdotool", *map(str, words)],
            env=self.variables,
            capture_output=True,
            text=True,
            timeout=30,
        )
        return done.stdout.split()

    def run(self, code):
        """Needs the remote control. The code has `panel`, and the edited scene's `root`."""
        folder = Path(self.variables["REMOTE_CONTROL"])
        (folder / "draft").write_text(code)
        (folder / "draft").rename(folder / "request")
        wait_until(lambda: (folder / "answer").exists() or self.process.poll() is not None, 180)
        assert self.process.poll() is None or (folder / "answer").exists(), (
            self.process.log.read_text()
        )
        return json.loads((folder / "answer").rename(folder / "read").read_text())

    def ask(self, expression):
        return self.run(f"return {expression}")

    def wait_for(self, expression, seconds=120):
        return wait_until(lambda: self.ask(expression), seconds)

    def click(self, button):
        """With the mouse, once the button can be seen and is enabled."""
        self.wait_for(f"{button}.is_visible_in_tree() and not {button}.disabled")
        self.run(f"panel.ensure_control_visible({button})")
        middle = f"{button}.get_screen_position() + {button}.size / 2"
        self.xdotool("mousemove", *self.ask(f"[int(({middle}).x), int(({middle}).y)]"), "click", 1)

    def wait_until_idle(self):
        """At its start, a thread reads every script's help. Godot crashes on a rescan meanwhile."""
        self.wait_for("not EditorInterface.get_resource_filesystem().is_scanning()")
        editor = psutil.Process(self.process.pid)
        wait_until(lambda: editor.cpu_percent(1) < 15, 180)

    def show_panel(self):
        self.wait_for(
            "panel != null and not EditorInterface.get_resource_filesystem().is_scanning()"
        )
        # With no window manager, nobody has granted the size that the editor asked for.
        window = self.ask(
            "str(DisplayServer.window_get_native_handle(DisplayServer.WINDOW_HANDLE))"
        )
        self.xdotool("windowmove", window, 0, 0, "windowsize", window, 1200, 720)
        self.run("panel.reveal()")

    def games(self):
        found = []
        for child in descendants(self.process.pid):
            with contextlib.suppress(Exception):
                found += [child] if is_alive(child) and "--remote-debug" in child.cmdline() else []
        return found

    def press_until(self, key, condition):
        """A press is lost while the editor is busy or lacks the focus."""

        def press():
            for window in self.xdotool("search", "--onlyvisible", "--pid", self.process.pid)[:1]:
                self.xdotool("windowfocus", window, "key", "--window", 0, key)
            deadline = time.monotonic() + 6
            while not condition() and time.monotonic() < deadline:
                time.sleep(0.1)
            return condition()

        return wait_until(press, 180)

    def play(self):
        return self.press_until("F5", self.games)[0]

    def stop(self):
        self.press_until("F8", lambda: not self.games())


@contextlib.contextmanager
def open_editor(program, project, spawn):
    godot.import_if_needed(program, project)
    with virtual_screen() as screen:
        homes = {
            f"XDG_{kind}_HOME": str(project.parent / kind) for kind in ("DATA", "CONFIG", "CACHE")
        }
        ports = ["--lsp-port", free_port(), "--dap-port", free_port()]
        ports += ["--debug-server", f"tcp://127.0.0.1:{free_port()}"]
        # The system's Vulkan driver and the OpenGL driver of Debian's Godot cannot share a cache.
        variables = os.environ | screen | homes | {"MESA_SHADER_CACHE_DISABLE": "true"}
        variables["REMOTE_CONTROL"] = str(project.parent)
        drivers = ["--rendering-driver", "opengl3", "--audio-driver", "Dummy"]
        editor = Editor(
            spawn(program, "--editor", "--path", project, *drivers, *ports, env=variables),
            variables,
        )
        try:
            yield editor
        finally:
            for process in (*editor.games(), editor.process):
                process.kill()


def add_remote_control(project):
    shutil.copytree(GAMES / "remote_control", project / "addons" / "remote_control")
    enable_plugin(project, "remote_control")


def enable_plugin(project, name):
    text = (project / "project.godot").read_text()
    plugin = "editor_plugins/enabled", f"res://addons/{name}/plugin.cfg"
    (project / "project.godot").write_text(project_settings.with_listed(text, *plugin))
