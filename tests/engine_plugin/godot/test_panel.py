"""The gdrl panel in the real editor, from an unzipped addon to a policy that plays."""

import shutil
import sys
import zipfile
from pathlib import Path

import psutil
import pytest
from editors import add_remote_control, enable_plugin, open_editor
from support import GAMES, descendants, gdrl, is_alive, metrics, need, wait_until

from gdrl.engine_plugin.godot import addon
from gdrl.training.run.folder import RunFolder

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="needs Xvfb"),
    pytest.mark.timeout(600),
]

TEXT = "EditorInterface.get_script_editor().get_current_editor().get_base_editor()"
HISTORY = (
    "var all = EditorInterface.get_editor_undo_redo()\n"
    "all.get_history_undo_redo(all.get_object_history_id(root))"
)
SYNC = '[root.get_node("Sync").control_mode, root.get_node("Sync").onnx_model_path]'
GDRL = Path(sys.executable).with_name("gdrl")


@pytest.fixture
def window(editor, spawn, tmp_path, monkeypatch, request):
    """The starter's game with the zip unpacked in it, on a machine that seems to have no Python."""
    need("Xvfb"), need("xdotool")
    project = tmp_path / "my $(game); ü"
    addon.copy_files(addon.STARTER, project)
    (project / "ppo.yaml").write_text("timesteps: 1e7\nenv: {instances: 1}\n")
    gdrl("addon", "zip", "-o", tmp_path / "addon.zip")
    zipfile.ZipFile(tmp_path / "addon.zip").extractall(tmp_path / "unzipped")
    shutil.move(*tmp_path.glob("unzipped/*/addons"), project)
    add_remote_control(project)
    # Before the plugin can be enabled by hand, the editor has to settle, and that takes long.
    if not (by_hand := request.node.get_closest_marker("slow")):
        enable_plugin(project, "gdrl")
    # The editor in gdrl's cache would keep its settings there, for every later test.
    private = Path(shutil.copy(editor, tmp_path))
    monkeypatch.setenv("HOME", str(tmp_path))

    def without_python(*words, env):
        return spawn(*words, env=env | {"PATH": ""})

    with open_editor(private, project, without_python) as opened:
        opened.project = project
        if by_hand:
            opened.wait_until_idle()
            opened.run('EditorInterface.set_plugin_enabled("gdrl", true)')
        opened.show_panel()
        yield opened
    output = opened.process.log.read_text()
    assert "addons/gdrl" not in output and "SCRIPT ERROR" not in output, output


def choose(window, path):
    window.wait_for("panel.installation.problem and not panel.installation.is_searching")
    window.run(f'panel.installation.choose("{path}")')
    window.wait_for("not panel.installation.is_searching")
    return window.ask("[panel.installation.problem, panel.installation.remedy]")


def type_in_agent(window, old, new):
    """It is left unsaved."""
    window.run('EditorInterface.edit_script(load("res://agent.gd"))')
    window.run(f"{TEXT}.text = {TEXT}.text.replace('{old}', '{new}')")


def watched_games(window):
    commands = (own.cmdline() for own in descendants(window.process.pid) if is_alive(own))
    return [own for own in commands if "--fixed-fps" in own and "--headless" not in own]


def test_from_train_to_a_policy_that_plays_and_a_crash_that_loses_nothing(window, tmp_path):
    run = window.project / "runs" / "main-1"
    problem, remedy = choose(window, tmp_path / "nowhere")
    assert "is not a file" in problem and Path(remedy.split('"')[-2]).is_file()
    for version, advice in (("0.0.9", "Update gdrl"), ("7.0.0", "Update the addon")):
        other = tmp_path / f"gdrl-{version}"
        other.write_text(f"""#!/bin/sh\necho '{{"event": "version", "gdrl": "{version}"}}'\n""")
        other.chmod(0o755)
        assert advice in choose(window, other)[0]
    choose(window, GDRL)

    type_in_agent(window, "reward += 1.0", 'add_reward(1.0, "goal")')
    window.click("panel.train_button")
    window.wait_for('panel.view.chart.curves.get("  goal", []).size() > 1')
    window.click("panel.stop_button")
    window.wait_for("panel.run_list.runs")
    said = window.ask("panel.view.status.text")
    assert said.startswith("Stopped. The run is saved. As it ships, the bot scores ")
    step = RunFolder(run).steps_done()
    assert step == metrics(run)[-1]["step"] == window.ask("panel.run_list.current().step")

    beside = shutil.copytree(run, tmp_path / "runs" / "main-1")
    foreign = shutil.copytree(run, tmp_path / "runs" / "foreign") / "config.yaml"
    foreign.write_text(foreign.read_text().replace("main.tscn", "../other/main.tscn"))
    window.run("panel._list_runs()")
    window.wait_for("panel.run_list.runs.size() > 1")
    assert {own["run"] for own in window.ask("panel.run_list.runs")} == {str(run), str(beside)}
    assert window.ask("panel.run_list.current().run") == str(run)

    window.click("panel.run_list.buttons.use")
    window.wait_for(f"root != null and {SYNC}[0] == 2")
    used = [2, f"res://policies/main-1-{step}.onnx"]
    assert window.ask(SYNC) == used
    window.run(f"{HISTORY}.undo()")
    assert window.ask(SYNC) == [1, "res://policy.onnx"]
    window.run(f"{HISTORY}.redo()")
    assert window.ask(SYNC) == used
    type_in_agent(window, "move = Vector2(action", 'print("acts"); move = Vector2(action')
    window.run("EditorInterface.play_current_scene()")
    wait_until(lambda: "acts" in window.process.log.read_text(), 120)
    window.run("EditorInterface.stop_playing_scene()")

    window.click("panel.run_list.buttons.resume")
    wait_until(lambda: metrics(run)[-1]["step"] > step, 120)
    children = descendants(window.process.pid)
    window.process.kill()
    wait_until(lambda: not any(map(is_alive, children)))
    assert RunFolder(run).steps_done() == metrics(run)[-1]["step"] > step


