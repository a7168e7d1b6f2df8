"""Play and Stop in the real editor, and its configuration warnings."""

import shutil
import sys
import time

import pytest
from editors import open_editor
from support import (
    GDRL,
    free_port,
    gdrl,
    metrics,
    need,
    run_script,
    wait_until,
)

from gdrl.bridge.process import godot


@pytest.mark.skipif(sys.platform != "linux", reason="needs Xvfb")
@pytest.mark.timeout(600)
@pytest.mark.slow
def test_play_trains_stop_saves_and_a_breakpoint_is_no_timeout(editor, spawn, tmp_path):
    need("Xvfb"), need("xdotool")
    project, run, port = tmp_path / "game", tmp_path / "run", free_port()
    gdrl("new", project)
    scene, agent = project / "main.tscn", project / "agent.gd"
    scene.write_text(scene.read_text().replace("onnx_model", f"port = {port}\nonnx_model"))
    flags = ["--port", port, "--run-dir", run, "--timesteps", "1e7", "--set", "env.timeout=1"]
    with open_editor(editor, project, spawn) as window:
        # A busy editor takes F5 before it has loaded its plugins.
        wait_until(lambda: "--fixed-fps" in window.play().cmdline() or window.stop(), 120)
        trainer = spawn(*GDRL, "train", *flags, "--set", "hyperparameters.n_steps=64")
        wait_until(lambda: "steps/s" in trainer.log.read_text(), 120)
        window.stop()
        wait_until(lambda: "Play again continues" in trainer.log.read_text())
        stopped_at = metrics(run)[-1]["step"]

        pause = [
            "reward += 100.0",
            "if Engine.get_physics_frames() > 3000:",
            '\tprint("paused")',
            "\tbreakpoint",
        ]
        agent.write_text(agent.read_text().replace("reward += 1.0", "\n\t\t".join(pause)))
        window.play()
        wait_until(lambda: "paused" in window.process.log.read_text(), 240)
        time.sleep(4)
        assert trainer.poll() is None and "Error" not in trainer.log.read_text()
        window.stop()
        wait_until(lambda: trainer.log.read_text().count("Play again continues") == 2)
    assert f"Resuming at step {stopped_at:,}" in trainer.log.read_text()
    assert metrics(run)[-1]["episode_return"] > 5
    assert "SCRIPT ERROR" not in window.process.log.read_text()


@pytest.mark.skipif(sys.platform != "linux", reason="needs Xvfb")
@pytest.mark.timeout(600)
@pytest.mark.slow
def test_play_starts_in_the_trainers_scene_with_its_arguments(
    editor, ordinary, spawn, tmp_path, monkeypatch
):
    need("Xvfb"), need("xdotool")
    project = shutil.copytree(ordinary("start").with_name("project"), tmp_path / "game")
    port = free_port()
    monkeypatch.setenv("GDRL_PORT", str(port))
    flags = ["--port", port, "--scene", "level.tscn", "--game-arg", "two words"]
    trainer = spawn(*GDRL, "train", *flags, "--timesteps", "1e7")
    with open_editor(editor, project, spawn) as window:
        # A busy editor takes F5 before it has loaded its plugins.
        wait_until(lambda: "res://level.tscn" in window.play().cmdline() or window.stop(), 120)
        assert window.games()[0].cmdline()[-2:] == ["--", "two words"]
        wait_until(lambda: "steps/s" in trainer.log.read_text(), 120)
    assert "SCRIPT ERROR" not in window.process.log.read_text()


def test_the_scenes_mistakes_show_as_configuration_warnings(project):
    alone, bare, sound, no_policy, blind = run_script(project, "warnings.gd")
    assert "no AIController2D or AIController3D" in alone[0] and sound == []
    assert bare[0].startswith("Agent needs get_obs(), get_action_space(), set_action().")
    assert "res://gone.onnx, which does not exist" in no_policy[0] and "sees nothing" in blind[0]


def test_the_script_template_makes_a_valid_controller(project):
    for base in ("AIController2D", "AIController3D"):
        template = (project / "script_templates" / base / "agent.gd").read_text()
        (project / "made.gd").write_text(template.replace("_BASE_", base))
        check = ["--path", project, "--check-only", "--script", "made.gd"]
        assert godot.run_editor(godot.find_editor(), check).returncode == 0
