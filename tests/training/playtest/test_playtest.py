"""`gdrl playtest` in real Godot, mostly on a platformer with planted bugs and on its sound twin."""

import contextlib
import json
import shutil
import signal
import sys
import typing
from xml.etree import ElementTree

import pytest
from support import GAMES, ROOT, descendants, gdrl, is_alive, need, says, wait_until

from gdrl.bridge.process.screen import virtual_screen
from gdrl.envs import catalog
from gdrl.training.config.bot import Description
from gdrl.training.config.schema import Config, EnvConfig
from gdrl.training.export.policy_file import PolicyFile
from gdrl.training.playtest import archive_file, checks, finding_file, preparation, workers
from gdrl.training.playtest.findings import Kind
from gdrl.training.playtest.rollouts import Rollout
from gdrl.training.playtest.search import Search
from gdrl.training.playtest.target import Target

CAVES, STORED = GAMES / "caves", ROOT / "tests" / "stored" / "playtest-format-1"
RULE = "Game.coins < 0"
BOT = {
    "start": [{"click": "/root/Menu/Play"}],
    "controls": [["left", "right"], {"tap": "jump"}],
    "player": "/root/Level/Player",
}


@pytest.fixture
def start(editor):
    with contextlib.ExitStack() as stack:

        def started(game, instances=1):
            target = Target.of(Config(env=EnvConfig(path=str(game))), instances)
            own = workers.Workers(target.game, target.options)
            return target, stack.enter_context(contextlib.closing(own))

        yield started


def searched(target, running, given, steps, guide=""):
    given = Description.model_validate(given)
    progress = preparation.prepare(target.staged, target.options, given, running, 0)
    search = Search(progress, 0, (), guide)
    return progress, list(search.journals(running, lambda: progress.steps < steps))


