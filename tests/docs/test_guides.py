"""Runs every command and snippet of the guides, from the state that each guide starts in.

The commands of the tutorial and of Add a bot are followed by tests of their own, which ship a game.
"""

import re
import shutil
import subprocess
import sys

import pytest
from manual import blocks, commands, guides, having, shortened, text_of
from support import GAMES, ROOT, emulator_example, gdrl, metrics, need, slow

from gdrl.bridge.process.screen import virtual_screen
from gdrl.engine_plugin.emulators import loading
from gdrl.engine_plugin.godot import addon
from gdrl.wrappers.gym import GameEnv

ORCHARD = "--env-path=my_game/train.tscn"
#: With these, a guide's GDScript is a whole agent for Orchard. Its info may say if it worked.
PROBES = {
    "add-a-bot": """
func get_info() -> Dictionary:
	return {"worked": done and reward < -0.5}
""",
    "rewards": """
func get_info() -> Dictionary:
	return {"worked": done}
""",
    "levels": "",
    "multi-agent": """
func _process(_delta: float) -> void:
	on_my_turn()
func set_action(action: Dictionary) -> void:
	assert(decide_on_request)
	if action.tool == 0:
		_on_goal(get_parent().get_parent(), get_parent().get_parent().duplicate(0b100))
""",
    "ship-your-bot": """
func get_info() -> Dictionary:
	var seen := get_obs()
	seen.merge({"position": Vector2.ZERO, "velocity": Vector2.ZERO})
	think(seen)
	var before := control_mode
	on_player_left()
	on_player_returned()
	control_mode = before
	return {"worked": policy.error == ""}
""",
}


@pytest.fixture
def orchard(built, tmp_path):
    """Gives the project `my_game`, with the agent that a page's snippets make, if it has any."""
    build = built("orchard", ROOT / "envs" / "orchard", addon.install)

    def copy(page=None):
        project = shutil.copytree(build.parent / "project", tmp_path / "my_game")
        if page:
            code = ["extends AIController2D", *blocks(page, "gdscript"), PROBES[page]]
            (project / "train_agent.gd").write_text("\n".join(code), encoding="utf-8")
            scene = (project / "train.tscn").read_text()
            actions = 'input_actions = [["move_left", "move_right"], "jump"]\nreset_after'
            (project / "train.tscn").write_text(scene.replace("reset_after", actions))
        (project / ".godot" / "gdrl_imported").write_text("")
        return project

    return copy


@pytest.fixture
def run(tmp_path):
    return lambda *words: gdrl(*shortened(words), cwd=tmp_path)


@pytest.fixture
def follow(run, monkeypatch):
    """Runs a page's commands in order, and gives what each printed."""

    def all_of(page):
        lines = commands(page, "sh")
        assert {line[0] for line in lines} == {"gdrl"}
        if not any("--watch" in line for line in lines):
            return [run(*line[1:]) for line in lines]
        need("Xvfb")
        with virtual_screen() as screen, monkeypatch.context() as patch:
            for name, value in screen.items():
                patch.setenv(name, value)
            return [run(*line[1:]) for line in lines]

    return all_of


@pytest.fixture
def train_with(run, tmp_path):
    """Trains with a snippet as the config, and gives the last metrics."""

    def train(block, *words):
        number = len(list(tmp_path.glob("config-*")))
        (config := tmp_path / f"config-{number}.yaml").write_text(block, encoding="utf-8")
        run("train", "--config", config, "--run-dir", f"runs/{number}", *words)
        return metrics(tmp_path / "runs" / str(number))[-1]

    return train


@pytest.mark.parametrize("page", [*guides(), "tutorial", "add-a-bot", "no-code"])
def test_a_guide_has_only_blocks_that_are_run(page):
    """Text is output, or code for a C# game, which cannot run here."""
    assert set(re.findall(r"(?m)^```(.+)", text_of(page))) <= {"sh", "yaml", "gdscript", "text"}
    assert not re.search("(?m)^gdrl ", "".join(blocks(page, "text")))
    assert page in (*PROBES, "tutorial") or not blocks(page, "gdscript")
    assert f"test_{page.replace('-', '_')}" in globals() or page not in guides()


