"""The addon by itself: its zip, its icons and its version."""

import re
import subprocess
import sys
import zipfile

import pytest
from support import ROOT, gdrl

from gdrl.bridge import versions
from gdrl.engine_plugin.godot import addon
from gdrl.wrappers.gym import GameEnv


def test_the_zip_has_the_addon_its_papers_and_a_wheel_that_installs(tmp_path):
    gdrl("addon", "zip", "-o", tmp_path)
    name = f"gdrl-{versions.installed()}"
    with zipfile.ZipFile(tmp_path / f"{name}.zip") as archive:
        assert all(path.startswith(f"{name}/addons/gdrl/") for path in archive.namelist())
        archive.extractall(tmp_path)
    folder = tmp_path / name / "addons" / "gdrl"
    assert (folder / "LICENSE").read_text() == (ROOT / "LICENSE").read_text()
    assert (folder / "README.md").is_file() and (folder / "python" / ".gdignore").is_file()
    (wheel,), target = folder.glob("python/*.whl"), tmp_path / "installed"
    install = ["install", "-q", "--no-deps", "--no-index", "--no-compile", "--target", target]
    subprocess.check_call([sys.executable, "-m", "pip", *install, wheel])
    for file in ("cli/main.py", "envs/chase/main.tscn", "engine_plugin/godot/addons/gdrl/sync.gd"):
        assert (target / "gdrl" / file).read_bytes() == (ROOT / file).read_bytes()
    assert list(target.glob("*/gdrl*"))
    assert "should end in .zip" in gdrl("addon", "zip", "-o", tmp_path / "a.tar", code=1)


def test_every_node_has_an_icon():
    for script in addon.SOURCE.rglob("*.gd"):
        text = script.read_text()
        if re.search(r"(?m)^class_name (?!Gdrl)", text):
            icon = script.parent / re.search(r'@icon\("(.*)"\)', text)[1]
            assert icon.is_file() and icon.with_suffix(".svg.import").is_file()


def test_the_addon_has_the_version_of_the_package():
    for file in ("plugin.cfg", "link/version.gd"):
        assert f'"{versions.installed()}"' in (addon.SOURCE / file).read_text()


@pytest.mark.parametrize(
    ("version", "advice"),
    [("0.1.7", "Update the addon"), ("0.10.0", "Update gdrl"), (versions.installed() + "9", "")],
)
def test_another_version_of_the_addon_trains_and_says_which_to_update(
    project, configure, caplog, version, advice
):
    file = project / "addons/gdrl/link/version.gd"
    file.write_text(file.read_text().replace(versions.installed(), version))
    with GameEnv(configure("")) as env:
        env.reset()
    assert (advice in caplog.text and version in caplog.text) if advice else not caplog.text
