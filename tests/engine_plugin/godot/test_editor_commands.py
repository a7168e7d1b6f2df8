"""The command lines that the editor plugin writes: that of Play, and that which installs gdrl."""

import socket
import sys
import threading

import msgpack
import pytest
from support import run_script

FULL_SPEED = ["--fixed-fps", "60", "--gdrl-fixed-fps"]
PLAY = """extends SceneTree
func _init():
	var arguments := load("res://addons/gdrl/editor/play_arguments.gd")
	var given := OS.get_cmdline_user_args()
	var ask := func(scene): return arguments.for_scene(scene, ["--verbose", "--", "own"])
	print("ANSWER ", JSON.stringify(Array(given).map(ask)))
	quit()
"""
INSTALL = """extends SceneTree
func _init():
	var command := load("res://addons/gdrl/editor/panel/install_command.gd")
	var ask := func(uv): return command.text("res://none.whl", uv, "").split("\\n")[-1]
	print("ANSWER ", JSON.stringify(Array(OS.get_cmdline_user_args()).map(ask)))
	quit()
"""


def write_scene(project, name, base, *nodes):
    """Its nodes may instance `base` as ExtResource("base")."""
    head = f'[gd_scene format=3]\n[ext_resource type="PackedScene" path="res://{base}" id="base"]'
    (project / name).write_text("\n".join([head, *nodes, ""]))
    return f"res://{name}"


def test_play_heeds_the_last_scene_that_overrides_the_control_mode(project):
    inherit, sync = '[node name="Main" instance=ExtResource("base")]', '[node name="Sync" parent='
    nest = '[node name="Top" type="Node"]\n[node name="In" parent="." instance=ExtResource("base")]'
    trains = {
        "res://main.tscn": True,
        write_scene(project, "a.tscn", "main.tscn", inherit, f'{sync}"."]\ncontrol_mode=2'): False,
        write_scene(project, "b.tscn", "a.tscn", inherit): False,
        write_scene(project, "c.tscn", "b.tscn", inherit, f'{sync}"."]\ncontrol_mode=1'): True,
        write_scene(project, "d.tscn", "c.tscn", nest, f'{sync}"In"]\ncontrol_mode=0'): False,
        write_scene(project, "e.tscn", "a.tscn", nest, f'{sync}"In"]\ncontrol_mode=1'): True,
    }
    (project / "play.gd").write_text(PLAY)
    with socket.socket() as nobody, pytest.MonkeyPatch.context() as patch:
        nobody.bind(("127.0.0.1", 0))
        patch.setenv("GDRL_PORT", str(nobody.getsockname()[1]))
        answers = run_script(project, "play.gd", *trains)
    assert answers == [["--verbose", *FULL_SPEED * own, "--", "own"] for own in trains.values()]


def test_play_for_a_waiting_trainer_gets_a_sandbox_and_its_scene_and_arguments(
    project, monkeypatch
):
    welcome = msgpack.packb({"type": "welcome", "scene": "res://main.tscn", "args": ["theirs"]})

    def greet(trainer):
        with trainer.accept()[0] as link:
            link.sendall(len(welcome).to_bytes(4, "little") + welcome)
            while link.recv(4096):
                pass

    (project / "play.gd").write_text(PLAY)
    with socket.create_server(("127.0.0.1", 0)) as trainer:
        monkeypatch.setenv("GDRL_PORT", str(trainer.getsockname()[1]))
        threading.Thread(target=greet, args=[trainer], daemon=True).start()
        (answer,) = run_script(project, "play.gd", "res://no_sync.tscn")
    for_godot = ["--verbose", "--gdrl-sandbox", "--scene", "res://main.tscn", *FULL_SPEED]
    assert answer == [*for_godot, "--", "own", "theirs"]


@pytest.mark.skipif(sys.platform == "win32", reason="its uv is a shell script")
def test_the_install_command_has_only_options_that_the_machines_uv_takes(project, tmp_path):
    plain, small = "uv tool install --force .", "uv tool install --force --torch-backend cpu ."
    expected = {"0.4.30": plain, "0.9.2": plain, "0.9.18": plain, "0.9.19": small, "0.10.0": small}
    for version in expected:
        (tmp_path / version).write_text(f"#!/bin/sh\necho 'uv {version} (Homebrew)'\n")
        (tmp_path / version).chmod(0o755)
    (project / "install.gd").write_text(INSTALL)
    answers = run_script(project, "install.gd", *(tmp_path / version for version in expected))
    assert answers == list(expected.values())