@pytest.mark.parametrize("page", [own for own in PROBES if "worked" in PROBES[own]])
def test_a_guides_gdscript_plays_orchard(orchard, caplog, page):
    with GameEnv(orchard(page) / "train.tscn", seed=0) as env:
        env.reset()
        assert any(env.step({"input_0": 0, "input_1": 0})[-1]["worked"] for _ in range(300))
    assert not [own for own in caplog.records if own.levelname != "INFO"]


@pytest.mark.slow
def test_no_code(editor, follow, tmp_path):
    addon.copy_files(ROOT / "envs" / "orchard", project := tmp_path / "my_game")
    for file in (*project.glob("train*"), *project.glob("bot*")):
        file.unlink()
    trained, _, corrected, scored, *_ = follow("no-code")
    assert "[move_left, move_right]" in trained and "no agent" not in corrected
    assert "mean score" in scored and (project / "bot.onnx").is_file()


@pytest.mark.slow
def test_playtesting(editor, tmp_path, monkeypatch):
    need("Xvfb")
    shutil.copytree(GAMES / "caves", tmp_path / "my_game")
    monkeypatch.setenv("BUGS", "credits")
    *failing, accepting = (shortened(line[1:]) for line in commands("playtesting", "sh"))
    with virtual_screen() as screen:
        monkeypatch.setenv("DISPLAY", screen["DISPLAY"])
        for words in failing:
            assert "_show_credits" in gdrl(*words, code=1, cwd=tmp_path)
    shutil.copytree(tmp_path / "playtests" / "my_game" / "findings", tmp_path / "known_bugs")
    assert '"accepted": true' in gdrl(*accepting, cwd=tmp_path)


def test_editor(follow, tmp_path):
    follow("editor")
    assert (tmp_path / "gdrl.zip").is_file()


@pytest.mark.slow
def test_rewards(orchard, follow, train_with):
    orchard("rewards")
    long = "--set=env.action_repeat=30"
    last = train_with(*blocks("rewards", "yaml"), ORCHARD, long)
    assert last["rewards/time"] == 0 and last["rewards/crash"] == -2
    assert "Trained for" in follow("rewards")[0]


@pytest.mark.slow
def test_exploring(orchard, follow, train_with):
    orchard()
    follow("exploring")
    curious, imitating = (train_with(own, ORCHARD) for own in blocks("exploring", "yaml"))
    assert "train/curiosity_bonus" in curious and "train/gail_logit" in imitating


@pytest.mark.slow
def test_ship_your_bot(orchard, tmp_path):
    """Its runs are long enough to have checkpoints of three strengths."""
    project = orchard()
    more = {"train": ["--timesteps=15_000"], "export": ["--episodes=4"], "eval": ["--episodes=2"]}
    for _, *words in [
        ["gdrl", "train", ORCHARD, "--run-dir=runs/bot"],
        *commands("ship-your-bot", "sh"),
    ]:
        output = gdrl(*words, *more[words[0]], cwd=tmp_path)
    assert {own.name for own in project.glob("bots/*.onnx")} == {
        "easy.onnx",
        "medium.onnx",
        "hard.onnx",
    }
    assert (project / "rival.onnx").is_file() and "so it is" in output


@pytest.mark.slow
def test_experiments(orchard, run, follow, train_with, tmp_path):
    orchard()
    run("train", ORCHARD, "--run-dir=runs/bot")
    follow("experiments")
    assert (tmp_path / "compare.png").is_file()
    resume = ["sweep", "--run-dir=runs/chase-sweep-1", "--resume", "--timesteps=5"]
    assert "keeps its settings" in gdrl(*resume, cwd=tmp_path, code=1)
    goal, space = blocks("experiments", "yaml")
    assert train_with(goal, "--example=chase")["step"]
    (tmp_path / "space.yaml").write_text(space)
    run("sweep", "--example=chase", "--space=space.yaml", "--run-dir=sweep")
    assert (tmp_path / "sweep" / "best.yaml").is_file()


