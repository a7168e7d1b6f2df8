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


NAMES = sorted({*USUAL_NAMES.split(), *private_names()})


@pytest.mark.slow
def test_a_games_classes_may_have_the_names_that_the_addon_uses_inside(editor, tmp_path):
    project = addon.new_project(tmp_path / "game", addon.STARTER)
    for number, name in enumerate(NAMES):
        (project / f"own_{number}.gd").write_text(f"class_name {name}\nextends Node\n")
    addon.install(project)
    with GameEnv(project) as env:
        env.reset(seed=0)
        observation, *_ = env.step(env.action_space.sample())
    assert observation["to_goal"].shape == (2,)


def test_a_games_autoloads_may_have_them_too(project, configure):
    (project / "own.gd").write_text("extends Node\n")
    autoloads = "".join(f'{name}="*res://own.gd"\n' for name in NAMES)
    with GameEnv(configure(f"[autoload]\n{autoloads}")) as env:
        env.reset(seed=0)
        assert env.step([0])[1] == 3
