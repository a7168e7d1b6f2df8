"""Each episode of training is like the first of a launch, and harms no file of the developer."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import free_port, gdrl, need, says, wait_until

from gdrl.bridge.errors import ConfigError, GameError
from gdrl.bridge.process import godot, screen
from gdrl.bridge.process.launcher import Game, RenderMode
from gdrl.engine_plugin.godot import addon
from gdrl.wrappers.gym import GameEnv

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Xvfb, or XDG_DATA_HOME")
#: A build has only the tokens of its scripts, and a project has their text.
KINDS = pytest.mark.parametrize("kind", ["build", "project"])
FRESH = {
    "order": ["State enters", "level enters", "State ready in Level", "Hud ready", "level ready"],
    "autoload": [3, 0, 1, 0],
    "scene": ["saved", 7, "0", 0, 0.25],
    "statics": [1, 0, [1, 2], 2, "set", 5],
    "resources": [10, ["sword"], False, 10],
    "json": [{"enemies": 3}],
    "curve": 0,
    "strays": 1,
    "huds": 1,
    "gravity": 100,
    "input": [False, False],
    "engine": [1, 2, 0],
    "setting": 980,
    "inline": 1000,
    "files": [False, False],
}


@pytest.fixture
def stateful(built, monkeypatch):
    build = built("stateful", "stateful", addon.install)

    def set_up(case, kind="build", **sync):
        monkeypatch.setenv("CASE", case)
        monkeypatch.setenv("SYNC", json.dumps(sync))
        return build if kind == "build" else build.with_name("project")

    return set_up


@pytest.fixture
def real_save(tmp_path, monkeypatch):
    """The developer's own saved game, at level 42."""
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    file = tmp_path / "godot/app_userdata/stateful/saves/level.txt"
    file.parent.mkdir(parents=True)
    file.write_text("42")
    return file


def episode(env, seed=None):
    """Returns the infos of its steps, and its return."""
    infos, total, ended = [env.reset(seed=seed)[1]], 0, False
    while not ended:
        _, reward, terminated, truncated, info = env.step(len(infos) % 2)
        assert not truncated
        infos, total, ended = [*infos, info], total + reward, terminated
    return infos, total


def episodes(game, count=3, **options):
    with GameEnv(game, seed=0, max_restarts=0, **options) as env:
        return [episode(env) for _ in range(count)]


