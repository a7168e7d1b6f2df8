"""Games that have never heard of gdrl, one for each pattern, in real Godot."""

import json
import shutil
import subprocess

import pytest
from filelock import FileLock
from support import GAMES, ROOT, gdrl, metrics

from gdrl.bridge.options import PoolOptions
from gdrl.bridge.pool import Pool
from gdrl.engine_plugin.godot import addon, staged
from gdrl.training.config.sources import read_bot
from gdrl.training.export.policy_file import PolicyFile


def files_of(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.fixture(scope="session")
def game(editor, tmp_path_factory, worker_id):
    shared = tmp_path_factory.getbasetemp()
    project = (shared if worker_id == "master" else shared.parent) / "agentless"
    with FileLock(project.with_suffix(".lock")):
        if not project.exists():
            shutil.copytree(GAMES / "agentless", project)
    return project


def discovered(game, *flags):
    return as_json(gdrl("discover", game, "--json", *flags))


def as_json(output):
    return json.loads(next(line for line in output.splitlines() if line.startswith("{")))


def test_a_game_behind_a_menu_is_found_trained_scored_and_shipped(game, tmp_path, monkeypatch):
    monkeypatch.setenv("MARK", str(tmp_path / "mark"))
    before, run = files_of(game), tmp_path / "run"
    output = gdrl("train", game, "--run-dir", run, "--timesteps", 5000, "--instances", 2)
    assert files_of(game) == before and not (tmp_path / "mark").exists()

    found = read_bot(run / "bot.yaml").model_dump()
    assert found["start"][0] == {"click": "/root/Menu/C"} and found["scene"] == "res://catch.tscn"
    assert found["controls"] == [["west", "east"]] and found["player"] == "/root/Catch/Basket"
    assert found["score"] == [
        {"path": "/root/Global:caught", "weight": 0.1},
        {"path": "/root/Global:lives", "weight": 1},
    ]
    assert found["ends"] == [{"when": "scene", "reward": -1}]
    assert found["sees"]["things"][0]["kind"] == "res://fruit.tscn"
    for reason in ("hold_on (pauses)", "once_more (restarts)", "zoom (only moves the camera)"):
        assert reason in output
    assert "by random play" in output and PolicyFile.load(run / "policy.onnx").bot == found

    stat = ["--stat", "fruit=/root/Global:caught", "--episodes", 8, "--json"]
    chance = as_json(gdrl("eval", run, "--random", *stat))
    alone = shutil.copy(run / "policy.onnx", tmp_path / "bot.onnx")
    bot = as_json(gdrl("eval", alone, "--env-path", game, *stat))
    assert bot["stats"]["fruit"] == bot["stats"]["score"]
    assert bot["stats"]["fruit"] > chance["stat_intervals"]["fruit"][1]

    assert "fault" not in gdrl("check", run, "--steps", 40)
    gdrl("record", run, "--episodes", 1, "-o", tmp_path / "kept")
    assert "bit for bit" in gdrl("replay", tmp_path / "kept")
    seconds = metrics(run)[-1]["seconds"]
    output = gdrl("train", "--run-dir", run, "--resume", "--minutes", (seconds + 1) / 60)
    assert "Trained for" in output and "no agent" not in output
    assert metrics(run)[-1]["seconds"] > seconds + 1
    assert "is complete" in gdrl("train", "--run-dir", run, "--resume")

    shipped = shutil.copytree(game, tmp_path / "shipped")
    addon.install(shipped)
    shutil.copy(alone, shipped)
    scene = (shipped / "menu.tscn").read_text()
    script = '[ext_resource type="Script" path="res://addons/gdrl/bot.gd" id="2"]\n\n[node'
    node = '\n[node name="Bot" type="Node" parent="."]\nscript = ExtResource("2")\n'
    (shipped / "menu.tscn").write_text(
        scene.replace("[node", script) + node + 'onnx_model_path = "res://bot.onnx"\n'
    )
    gdrl("build", shipped, "--release", "-o", build := tmp_path / "shipped.x86_64")
    command = [build, "--headless", "--fixed-fps", "60", "--quit-after", "900"]
    output = subprocess.check_output(command, text=True, stderr=subprocess.STDOUT, timeout=100)
    assert output.count("CAUGHT") >= 8 and "gdrl:" not in output, output


def test_a_stored_description_and_its_policy_still_play(game):
    policy, described = (ROOT / f"tests/stored/bot-format-1.{end}" for end in ("onnx", "yaml"))
    assert read_bot(described).model_dump() == PolicyFile.load(policy).bot
    score = as_json(gdrl("eval", policy, "--env-path", game, "--episodes", 2, "--json"))
    assert score["stats"]["score"] > 10


def test_a_click_that_starts_and_flaps_and_a_flag_that_ends(game):
    found = discovered(game / "flap.tscn")
    assert found["start"] == [{"press": "mouse:left"}]
    assert found["controls"] == [{"tap": "mouse:left"}] and found["player"] == "/root/Flap/Bird"
    assert found["score"][0]["path"] == "/root/Flap:points"
    assert found["ends"] == [{"when": "/root/Flap:is_over", "equals": True, "reward": -1}]


@pytest.mark.slow
def test_a_runner_that_waits_for_its_first_jump_decides_as_fast_as_a_person(game):
    found = discovered(game / "dash.tscn")
    assert found["controls"] == [{"tap": "key:Space"}] and found["decision_seconds"] == 0.1


@pytest.mark.slow
def test_a_level_that_chance_always_wins_is_passed_over_or_doubted(game, tmp_path):
    found = discovered(game / "levels.tscn")
    assert found["start"] == [{"click": "/root/Levels/Second"}]
    assert not any("harder level" in doubt for doubt in found["doubts"])
    (tmp_path / "bot.yaml").write_text("start:\n  - click: /root/Levels/First\n")
    given = discovered(game / "levels.tscn", "--bot", tmp_path / "bot.yaml")
    assert any("harder level" in doubt for doubt in given["doubts"])


def test_a_board_with_raw_keys_has_no_player_and_a_futile_move_is_replaced(game, tmp_path):
    found = discovered(game / "board.tscn", "-o", tmp_path / "bot.yaml")
    assert found["controls"] == [{"tap": ["key:A", "key:D", "key:W", "key:S"]}]
    assert found["player"] is None and found["score"][0]["path"] == "res://tile.tscn:gone"
    assert found["sees"]["board"]["cells"] == [4, 4]
    assert found["sees"]["board"]["pieces"][0]["variable"] == "rank"
    assert any("keeps no score" in doubt for doubt in found["doubts"])
    bot = read_bot(tmp_path / "bot.yaml").model_dump()
    with Pool(staged.with_addon(game / "board.tscn"), PoolOptions(bot=bot)) as pool:
        pool.reset(seed=0)
        boards = set()
        for _ in range(60):
            pool.send([{"input_0": [0]}])
            (batch,) = pool.receive()
            assert not batch.endings
            boards.add(batch.decisions.obs["board"].tobytes())
    assert len(boards) > 5


def test_the_pointer_aims_a_choice_ends_a_pause_and_another_pause_is_the_end(game, tmp_path):
    found = discovered(game / "drop.tscn", "-o", tmp_path / "bot.yaml")
    assert found["controls"] == [{"tap": "mouse:left"}, {"pointer_x": 12}]
    assert found["ends"] == [{"when": "pause", "reward": -1}] and found["decision_seconds"] == 0.5
    bot = read_bot(tmp_path / "bot.yaml").model_dump()
    with Pool(staged.with_addon(game / "drop.tscn"), PoolOptions(bot=bot)) as pool:
        pool.reset(seed=0)
        for _ in range(10):
            pool.send([{"input_0": [1], "input_1": [11]}])
            (batch,) = pool.receive()
        assert batch.endings.stats == [{"score": [10]}]
        # Nothing happens to a bot that only waves the pointer, so after 3 s a click is made for it.
        paid = []
        for step in range(10):
            pool.send([{"input_0": [0], "input_1": [10 + step % 2]}])
            paid.append(pool.receive()[0].decisions.rewards[0] > 0)
    assert sum(paid) == 1 and not any(paid[:6])
    assert "may have your corrections" in gdrl(
        "discover", game, "-o", tmp_path / "bot.yaml", code=1
    )


def test_with_no_score_a_runner_is_paid_for_its_way_unless_a_flag_says_otherwise(game):
    found = discovered(game / "run.tscn")
    assert found["controls"] == [{"tap": ["ui_left", "ui_right"]}]
    assert found["score"] == [{"path": "/root/Run/Runner:global_position:z", "weight": -0.25}]
    assert found["ends"] == [{"when": "reload", "reward": -1}] and found["sees"]["dimensions"] == 3
    given = discovered(game / "run.tscn", "--score", "/root/Run:lane=2")
    assert given["score"] == [{"path": "/root/Run:lane", "weight": 2}]


def test_a_game_that_cannot_be_worked_out_says_what_to_write(game, tmp_path):
    output = gdrl("train", game / "over.tscn", "--run-dir", tmp_path / "run", code=1)
    assert "no way into the game" in output and "- click: /root/" in output
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("plaier: /root/Main", "player"),
        ("player: Main/Player", "such as /root/Main/Player"),
        ("score: [/root/Main.score]", "such as /root/Main:score"),
        ("controls: [{hold: jump}]", "a list of names"),
        ("ends: [respawn]", "should have `of`"),
        ("start: [{click: /root/A, wait: 1}]", "one of click, press and wait"),
    ],
)
def test_a_mistake_in_the_file_gets_its_line(tmp_path, line, said):
    (file := tmp_path / "bot.yaml").write_text(f"# Mine\n{line}\n")
    output = " ".join(gdrl("train", tmp_path, "--bot", file, code=1).split())
    assert "line 2" in output and said in output
