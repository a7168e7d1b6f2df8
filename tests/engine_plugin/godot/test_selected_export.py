"""An export of selected scenes or resources, which names neither the addon nor a policy."""

import re
import shutil

from playing import assert_played_by, play

from gdrl.bridge.process import godot

PRESET = """[preset.0]
name="Selected"
platform="Linux"
runnable=true
export_filter="resources"
export_files=PackedStringArray("res://main.tscn", "res://cases/diary.gd")
include_filter=""
exclude_filter=""
[preset.0.options]
binary_format/embed_pck=false
"""
UID = "uid://bot1"


def test_it_plays_with_the_policies_that_its_scenes_and_scripts_name(
    lab, editor, project, write_policy, tmp_path
):
    in_scene, in_script = write_policy("ppo mixed"), write_policy("recurrent")
    for name, policy in {"scene": in_scene, "script": in_script, "unused": in_scene}.items():
        shutil.copy(policy, project / f"{name}.onnx")
    # The editor stores a file that is chosen in the inspector by its uid.
    (project / "scene.onnx.import").write_text(f'[remap]\nimporter="gdrl.onnx"\nuid="{UID}"\n')
    scene, stored = project / "main.tscn", rf'\g<0>\nonnx_model_path = "{UID}"'
    scene.write_text(re.sub(r'name="Sync".*\nscript = .*', stored, scene.read_text()))
    with (project / "cases" / "diary.gd").open("a") as script:
        script.write('const RIVAL := "res://script.onnx"\n')
    (project / "export_presets.cfg").write_text(PRESET)
    build = shutil.copy(lab, tmp_path / f"game{lab.suffix}")
    pack = build.with_suffix(".pck")
    done = godot.run_editor(editor, ["--path", project, "--export-pack", "Selected", pack])
    assert "ERROR" not in done.stdout, done.stdout

    output, (first, second) = play(build, UID, Agent1={"onnx_model_path": "res://script.onnx"})
    assert "ERROR" not in output and len(first[1]) == len(second[1]) == 15
    assert_played_by(in_scene, first[1])
    assert_played_by(in_script, second[1])
    assert pack.read_bytes().count(in_scene.read_bytes()) == 1, "unused.onnx is in the pack"