def files_of(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_bugs_are_found_shrunk_replayed_accepted_and_seen_to_be_fixed(
    editor, tmp_path, monkeypatch
):
    need("Xvfb")
    monkeypatch.setenv("BUGS", "credits,shop")
    before, out = files_of(CAVES), tmp_path / "playtests" / "caves"
    words = ["playtest", CAVES, "--never", RULE, "--json", "--steps"]
    result = json.loads(gdrl(*words, 2500, code=1, cwd=tmp_path))
    error, rule = result["findings"]
    assert files_of(CAVES) == before and result["states"] > 100 and result["steps"] >= 2500
    assert (error["kind"], error["steps"], rule["kind"]) == ("error", 1, "rule")
    assert error["backtrace"] == [
        {"file": "res://menu.gd", "line": 33, "function": "_show_credits"}
    ]
    assert rule["steps"] <= 10 and rule["level"] == "res://level_1.tscn"
    assert "res://level_3.tscn" in result["unreached"]["scenes"]
    assert "/root/Level/Shop" not in result["unreached"]["areas"]["res://level_1.tscn"]
    assert (out / "report.html").read_text("utf-8").count("data:image/webp") == 2
    suite = ElementTree.parse(out / "junit.xml").find("testsuite")
    assert (suite.get("failures"), suite.get("tests")) == ("2", "8")

    assert "came true" in gdrl("replay", rule["replay"], "--env-path", CAVES, code=1)
    assert "names no game" in gdrl("replay", rule["replay"], code=2)
    monkeypatch.setenv("BUGS", "credits")
    assert "no longer happens" in gdrl("replay", rule["replay"], "--env-path", CAVES)

    known = shutil.copy(error["replay"], tmp_path)
    later = json.loads(gdrl(*words, 300, "--accept", known, "--no-clips", cwd=tmp_path))
    assert [(own["kind"], own["accepted"]) for own in later["findings"]] == [("error", True)]
    assert later["states"] >= result["states"] and later["steps"] > result["steps"]
    assert [file.name[:4] for file in (out / "fixed").iterdir()] == ["rule"]


def test_each_stored_finding_happens_in_the_game_and_none_in_its_twin(start, monkeypatch):
    monkeypatch.setattr(workers, "HANG_SECONDS", workers.SUSPECT_SECONDS)
    stored = [finding_file.read(file).finding for file in finding_file.files_at(STORED)]
    assert {own.kind for own in stored} == set(typing.get_args(Kind))
    _, running = start(CAVES)
    for own in stored:
        (found,) = checks.likely([own], running)
        if own.kind in ("stuck", "slow"):
            found = checks.confirmed(own, running)
        assert found and found.is_same(own), own.message
        # Only Linux can be asked where a hung game is.
        assert found.culprit == own.culprit or sys.platform != "linux"
    monkeypatch.setenv("BUGS", "none")
    _, running = start(CAVES)
    for own in stored:
        is_doubtful = own.kind in ("stuck", "leak")
        assert not (
            checks.confirmed(own, running) if is_doubtful else checks.likely([own], running)[0]
        )


def test_a_seed_gives_the_same_search_on_any_number_of_cores_and_routes_lead_back(
    start, monkeypatch
):
    monkeypatch.setenv("BUGS", "none")
    states = []
    for count in 1, 2:
        target, running = start(CAVES, count)
        progress, journals = searched(target, running, BOT, 2000)
        states.append([(own.tick, own.position, own.facts) for own in progress.archive.cells])
    assert states[0] == states[1] and not any(own.all("error") for own in journals)
    assert progress.archive.cells[0].facts.variables["res://game.gd:odd_text"] == "\x1b\v\\v"
    deepest = sorted(progress.archive.cells, key=lambda own: own.tick)[-40::10]
    replays = [
        Rollout(progress.setup, own.route.seed, [], own.route.moves(own.tick)) for own in deepest
    ]
    for cell, journal in zip(deepest, running.play(replays), strict=True):
        assert journal.samples[-1][:2] == (cell.tick, cell.position)


def test_ctrl_c_keeps_all_and_a_changed_game_takes_over_the_routes(
    editor, start_gdrl, tmp_path, monkeypatch
):
    monkeypatch.setenv("BUGS", "credits")
    out = shutil.copytree(STORED, tmp_path / "out", ignore=shutil.ignore_patterns("findings"))
    earlier, _ = archive_file.load(out / "archive.msgpack")
    (tmp_path / "bot.yaml").write_text(json.dumps(BOT))
    flags = ["--bot", tmp_path / "bot.yaml", "--never", "Game.typo > 1"]
    process = start_gdrl("playtest", CAVES, "-o", out, *flags)
    says(process, "Found (error)")
    games = descendants(process.pid)
    process.send_signal(signal.SIGINT if sys.platform != "win32" else signal.SIGTERM)
    assert process.wait(60) == 130
    wait_until(lambda: not any(map(is_alive, games)))
    output = process.log.read_text()
    assert "earlier routes are played again" in output and "never had a value" in output
    progress, _ = archive_file.load(out / "archive.msgpack")
    routes = {own.route.packed_moves for own in earlier.archive.cells}
    assert progress.rollouts and {own.route.packed_moves for own in progress.inherited} < routes
    assert "_show_credits" in (out / "report.html").read_text("utf-8")
    assert len(finding_file.files_at(out)) == 1


def test_a_games_own_agents_are_played_by_their_actions(start):
    target, running = start(catalog.example("chase").runnable())
    progress, journals = searched(target, running, {}, 600)
    assert progress.setup.controls.agents[0][0]["key"] == "steer" and progress.coverage.places > 30
    assert all("act" in move for move in journals[-1].played())


def test_a_policy_guides_the_search_and_its_moves_replay_without_it(start):
    policy = ROOT / "tests" / "stored" / "bot-format-1.onnx"
    target, running = start(GAMES / "agentless")
    progress, journals = searched(target, running, PolicyFile.load(policy).bot, 2000, str(policy))

    def caught(journal):
        return max(own.facts.variables.get("res://global.gd:caught", 0) for own in journal.samples)

    best = max((own for own in journals if any("guide" in move for move in own.moves)), key=caught)
    again = Rollout(progress.setup, best.rollout.seed, [], best.moves_until(best.ticks))
    assert caught(running.play([again])[0]) == caught(best) >= 3


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ([], "Name one game"),
        (["nowhere"], "does not exist"),
        ([CAVES, "--minutes", 0], "above 0"),
        ([CAVES, "--accept", "nowhere"], "--accept takes"),
        ([CAVES, "--never", "coins <"], "is no expression"),
        ([CAVES, "-o", CAVES], "is not from a playtest"),
    ],
)
def test_what_cannot_be_tested_exits_with_2(editor, tmp_path, words, said):
    assert said in gdrl("playtest", *words, code=2, cwd=tmp_path)
    assert not list(tmp_path.iterdir()) and not (CAVES / ".gdignore").exists()


@pytest.mark.slow
def test_a_finding_is_shown_in_a_window_and_filmed(editor, tmp_path, monkeypatch):
    need("Xvfb")
    (file,) = STORED.glob("findings/rule-*")
    with virtual_screen() as screen:
        monkeypatch.setenv("DISPLAY", screen["DISPLAY"])
        gdrl("replay", file, "--env-path", CAVES, "--watch", "--video", tmp_path / "a.gif", code=1)
    assert (tmp_path / "a.gif").stat().st_size > 10_000


@pytest.mark.slow
@pytest.mark.timeout(1500)
@pytest.mark.parametrize("is_sound", [False, True])
def test_all_planted_bugs_are_found_and_nothing_in_the_twin(
    editor, tmp_path, monkeypatch, is_sound
):
    if is_sound:
        monkeypatch.setenv("BUGS", "none")
    words = ["playtest", CAVES, "--never", RULE, "--minutes", 10, "--no-clips", "--json"]
    result = json.loads(gdrl(*words, code=int(not is_sound), cwd=tmp_path))
    kinds = sorted(own["kind"] for own in result["findings"])
    assert kinds == ([] if is_sound else sorted([*typing.get_args(Kind), "error"]))