@pytest.mark.slow
def test_an_error_links_to_its_line_and_watching_and_closing_leave_no_process(window):
    choose(window, GDRL)
    type_in_agent(window, 'return {"to_goal"', 'goal.nothing(); return {"to_goal"')
    window.click("panel.check_button")
    window.wait_for('panel.view.status.text == "The check found a fault."')
    window.run(f"{TEXT}.set_caret_line(0)")
    window.run("panel.messages.meta_clicked.emit(panel.messages.messages[0].locations[0])")
    window.wait_for(f'"nothing" in {TEXT}.get_line({TEXT}.get_caret_line())', 10)

    type_in_agent(window, "goal.nothing(); ", "")
    window.click("panel.train_button")
    window.wait_for("panel.view.chart.curves")
    window.click("panel.stop_button")
    window.click("panel.run_list.buttons.watch")
    wait_until(lambda: watched_games(window))
    window.run("panel.run_list.buttons.resume.pressed.emit()")
    run = window.project / "runs" / "main-1"
    step = RunFolder(run).steps_done()
    wait_until(lambda: metrics(run)[-1]["step"] > step, 120)
    children = descendants(window.process.pid)
    window.run("panel.get_tree().quit.call_deferred()")
    assert not psutil.wait_procs(children, 60)[1] or not any(map(is_alive, children))
    assert RunFolder(run).steps_done() > step


@pytest.mark.slow
def test_a_game_with_no_agent_is_discovered_corrected_and_given_its_bot(editor, spawn, tmp_path):
    need("Xvfb"), need("xdotool")
    project = shutil.copytree(GAMES / "agentless", tmp_path / "game")
    addon.install(project)
    add_remote_control(project)
    (project / "ppo.yaml").write_text("env: {instances: 1}\n")
    with open_editor(Path(shutil.copy(editor, tmp_path)), project, spawn) as window:
        window.show_panel()
        for run in ("menu-1", "menu-2"):
            window.click("panel.train_button")
            wait_until((project / "runs" / run / "metrics.jsonl").exists, 180)
            window.click("panel.stop_button")
            window.wait_for(f'panel.run_list.current().get("run", "").ends_with("{run}")')
            found = "panel.description.editor.text"
            assert "/root/Global:caught" in window.ask(found)
            window.run(f'{found} = {found}.replace("weight: 0.1", "weight: 0.7")')
        assert "weight: 0.7" in (project / "runs" / "menu-2" / "bot.yaml").read_text()
        window.click("panel.run_list.buttons.use")
        window.wait_for('root != null and root.has_node("Bot")')
        policy = window.ask('root.get_node("Bot").onnx_model_path')
        assert (project / policy.removeprefix("res://")).is_file()


@pytest.mark.slow
def test_a_playtests_finding_opens_its_line_and_plays(editor, spawn, tmp_path, monkeypatch):
    need("Xvfb"), need("xdotool")
    monkeypatch.setenv("BUGS", "credits")
    project = shutil.copytree(GAMES / "caves", tmp_path / "game")
    addon.install(project)
    add_remote_control(project)
    with open_editor(Path(shutil.copy(editor, tmp_path)), project, spawn) as window:
        window.show_panel()
        window.click("panel.playtest_button")
        window.wait_for("panel.finding_list.findings")
        window.click("panel.stop_button")
        window.wait_for('panel.view.status.text == "The playtest has 1 finding."')
        tree = "panel.finding_list.tree"
        row = f"{tree}.get_item_area_rect({tree}.get_root().get_child(0))"
        for at in f"{row}.get_center()", f"{row}.end - Vector2(12, 12)":
            point = f"Vector2i({tree}.get_screen_position() + {at})"
            window.xdotool("mousemove", *window.ask(f"[{point}.x, {point}.y]"), "click", 1)
            window.wait_for("EditorInterface.get_script_editor().get_current_editor() != null", 20)
        assert "_credits.text" in window.ask(f"{TEXT}.get_line({TEXT}.get_caret_line())")
        wait_until(lambda: watched_games(window))
    assert "addons/gdrl" not in window.process.log.read_text()
