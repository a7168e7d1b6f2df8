"""A game's own classes and autoloads, which Godot may prefer to the addon's private names."""

import re

import pytest

from gdrl.engine_plugin.godot import addon
from gdrl.wrappers.gym import GameEnv

USUAL_NAMES = "Agent Bot Connection Graph Layout Mode Part Policy Session Space Stage State Team"


def private_names():
    """All that the addon declares with a capital, but for its nodes' own names."""
    code = "".join(file.read_text() for file in addon.SOURCE.rglob("*.gd"))
    return set(re.findall(r"(?m)^\s*(?:enum|class|const) ([A-Z]\w*)", code))


@pytest.mark.parametrize("kind", ["class", "autoload"])
def test_a_game_may_use_the_names_that_the_addon_uses_inside(editor, tmp_path, kind):
    project = addon.new_project(tmp_path / "game", addon.STARTER)
    (project / "own.gd").write_text("extends Node\n")
    for number, name in enumerate(sorted({*USUAL_NAMES.split(), *private_names()})):
        if kind == "class":
            (project / f"own_{number}.gd").write_text(f"class_name {name}\nextends Node\n")
        else:
            with (project / "project.godot").open("a") as settings:
                settings.write(f'\n[autoload]\n{name}="*res://own.gd"\n')
    addon.install(project)
    with GameEnv(project) as env:
        env.reset(seed=0)
        observation, *_ = env.step(env.action_space.sample())
    assert observation["to_goal"].shape == (2,)
