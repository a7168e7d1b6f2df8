"""Copies of projects in the cache, and the projects of other Godot versions that run from them."""

import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import slow

from gdrl.bridge.process import godot, staging
from gdrl.engine_plugin.godot import export
from gdrl.wrappers.gym import GameEnv


@pytest.fixture
def cache(editor, tmp_path, monkeypatch):
    monkeypatch.setenv("GODOT", str(editor))
    monkeypatch.setenv("GDRL_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def contents(folder):
    files = filter(os.path.isfile, folder.rglob("*"))
    return {file.relative_to(folder).as_posix(): file.read_text("latin-1") for file in files}


def test_a_copy_follows_its_project_and_keeps_what_godot_wrote(cache, tmp_path):
    kept = {"a.gd": "one", "a.png.import": "4.5", "bin/.gdignore": "", "bin/fast.so": "code"}
    left_out = dict.fromkeys([".git/HEAD", ".godot/x", "run/.gdignore", "run/config.yaml"], "")
    project = write(tmp_path / "game", kept | left_out | {"old/b.gd": "two"})
    copy = staging.staged_copy(project, "test")
    assert copy.is_relative_to(cache) and contents(copy) == kept | {"old/b.gd": "two"}

    write(copy, {"a.png.import": "4.6", "old/b.gd.uid": "uid"})
    shutil.rmtree(project / "old")
    write(project, {"a.gd": "three", "old": "a file"})
    assert staging.staged_copy(project, "test") == copy
    assert contents(copy) == kept | {"a.gd": "three", "a.png.import": "4.6", "old": "a file"}
    assert contents(staging.staged_copy(project, "other"))["a.png.import"] == "4.5"


@pytest.mark.skipif(sys.platform == "win32", reason="makes links")
def test_a_copy_has_its_own_files_in_place_of_links(cache, tmp_path):
    project, shared = write(tmp_path / "game", {"a": "a"}), write(tmp_path / "shared", {"b": "b"})
    for name, target in {"addon": shared, "loop": project, "broken": tmp_path / "gone"}.items():
        (project / name).symlink_to(target)
    copy = staging.staged_copy(project, "test")
    assert contents(copy) == {"a": "a", "addon/b": "b"} and not (copy / "addon").is_symlink()


def test_all_who_ask_at_once_get_a_whole_copy_and_that_of_a_deleted_project_goes(cache, tmp_path):
    orphan = staging.staged_copy(write(tmp_path / "deleted", {"a": "a"}), "test")
    shutil.rmtree(tmp_path / "deleted")
    files = {f"{number}/file": str(number) for number in range(50)}
    project = write(tmp_path / "game", files)
    with ThreadPoolExecutor(4) as pool:
        copies = pool.map(lambda _: contents(staging.staged_copy(project, "test")), range(4))
        assert list(copies) == [files] * 4
    assert not orphan.exists()


@pytest.mark.parametrize("is_built", [False, slow(True)])
def test_a_project_of_another_version_plays_and_stays_as_it_is(
    cache, editor, project, configure, tmp_path, caplog, is_built
):
    assert staging.ready_to_run(project) == (editor, project)
    other = "4.5" if godot.minor_version(editor) != "4.5" else "4.6"
    configure(f'[application]\nconfig/features=PackedStringArray("{other}")')
    write(project, {"dot.svg": '<svg xmlns="http://www.w3.org/2000/svg" width="2" height="2"/>'})
    shutil.rmtree(project / ".godot")
    before = contents(project)
    with caplog.at_level("INFO", "gdrl"):
        game = export.build(project, tmp_path / "game.x86_64") if is_built else project
        with GameEnv(game) as env:
            env.reset()
            assert env.step([0])[1] == 3
        assert staging.ready_to_run(project)[1].is_relative_to(cache)
    assert contents(project) == before and caplog.text.count("Importing") == 1
