"""Which changes to a game's files make another version of it."""

import pytest

from gdrl.training.config.schema import EnvConfig
from gdrl.training.run import game_version

FILES = {
    "project/project.godot": "",
    "project/player.gd": 'load("res://levels/%d.json"); load("res://map.png")',
    "project/map.png": "",
    "build.x86_64": "#!",
    "build.pck": "",
    "game.py": "import rules",
    "rules.py": "",
}


@pytest.mark.parametrize(
    ("game", "file", "is_edit"),
    [
        ("project", "project/player.gd", True),
        ("project", "project/map.png", True),
        ("project", "project/levels/2.json", True),
        ("project", "project/policy.onnx", False),
        ("project", "project/compare.png", False),
        ("project", "project/ppo.yaml", False),
        ("project", "project/.godot/cache.res", False),
        ("build.x86_64", "build.pck", True),
        ("game.py", "rules.py", True),
        ("game.py", "train.py", False),
    ],
)
def test_only_an_edit_of_the_game_makes_a_new_version(tmp_path, game, file, is_edit):
    def write(name, text):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
        (tmp_path / name).chmod(0o755)

    for name, text in FILES.items():
        write(name, text)
    env = EnvConfig(path=str(tmp_path / game))
    first = game_version.versions(env, None)
    write(file, FILES.get(file, "") + "edited")
    second, resumed = game_version.versions(env, None), game_version.versions(env, first)
    assert (first != second) == is_edit
    assert resumed["game"].split(", ") == [first["game"], second["game"]][: 1 + is_edit]
