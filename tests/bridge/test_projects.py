"""Which editor a project gets, and what stops it before it trains with parts missing."""

import os
import signal
import sys

import pytest
from support import GAMES, gdrl

from gdrl.bridge.errors import LaunchError
from gdrl.bridge.process import godot
from gdrl.engine_plugin.godot import addon
from gdrl.wrappers.gym import GameEnv

USE = '[ext_resource type="{}" path="res://{}" id="part"]\n\n[node name="Main"'
EXTENSION = '[configuration]\nentry_symbol="x"\ncompatibility_minimum="4.2"\n[libraries]\n'


def use(project, name, kind):
    scene = project / "main.tscn"
    text = scene.read_text().replace('[node name="Main"', USE.format(kind, name), 1)
    scene.write_text(text + 'metadata/part = ExtResource("part")\n')


def assert_stopped(project, name, remedy):
    output = gdrl("bench", "--env-path", project, "--seconds", 0.01, code=1)
    assert f"res://{name}" in output and remedy in output


@pytest.mark.parametrize(
    ("name", "content", "kind", "remedy"),
    [
        ("my hill.blend", "junk", "PackedScene", "Install Blender"),
        ("Player.cs", "class Player {}", "Script", ".NET edition"),
    ],
)
@pytest.mark.slow
def test_a_part_that_needs_another_program_stops_the_game(project, name, content, kind, remedy):
    (project / name).write_text(content)
    use(project, name, kind)
    assert_stopped(project, name, remedy)


@pytest.mark.slow
def test_a_broken_picture_or_extension_stops_the_game_only_if_the_game_uses_it(project):
    scene = (project / "main.tscn").read_text()
    files = {"tile.png": "junk", "fast.gdextension": EXTENSION, "Unused.cs": "class Unused {}"}
    for name, content in files.items():
        (project / name).write_text(content)
    use(project, "tile.png", "Texture2D")
    assert_stopped(project, "tile.png", "git lfs pull")

    (project / "main.tscn").write_text(scene)
    (project / ".godot" / "gdrl_imported").write_text("")
    assert_stopped(project, "fast.gdextension", "library for this system")

    (project / "fast.gdextension").unlink(), (project / ".godot" / "extension_list.cfg").unlink()
    assert "steps/s" in gdrl("bench", "--env-path", project, "--seconds", 0.01, "--instances", 1)


def test_a_scene_that_has_lost_a_file_is_stopped(project):
    use(project, "gone.png", "Texture2D")
    (project / ".godot" / "gdrl_imported").write_text("")
    assert "needs res://gone.png" in gdrl("bench", "--env-path", project, code=1)


@pytest.mark.skipif(sys.platform != "linux", reason="its editors are shell scripts")
def test_a_project_gets_the_editor_of_its_version_or_is_told(tmp_path, monkeypatch, caplog):
    places = {
        "4.6.3.stable": "cache/godot/godot",
        "4.7.stable": "cache/godot-4.7/godot",
        "4.5.1.stable.mono": "Downloads/Godot_v4.5.1_mono/Godot_v4.5.1-stable_mono_linux.x86_64",
    }
    for version, place in places.items():
        (file := tmp_path / place).parent.mkdir(parents=True)
        file.write_text(f"#!/bin/sh\necho {version}.official\n")
        file.chmod(0o755)
    for name, value in {"GODOT": "", "PATH": "", "HOME": tmp_path}.items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.setenv("GDRL_CACHE", str(tmp_path / "cache"))
    addon.copy_files(addon.STARTER, project := tmp_path / "game")

    def chosen(version):
        features = f'[application]\nconfig/features=PackedStringArray("{version}", "Mobile")\n'
        (project / "project.godot").write_text(features)
        return godot.version_of(godot.find_editor(project))

    assert [chosen(own) for own in ("4.6", "4.7", "4.5")] == list(places) and not caplog.text
    assert chosen("4.9") == "4.6.3.stable" and "godot install --version 4.9" in caplog.text
    (project / "Player.cs").touch()
    (project / "player.gd").write_text('const PLAYER := preload("res://Player.cs")')
    assert chosen("4.6").endswith(".mono")
    with pytest.raises(LaunchError, match=r"\.NET SDK"):
        godot.import_if_needed(godot.find_editor(project), project)


@pytest.mark.skipif(sys.platform == "win32", reason="its editor is a shell script")
def test_a_server_that_the_editor_leaves_running_is_not_waited_for(tmp_path):
    (editor := tmp_path / "godot").write_text("#!/bin/sh\nsleep 100 &\necho $!\n")
    editor.chmod(0o755)
    os.kill(int(godot.run_editor(editor, [], seconds=20).stdout), signal.SIGKILL)


def test_a_game_is_stopped_only_if_it_goes_on_without_its_csharp(tmp_path):
    """There is no .NET Godot here, so a script prints what that prints, and then plays."""

    def game(error):
        code = (GAMES / "python" / "corridor.py").read_text()
        (tmp_path / "game.py").write_text(f"print({f'ERROR: {error}'!r})\n{code}")
        return GameEnv(tmp_path / "game.py")

    with game(".NET: Failed to load hostfxr") as env:
        assert env.reset()[0]["steps"] == 0
    cause = "Cannot instantiate C# script because the associated class could not be found."
    with pytest.raises(LaunchError, match=r"res://My Player\.cs did not load"):
        game(f"{cause} Script: 'res://My Player.cs'. Make sure")
