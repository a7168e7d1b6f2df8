"""`gdrl new --agent`, and the guide that is built around it."""

import json
import re
import subprocess

import pytest
from manual import commands
from support import gdrl, slow

from gdrl.bridge.process import godot
from gdrl.engine_plugin.godot import addon, export
from gdrl.envs import catalog

ORCHARD = catalog.example("orchard").folder


@pytest.mark.parametrize("whole", [False, slow(True)])
def test_the_guide_leads_from_an_untouched_game_to_a_bot_in_its_build(editor, tmp_path, whole):
    project = tmp_path / "my_game"
    addon.copy_files(ORCHARD, project)
    for file in (*project.glob("train*"), *project.glob("bot*"), project / "ppo.yaml"):
        file.unlink()
    settings = project / "project.godot"
    settings.write_text(settings.read_text() + "[physics]\ncommon/physics_ticks_per_second=120\n")
    before = {file: file.read_bytes() for file in project.iterdir()}
    new, check, train, *rest = (line[1:] for line in commands("add-a-bot", "sh"))

    assert "[move_left, move_right]" in gdrl(*new, cwd=tmp_path)
    assert [file for file, was in before.items() if file.read_bytes() != was] == [settings]
    scene, script = project / "train.tscn", project / "train_agent.gd"
    assert "action_repeat = 12" in scene.read_text() and "TODO" not in script.read_text()
    assert "exists already" in gdrl(*new, cwd=tmp_path, code=1)

    assert "with Q_LAMBDA" in gdrl(*train, "--timesteps", 1, cwd=tmp_path)
    stored = (tmp_path / "runs" / "bot" / "config.yaml").read_text()
    assert "algorithm: q_lambda" in stored and "gamma: 0.97\n" in stored
    if not whole:
        return

    findings = json.loads(gdrl(*check, "--steps", 20, "--json", cwd=tmp_path))["findings"]
    assert [one["subject"] for one in findings if one["level"] == "fault"] == []
    passed = {one["subject"] for one in findings if one["level"] == "ok"}
    assert {"display", "reset", "release"} <= passed
    for words in rest:
        gdrl(*words, *(["--episodes", 2] if words[0] == "eval" else []), cwd=tmp_path)

    shipped = 'reload_on_reset = true\ncontrol_mode = 2\nonnx_model_path = "res://bot.onnx"'
    scene.write_text(scene.read_text().replace("reload_on_reset = true", shipped))
    wider = "window/size/window_width_override=1280"
    text = settings.read_text().replace('window/stretch/mode="canvas_items"', wider)
    settings.write_text(text.replace("menu.tscn", "train.tscn"))
    report = "print(action, get_viewport_rect().size.x, ' ', get_obs().position.x)"
    script.write_text(f"{script.read_text()}\n\nfunc set_action(action):\n\t{report}\n")
    godot.skip_import(project)
    build = export.build(project, tmp_path / "game.x86_64", release=True)
    command = [build, "--headless", "--fixed-fps", "60", "--quit-after", "63"]
    decisions = re.findall(
        r"input_0.*}(.*)", subprocess.check_output(command, text=True, timeout=60)
    )
    # The player starts at 320, which is half of the width that the bot learned in.
    assert len(decisions) == 11 and decisions[0] == "1280.0 0.5"
