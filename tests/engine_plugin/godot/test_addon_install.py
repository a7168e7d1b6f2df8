"""What `gdrl addon install` writes to project.godot, as real Godot reads it."""

import pytest
from support import gdrl, run_script

from gdrl.engine_plugin.godot import addon

OURS, OTHER = "res://addons/gdrl/plugin.cfg", "res://addons/other/plugin.cfg"
READER = """extends SceneTree
func _init():
	var read := func(file):
		var settings := ConfigFile.new()
		assert(settings.load(file) == OK)
		return [
			Array(settings.get_value("editor_plugins", "enabled")),
			settings.get_value("gdrl", "corrected_rays"),
			settings.get_value("input", "kept"),
		]
	print("ANSWER ", JSON.stringify(Array(OS.get_cmdline_user_args()).map(read)))
	quit()
"""
#: The text before the last section, and the plugins that it enables.
SECTIONS = [
    ("", []),
    ("[editor_plugins]\n\n", []),
    ("[editor_plugins]\nenabled=PackedStringArray()\n", []),
    ("[editor_plugins] ; none yet\n; enabled=PackedStringArray()\nother=1\n", []),
    (f'[editor_plugins]\n\n; mine\nenabled = PackedStringArray( "{OTHER}" )\n', [OTHER]),
    (f'[editor_plugins]\nother=1\nenabled=["{OTHER}"]\n[gdrl]\n', [OTHER]),
    (f'[editor_plugins]\nenabled=PackedStringArray(\n  "{OTHER}"\n)\n; "{OURS}"\n', [OTHER]),
    ('[application]\nconfig/description="a\n[editor_plugins]\nenabled=b"\n', []),
]


def test_any_editor_plugins_section_stays_one_and_loses_nothing(project, tmp_path):
    files, expected = [], []
    for newline in ("\n", "\r\n"):
        for text, enabled in SECTIONS:
            (folder := tmp_path / str(len(files))).mkdir()
            files.append(file := folder / "project.godot")
            file.write_text(f'config_version=5\n{text}[input]\nkept="é"', "utf-8", newline=newline)
            addon.install(folder)
            once = file.read_bytes()
            addon.install(folder)
            assert file.read_bytes() == once and once.count(b"\n") == once.count(newline.encode())
            assert once.count(b"[editor_plugins]") == 1 + ("description" in text)
            expected.append([[OURS, *enabled], True, "é"])
    (project / "reader.gd").write_text(READER)
    assert run_script(project, "reader.gd", *files) == expected


@pytest.mark.parametrize(
    ("section", "setting"),
    [("", "corrected_rays"), ("[gdrl]\ncontrollers_reset_themselves=true", "decide_in_tree_order")],
)
def test_a_project_that_has_the_addon_keeps_its_behaviour_and_is_told_how_to_opt_in(
    tmp_path, section, setting
):
    text = f'[editor_plugins]\nenabled=PackedStringArray("{OURS}")\n{section}\n'
    (file := tmp_path / "project.godot").write_text(text)
    assert f"{setting}=true under [gdrl]" in gdrl("addon", "install", tmp_path)
    assert file.read_text() == text
    file.write_text(f"{text}[gdrl]\n{setting}=false\n")
    assert setting not in gdrl("addon", "install", tmp_path)


def test_an_update_renames_a_controllers_own_member_that_the_addon_has_gained(project):
    earlier = project / "addons/gdrl/ai_controller_2d.gd"
    earlier.write_text(earlier.read_text().replace("func add_reward", "func something_else"))
    mine = "extends AIController2D\nfunc add_reward(amount):\n\treward += 2 * amount\n"
    (project / "mine.gd").write_text(mine)
    (project / "user.gd").write_text(
        'extends SceneTree\nfunc _init():\n\tvar agent = load("res://mine.gd").new()\n'
        '\tagent.add_reward(3)\n\tprint("ANSWER ", agent.reward)\n\tagent.free()\n\tquit()\n'
    )
    assert "mine.gd:2: add_reward is now own_add_reward" in gdrl("addon", "install", project)
    assert run_script(project, "user.gd") == 6
    assert (project / "gdrl_backup" / "mine.gd").read_text() == mine
    assert "is now" not in gdrl("addon", "install", project)
