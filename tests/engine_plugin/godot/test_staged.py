"""The copy in which a game with no agent is played."""

import pytest

from gdrl.engine_plugin.godot import staged


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setenv("GDRL_CACHE", str(tmp_path / "cache"))
    (folder := tmp_path / "game").mkdir()
    (folder / "project.godot").write_text("config_version=5\n")
    (folder / "main.gd").write_text("extends Node\n")
    return folder


def overrides(project):
    file = staged.with_addon(project) / "override.cfg"
    return file.read_text() if file.exists() else None


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("main.gd", "extends Node\nvar task := WorkerThreadPool.add_task(print)\n"),
        ("project.godot", "config_version=5\n[physics]\n2d/run_on_separate_thread=true\n"),
        ("Player.cs", ""),
        ("terrain.gdextension", ""),
    ],
)
def test_a_game_has_one_worker_thread_until_it_may_need_more(project, name, text):
    assert "max_threads=1" in overrides(project)
    assert not (project / "override.cfg").exists()
    (project / name).write_text(text)
    assert overrides(project) is None


def test_the_game_keeps_overrides_of_its_own(project):
    assert "max_threads=1" in overrides(project)
    (project / "override.cfg").write_text("[physics]\n")
    assert overrides(project) == "[physics]\n"
