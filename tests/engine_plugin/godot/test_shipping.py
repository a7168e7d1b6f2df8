"""From an empty folder to an agent that plays in an exported game, with no Python."""

import json
import os
import re
import shutil
import subprocess
from statistics import fmean

import pytest
from manual import blocks, commands
from support import GAMES, gdrl, metrics

from gdrl.bridge.process.screen import any_screen
from gdrl.envs import catalog


def edit(file, old, new):
    text = file.read_text()
    assert old in text
    file.write_text(text.replace(old, new))


def prepare_to_ship(project, arena="arena.tscn"):
    """What a person does in the inspector, and a subclass that prints returns."""
    scene = (project / "main.tscn").read_text()
    settings = 'control_mode = 2\nonnx_model_path = "res://policy.onnx"\n'
    scene = re.sub(r'(name="Sync".*\nscript = .*\n)(onnx.*\n)?', rf"\1{settings}", scene)
    (project / "main.tscn").write_text(
        scene.replace("spacing =", "count_when_watched = 16\nspacing =")
    )
    # So that its episodes are those that gdrl eval scores.
    limit = "\nfunc _init():\n\t_Session._Report.send_to(RefCounted.new())\n"
    (project / "scorer.gd").write_text((GAMES / "scorer.gd").read_text() + limit)
    edit(project / arena, "res://agent.gd", "res://scorer.gd")


def returns_of(build, episodes, frames, variables, flags=("--headless",)):
    """Of each agent's first few episodes, in a process that can find no other program."""
    command = [build, *flags, "--fixed-fps", "60", "--quit-after", str(frames)]
    output = subprocess.check_output(command, cwd=build.parent, env=variables, text=True)
    rows = re.findall(r"RETURN \d+ (\d+) (\S+)", output)
    return [float(value) for episode, value in rows if int(episode) < episodes]


@pytest.mark.slow
def test_shipped_chase_scores_within_the_interval_of_gdrl_eval(editor, tmp_path):
    project, run = catalog.example("chase").copy_to(tmp_path / "chase"), tmp_path / "run"
    gdrl("train", "--example", "chase", "--run-dir", run, "--timesteps", 60_000)
    low, high = json.loads(gdrl("eval", run, "--episodes", 96, "--json"))["return_interval"]
    gdrl("export", run, "-o", project)
    prepare_to_ship(project)
    gdrl("build", project, "-o", tmp_path / "empty" / "chase.x86_64", "--release")
    shutil.rmtree(project), shutil.rmtree(run)
    variables = {"HOME": str(tmp_path), "SCORER_SEED": "1000"}
    returns = returns_of(tmp_path / "empty" / "chase.x86_64", 6, 6 * 970, variables)
    assert len(returns) == 96 and -2 < low < fmean(returns) < high


@pytest.mark.slow
def test_lookout_is_learned_from_its_camera_and_plays_in_the_shipped_game(editor, tmp_path):
    project, run = catalog.example("lookout").copy_to(tmp_path / "lookout"), tmp_path / "run"
    gdrl("train", "--example", "lookout", "--run-dir", run, "--timesteps", 16_000)
    assert metrics(run)[0]["stats/success"] < 0.6 and metrics(run)[-1]["stats/success"] > 0.9
    gdrl("export", run, "-o", project)
    prepare_to_ship(project, "yard.tscn")
    gdrl("build", project, "-o", tmp_path / "lookout.x86_64", "--release")
    flags = ["--disable-render-loop", "--gdrl-unseen", "--audio-driver", "Dummy"]
    with any_screen() as screen:
        returns = returns_of(tmp_path / "lookout.x86_64", 1, 420, os.environ | screen, flags)
    assert len(returns) == 16 and fmean(returns) > 0.9


@pytest.mark.slow
def test_the_tutorials_commands_ship_an_agent(editor, tmp_path):
    for program, *words in commands("tutorial", "sh"):
        assert program == "gdrl"
        if words[0] == "build":
            prepare_to_ship(tmp_path / "my_game")
        gdrl(*words, cwd=tmp_path)
    for snippet in blocks("tutorial", "gdscript"):
        assert snippet in (tmp_path / "my_game" / "agent.gd").read_text()
    build = tmp_path / "shipped" / "my_game.x86_64"
    returns = returns_of(build, 10, 5000, {"HOME": str(tmp_path)})
    assert len(returns) == 40 and fmean(returns) > 1.1
    assert "not an empty folder" in gdrl("new", "my_game", cwd=tmp_path, code=1)