@pytest.mark.slow
def test_levels(orchard, follow, train_with, tmp_path):
    orchard("levels")
    drawn, sets, lessons = blocks("levels", "yaml")
    train_with(drawn, ORCHARD)
    log = (tmp_path / "runs" / "0" / "logs" / "instance-0.log").read_text()
    assert 5 <= float(re.search(r"gravity of (\d+\.\d)", log)[1]) <= 15
    assert "eval/test/episode_return" in train_with(sets, "--example=maze")
    assert "lesson" in train_with(lessons, "--example=maze")
    follow("levels")


@pytest.mark.slow
def test_multi_agent(follow, train_with, tmp_path):
    follow("multi-agent")
    assert (tmp_path / "ttt" / "policy.onnx").is_file()
    own_settings, self_play = blocks("multi-agent", "yaml")
    assert any("runner" in name for name in train_with(own_settings, "--example=tag"))
    assert "elo" in train_with(self_play, "--example=tictactoe")


@pytest.mark.slow
def test_the_gdscript_for_many_agents_takes_turns_and_is_paid_as_a_team(orchard, run):
    scene = orchard("multi-agent") / "train.tscn"
    text = scene.read_text().replace('parent="Player', 'parent="Team/Player')
    team = '[node name="Team" type="Node" parent="."]\nscript = ExtResource("group")\n\n'
    team += '[node name="Player" type="Node" parent="Team"]\n\n[node name="Agent"'
    script = '[ext_resource type="Script" path="res://addons/gdrl/agent_group.gd" id="group"]\n'
    text = text.replace('[node name="Agent"', team).replace("[ext_", f"{script}[ext_", 1)
    scene.write_text(text)
    (scene.parent / ".godot" / "gdrl_imported").write_text("")
    output = run("train", ORCHARD)
    assert re.search(r"reward terms +group 1\n", output) and "Warning" not in output


@pytest.mark.slow
def test_emulators(follow, tmp_path):
    emulator_example("mame"), emulator_example("retro")
    recorder = ROOT / "tests" / "programs" / "retro_movie.py"
    subprocess.check_call([sys.executable, recorder], cwd=tmp_path)
    next(tmp_path.glob("*.bk2")).rename(tmp_path / "run.bk2")
    (tmp_path / "game.yaml").write_text("emulator: retro\ngame: Airstriker-Genesis-v0")
    follow("emulators")
    assert len(list(tmp_path.glob("by_*/*.npz"))) == 2


def test_the_emulators_profile_plays(tmp_path):
    shutil.copy(emulator_example("mame").with_name("duel.nes"), tmp_path)
    (profile := tmp_path / "game.yaml").write_text(*blocks("emulators", "yaml"))
    game = loading.open_game(profile, None, set())
    try:
        assert game.reset(seed=0, options=None)[1] == {"mode": 1, "health": 16, "rival_health": 16}
    finally:
        game.close()


@pytest.mark.slow
def test_migration(editor, follow, tmp_path):
    shutil.copytree(GAMES / "old", tmp_path / "my_game")
    assert "Trained for" in follow("migration")[-1]


@pytest.mark.slow
def test_troubleshooting(editor, follow):
    assert "steps/s" in follow("troubleshooting")[-1]


OTHER_PAGES = having("sh", *guides(), "tutorial", "add-a-bot", "no-code")


@pytest.mark.parametrize("page", [own if own == "plugins" else slow(own) for own in OTHER_PAGES])
def test_another_pages_commands_run(editor, follow, tmp_path, monkeypatch, page):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "minari"))
    shutil.copytree(GAMES / "old", tmp_path / "my_game")
    (tmp_path / "ppo.yaml").write_text("".join(blocks("config", "yaml")))
    (tmp_path / "cart_pole.py").write_text("".join(blocks("plugins", "python")))
    assert any("Trained for" in output for output in follow(page))
