"""From an empty folder to an agent that plays in an exported game, with no Python."""

import json
import re
import shlex
import shutil
import subprocess
from statistics import fmean

from support import GAMES, ROOT, gdrl

from gdrl.envs import catalog


def edit(file, old, new):
    text = file.read_text()
    assert old in text
    file.write_text(text.replace(old, new))


def prepare_to_ship(project):
    """What a person does in the inspector, and a subclass that prints returns."""
    scene = (project / "main.tscn").read_text()
    settings = 'control_mode = 2\nonnx_model_path = "res://policy.onnx"\n'
    scene = re.sub(r'(name="Sync".*\nscript = .*\n)(onnx.*\n)?', rf"\1{settings}", scene)
    (project / "main.tscn").write_text(scene)
    shutil.copy(GAMES / "scorer.gd", project)
    edit(project / "arena.tscn", "res://agent.gd", "res://scorer.gd")


def returns_of(build, episodes, frames, variables):
    """Of each agent's first few episodes, in a process that can find no other program."""
    command = [build, "--headless", "--fixed-fps", "60", "--quit-after", str(frames)]
    output = subprocess.check_output(command, cwd=build.parent, env=variables, text=True)
    rows = re.findall(r"RETURN \d+ (\d+) (\S+)", output)
    return [float(value) for episode, value in rows if int(episode) < episodes]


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


def test_the_tutorials_commands_ship_an_agent(editor, tmp_path):
    text = (ROOT / "docs" / "tutorial.md").read_text(encoding="utf-8")
    # A block of type `sh` runs here. Those of type `console` need a person, or the network.
    lines = "".join(re.findall(r"```sh\n(.*?)```", text, re.DOTALL)).splitlines()
    for program, *words in map(shlex.split, lines):
        assert program == "gdrl"
        if words[0] == "build":
            prepare_to_ship(tmp_path / "my_game")
        gdrl(*words, cwd=tmp_path)
    for snippet in re.findall(r"```gdscript\n(.*?)```", text, re.DOTALL):
        assert snippet in (tmp_path / "my_game" / "agent.gd").read_text()
    build = tmp_path / "shipped" / "my_game.x86_64"
    returns = returns_of(build, 10, 5000, {"HOME": str(tmp_path)})
    assert len(returns) == 40 and fmean(returns) > 1.1
    assert "not an empty folder" in gdrl("new", "my_game", cwd=tmp_path, code=1)