def files_of(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@KINDS
def test_a_later_episode_is_the_first_one_of_a_launch(stateful, kind, caplog):
    game = stateful("messy", kind)
    with GameEnv(game, seed=5) as env:
        before = files_of(stateful("messy", "project"))
        first, other, again = (episode(env, seed)[0] for seed in (5, None, 5))
    assert len(first) == len(other) == 21 and first == again
    assert {key: other[0][key] for key in FRESH} == FRESH
    assert other[0]["roll"] != first[0]["roll"]
    for ours, theirs in zip(first, other, strict=True):
        assert ours | {"roll": 0} == theirs | {"roll": 0}
    assert first[-2]["scene"][3] == 14 and first[11]["clocks"][1] - first[1]["clocks"][1] == 60
    assert files_of(stateful("messy", "project")) == before and not caplog.text
    assert episodes(game, 1)[0][0][0]["roll"] == episodes(game, 1)[0][0][0]["roll"]


@KINDS
def test_a_rewritten_script_means_the_same_and_keeps_its_lines(stateful, kind, caplog):
    source = (stateful("syntax", "project") / "cases/syntax.gd").read_text()
    with GameEnv(stateful("syntax", kind)) as env:
        assert env.reset()[1] == {
            "own": [1, 2, 3, 1],
            "numbers": [7, 178, 3, 8, 255, 1e-7, 0.1, 0.5, 2.5],
            "texts": [
                *("tab\t \"quoted\" 'é' \\ # Time.get_ticks_msec() \a", "two\nlines", "name"),
                *("a/b:c", "\\d", "calm", "Child", "3"),
            ],
            "constants": [True, True, True, None, True, True],
            "line": source.partition("\treturn {")[0].count("\n") + 1,
        }
    assert not caplog.text


def test_a_kept_autoload_keeps_its_state_and_its_coroutines(stateful):
    starts = [infos[0] for infos, _ in episodes(stateful("messy", kept_autoloads=["State"]))]
    assert [start["autoload"][:2] for start in starts] == [[3, 0], [2, 1], [0, 2]]
    assert [start["scene"] for start in starts] == [FRESH["scene"]] * 3


def test_a_kept_autoload_also_outlasts_the_coming_of_a_trainer(stateful, spawn):
    port = free_port()
    game = spawn(stateful("messy", port=port, kept_autoloads=["State"]), "--headless")
    says(game, "waiting for `gdrl train`")
    assert len(episodes(None, port=port)) == 3
    assert game.wait(30) == 0 and game.log.read_text().count("LAUNCH") == 1


def test_an_autoload_whose_thread_never_ends_is_kept_and_named(stateful, caplog):
    assert [len(infos) for infos, _ in episodes(stateful("base"))] == [21] * 3
    assert caplog.text.count("The autoload State keeps its state") == 1


def test_a_misspelt_kept_autoload_is_refused(stateful):
    with pytest.raises(GameError, match='kept_autoloads names "Stat"'):
        episodes(stateful("base", kept_autoloads=["Stat"]))


@on_linux
@pytest.mark.parametrize("reloads", [True, False])
def test_each_episode_has_the_user_data_and_the_real_save_is_untouched(
    stateful, real_save, reloads
):
    game, before = stateful("saves", reload_on_reset=reloads), files_of(real_save.parents[3])
    assert [infos[0] for infos, _ in episodes(game)] == [{"loaded": 0, "saved": ""}] * 3
    late = episodes(game, user_data=real_save.parents[1])
    assert [infos[0] for infos, _ in late] == [{"loaded": 42, "saved": "42"}] * 3
    assert files_of(real_save.parents[3]) == before


@on_linux
@pytest.mark.parametrize("flags", [[], ["--gdrl-sandbox"]], ids=["trainer_later", "trainer_first"])
def test_a_game_that_a_person_started_leaves_the_real_save_alone(
    stateful, real_save, spawn, tmp_path, flags
):
    port, late = free_port(), tmp_path / "late" / "saves" / "level.txt"
    late.parent.mkdir(parents=True)
    late.write_text("7")
    project = stateful("messy", "project", port=port)
    with ThreadPoolExecutor() as meanwhile:
        played = meanwhile.submit(episodes, None, port=port, user_data=late.parents[1])
        pace = ["--fixed-fps", "60", "--gdrl-fixed-fps"]
        game = spawn(godot.find_editor(), "--headless", "--path", project, *pace, *flags)
        for infos, _ in played.result():
            assert {key: infos[0][key] for key in FRESH} == FRESH | {"autoload": [3, 0, 1, 7]}
    assert game.wait(30) == 0 and "SCRIPT ERROR" not in game.log.read_text()
    assert real_save.read_text() == "42" and not list(tmp_path.glob("gdrl/games/*"))


@on_linux
def test_a_script_that_gdrl_runs_in_a_project_does_not_see_the_real_save(stateful, real_save):
    output = godot.run_script(godot.find_editor(), stateful("", "project"), "save.gd", 60)
    assert "LEVEL 0" in output and real_save.read_text() == "42"


def test_user_data_must_be_a_folder_of_modest_size(stateful, tmp_path):
    with pytest.raises(ConfigError, match="is not a folder"):
        GameEnv(stateful("base"), user_data=tmp_path / "nothing")
    with (tmp_path / "film").open("wb") as file:
        file.truncate(65 << 20)
    with pytest.raises(ConfigError, match="over 2000 files or 64 MB"):
        GameEnv(stateful("base"), user_data=tmp_path)


@on_linux
def test_with_no_trainer_a_reload_leaves_the_players_state_alone(stateful, real_save):
    command = [stateful("saves", control_mode=0), "--headless", "--fixed-fps", "60"]
    output = subprocess.check_output([*command, "--quit-after", "400"], text=True, timeout=60)
    assert "LIVES 0" in output and output.count("LAUNCH") == 1 and real_save.read_text() == "1"


@KINDS
def test_clocks_follow_game_time(stateful, kind):
    for infos, shots in episodes(stateful("cooldown", kind)):
        assert shots == 4 and infos[-1]["seconds"] == pytest.approx(2, abs=0.06)


@pytest.mark.all_cores
def test_work_on_other_threads_ends_in_the_same_tick_every_time(stateful, caplog):
    for infos, total in episodes(stateful("threaded")):
        assert total == 1
        assert infos[-1] == {"bake": 0, "task": 0, "thread": 0, "load": 0, "worker": 6}
    assert not caplog.text


@pytest.mark.parametrize("reloads", [True, False])
def test_a_game_that_quits_has_ended_its_episode(stateful, reloads):
    with GameEnv(stateful("quits", reload_on_reset=reloads), max_restarts=0) as env:
        played = [episode(env) for _ in range(3)]
        assert [(len(infos), total) for infos, total in played] == [(21, -1)] * 3
        assert env.reset()[0]["lives"] == 3


def test_a_bot_clicks_no_focused_button_and_a_gamepad_does_not_steer(stateful):
    for infos, _ in episodes(stateful("desk"), 2):
        ignored = {"clicks": 0, "jumps": 0, "events": 0, "keys": 0}
        assert infos[-1] == {"accepts": 10, "has_focus": True, **ignored}


@on_linux
def test_a_keyboard_does_not_steer_a_game_that_has_a_window(stateful):
    need("Xvfb"), need("xdotool")
    with screen.virtual_screen() as variables:

        def xdotool(*words):
            done = subprocess.run(["xdotool", *words], env=os.environ | variables, stdout=-1)
            return done.stdout.split()

        game = Game.at(stateful("desk"), variables=variables, render_mode=RenderMode.WINDOW)
        with GameEnv(game) as env:
            env.reset()
            window = wait_until(lambda: xdotool("search", "--onlyvisible", "--name", "stateful"))
            xdotool("windowfocus", "--sync", window[0], "keydown", "space")
            *_, last = (env.step(0)[4] for _ in range(4))
    assert last == dict.fromkeys(last, 0) | {"has_focus": True}


@on_linux
def test_a_multimesh_gives_back_what_it_was_given(stateful):
    need("Xvfb")
    assert episodes(stateful("multimesh"), 1)[0][0][0] == {"x": 50}


@pytest.mark.parametrize(
    ("case", "sync", "expected"),
    [
        (
            "saves",
            {"reload_on_reset": False},
            {"reset": ("fault", "/root/State:lives is 0, not 3")},
        ),
        (
            "leaks",
            {},
            {
                "reset": ("warning", "/root/Level/Agent:launches is "),
                "window": ("warning", 'had 2016.0 instead of 1152.0 for observation "width"'),
            },
        ),
    ],
)
def test_check_names_the_state_that_differs(stateful, case, sync, expected):
    words = ["check", "--env-path", stateful(case, **sync), "--steps", 40, "--json"]
    blind = os.environ | {"PATH": "", "DISPLAY": "", "WAYLAND_DISPLAY": ""}  # Drawing takes long.
    findings = json.loads(gdrl(*words, code=int(case == "saves"), env=blind))["findings"]
    by_subject = {finding["subject"]: finding for finding in findings}
    for subject, (level, text) in expected.items():
        assert by_subject[subject]["level"] == level and text in by_subject[subject]["text"]
    assert "snapshot" not in by_subject or by_subject["snapshot"]["level"] == "ok"
