"""A game's own global classes, which Godot prefers to the addon's constants of the same name."""

from gdrl.engine_plugin.godot import addon
from gdrl.wrappers.gym import GameEnv

USUAL_NAMES = "Agent Connection Graph Layout Mode Part Policy Session Space Stage State Team"


def test_a_game_may_give_its_classes_the_names_that_the_addon_uses_inside(editor, tmp_path):
    project = addon.new_project(tmp_path / "game", addon.STARTER)
    for name in USUAL_NAMES.split():
        (project / f"own_{name.lower()}.gd").write_text(f"class_name {name}\nextends Node\n")
    with GameEnv(project) as env:
        env.reset(seed=0)
        observation, *_ = env.step(env.action_space.sample())
    assert observation["to_goal"].shape == (2,)
