"""The commands around training."""

import json
import os
import subprocess
import sys

import pytest
from support import gdrl, param_flags

from gdrl.bridge.process.locations import usual_editors
from gdrl.engine_plugin.godot import addon, export
from gdrl.wrappers.gym import GameEnv

OURS = '"res://addons/gdrl/plugin.cfg"'
THEIRS = '"res://addons/other/plugin.cfg"'


def test_the_command_line_and_the_bridge_load_no_heavy_library():
    program = "import sys, gdrl.cli.main, gdrl.bridge.pool; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", program], text=True).split())
    assert not loaded & {"torch", "gymnasium", "pydantic", "matplotlib", "platformdirs"}


def test_version_and_examples():
    assert gdrl("--version").startswith("gdrl 0.")
    assert {"chase", "platformer"} <= set(gdrl("examples").split())
    assert "Choose from: chase" in gdrl("bench", "--example", "chess", code=1)


def test_bench_prints_json_alone(lab):
    flags = ["--seconds", 0.2, "--instances", 2, "--json", *param_flags(case="values", agents=3)]
    result = json.loads(gdrl("bench", "--env-path", lab, *flags))
    assert result["agent_steps_per_second"] > 0 and result["agents"] == 6
    assert sum(result["time_shares"].values()) == pytest.approx(1, abs=0.01) and result["advice"]


@pytest.mark.parametrize(
    ("plugins", "expected"),
    [
        ("", OURS),
        ("[editor_plugins]\n\nenabled=PackedStringArray()\n", OURS),
        (f"[editor_plugins]\n\nenabled=PackedStringArray({THEIRS})\n", f"{OURS}, {THEIRS}"),
    ],
)
def test_addon_install_enables_the_plugin_once_and_keeps_the_rest(tmp_path, plugins, expected):
    start = 'config_version=5\r\n\r\n[application]\r\n\r\nconfig/name="Größe"\r\n'.encode()
    (tmp_path / "project.godot").write_bytes(start + plugins.replace("\n", "\r\n").encode())
    gdrl("addon", "install", tmp_path), gdrl("addon", "install", tmp_path)
    settings = (tmp_path / "project.godot").read_bytes()
    assert settings.startswith(start) and settings.count(b"[editor_plugins]") == 1
    assert f"enabled=PackedStringArray({expected})\r\n".encode() in settings
    assert (tmp_path / "addons" / "gdrl" / "sync.gd").is_file()


def test_addon_install_needs_a_project(tmp_path):
    assert "has no project.godot" in gdrl("addon", "install", tmp_path, code=1)


@pytest.mark.slow
def test_a_release_build_runs_and_the_users_presets_are_untouched(project, tmp_path):
    presets = '[preset.0]\nname="Web"\nplatform="Web"\nexport_filter="all_resources"\n'
    presets += 'include_filter="*.level"\nexclude_filter=""\nrunnable=true\n[preset.0.options]\n'
    (project / "export_presets.cfg").write_text(presets)
    (project / "one.level").write_text("a level's data")
    (project / ".godot" / "gdrl_imported").write_text("")
    build = tmp_path / "out" / f"game{export.build_suffix()}"
    gdrl("build", project, "-o", build, "--release", "--for-training")
    assert (project / "export_presets.cfg").read_text() == presets
    assert b"a level's data" in build.with_suffix(".pck").read_bytes()
    with GameEnv(build) as env:
        env.reset()
        assert env.step([0])[1] == 3


@pytest.mark.skipif(any(usual_editors()), reason="gdrl would find the Godot that is installed")
def test_a_missing_or_wrong_godot_names_the_remedy(project, tmp_path):
    bare = {**os.environ, "PATH": "", "GODOT": "", "GDRL_CACHE": str(tmp_path)}
    assert "gdrl godot install" in gdrl("build", project, code=1, env=bare)
    assert "GODOT is set to nowhere" in gdrl(
        "build", project, code=1, env=bare | {"GODOT": "nowhere"}
    )


def test_the_2d_and_3d_controllers_offer_the_same():
    flat, deep = ((addon.SOURCE / f"ai_controller_{n}d.gd").read_text() for n in (2, 3))
    assert flat.replace("2D", "3D").replace("_2d.svg", "_3d.svg") == deep
