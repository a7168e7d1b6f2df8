"""What `gdrl addon install` writes to project.godot, as real Godot reads it."""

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
            expected.append([[OURS, *enabled], "é"])
    (project / "reader.gd").write_text(READER)
    assert run_script(project, "reader.gd", *files) == expected


def test_installing_over_an_unzipped_addon_changes_no_setting_and_no_script(tmp_path):
    addon.copy_files(addon.SOURCE, tmp_path / "addons" / "gdrl")
    files = {
        tmp_path / "project.godot": f'[editor_plugins]\n\nenabled=PackedStringArray("{OURS}")\n',
        tmp_path / "mine.gd": "extends AIController2D\nfunc add_reward(amount):\n\tpass\n",
    }
    for file, text in files.items():
        file.write_text(text)
    (tmp_path / "addons/gdrl/ai_controller_2d.gd").write_text("class_name AIController2D\n")
    gdrl("addon", "install", tmp_path)
    assert {file: file.read_text() for file in files} == files


def test_a_new_project_gets_no_setting_that_an_unzipped_addon_would_lack(tmp_path):
    (file := tmp_path / "project.godot").write_text("config_version=5\n")
    addon.install(tmp_path)
    enabled = f'enabled=PackedStringArray("{OURS}")'
    assert file.read_text().split() == ["config_version=5", "[editor_plugins]", enabled]
