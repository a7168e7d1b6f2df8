"""What a playtest makes of journals, with no engine."""

import dataclasses
import json
import random
import re
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT

from gdrl.bridge.errors import ConfigError
from gdrl.training.playtest import (
    archive,
    archive_file,
    finding_file,
    leaks,
    oracles,
    report,
    routes,
    shrinking,
    traps,
)
from gdrl.training.playtest.finding_file import Launch, Stored
from gdrl.training.playtest.findings import Finding
from gdrl.training.playtest.folder import PlaytestFolder
from gdrl.training.playtest.outcome import Outcome, Reported
from gdrl.training.playtest.rollouts import Frame, Journal, Rollout
from gdrl.training.playtest.routes import Route
from gdrl.training.playtest.search import Progress
from gdrl.training.playtest.setup import Setup
from gdrl.training.playtest.states import States

SETUP = Setup(view_width=240)
STORED = ROOT / "tests" / "stored" / "playtest-format-1"
BOX = [0, 0, 0, 500, 100, 0]
SURVEY = {"bounds": BOX, "solid": BOX, "walls": [BOX], "view": [240, 135], "is_endless": False}
SURVEY |= {"level": "a", "areas": [], "is_3d": False}
ERROR = Finding("error", "Oh", "Oh", SETUP, 0, [], backtrace=[Frame("res://a.gd", 3, "f")])
MOVES = st.lists(
    st.fixed_dictionaries(
        {"ticks": st.integers(1, 9)}, optional={"hold": st.just(["a"]), "tap": st.just(["b"])}
    )
)


def journal_of(steps, more=(), **options):
    """Each step is a position and what has changed."""
    end = 6 * (len(steps) - 1)
    entries = [
        ["sample", 6 * at, [own, 0, {"@level": "a", **new}]] for at, (own, new) in enumerate(steps)
    ]
    entries += [*([kind, end, said] for kind, said in more), ["end", end, ["time", 0]]]
    content = "".join(json.dumps(entry) + "\n" for entry in entries) + '["cut sho'
    return Journal(Rollout(SETUP, 0, [], routes.wait(end), options=options), content.encode())


def by_tick(moves):
    return [
        (own.get("hold"), at == 0 and "tap" in own) for own in moves for at in range(own["ticks"])
    ]


@given(MOVES, MOVES, st.integers(0, 60), st.integers(0, 120))
def test_cutting_joining_and_branching_keep_each_ticks_inputs(first, second, branch, end):
    assert by_tick(routes.merged(first)) == by_tick(first)
    assert by_tick(routes.until(first, branch) + routes.since(first, branch)) == by_tick(first)
    branch = min(branch, routes.ticks_in(first))
    route = Route(0).branch(0, first, ()).branch(branch, second, ())
    assert by_tick(route.moves(end)) == (by_tick(first)[:branch] + by_tick(second))[:end]


def test_what_flickers_or_ticks_is_noise_and_a_key_or_a_score_is_not():
    states = States(SETUP)
    for _ in range(5):
        changes = (
            {"p:faces": at // 5 % 2 or None, "p:clock": at, "p:key": at > 50 or None}
            | {"p:score": at % 100 // 10 or None}
            for at in range(300)
        )
        states.learn(journal_of([([0, 0], own) for own in changes]).samples)
    assert states.noise == {"p:faces", "p:clock"}


def test_the_archive_keeps_the_shortest_route_and_stays_within_its_bound(monkeypatch):
    monkeypatch.setattr(archive, "MOST_CELLS", 100)
    kept, slow, quick = archive.Archive(States(SETUP)), Route(1), Route(2)
    kept.add(slow, journal_of([([0, 0], {})] * 5 + [([50, 0], {"p:key": True})]).samples, 99, 1)
    kept.add(quick, journal_of([([0, 0], {}), ([55, 0], {"p:key": True})]).samples, 99, 1)
    kept.add(slow, journal_of([([51, 0], {"p:key": True})]).samples, 0, 1)
    assert [(own.route, own.tick) for own in kept.cells] == [(slow, 0), (quick, 6)]
    for row in range(30):
        kept.add(slow, journal_of([([10 * x, 10 * row], {}) for x in range(20)]).samples, 1e9, 1)
        assert len(kept) <= 100
    assert any(own.route is quick for own in kept.cells)


@pytest.mark.parametrize(
    ("late", "survey", "way", "expected"),
    [
        ({}, {}, (0, 30), "falls"),
        ({}, {}, (30, 0), "leaves"),
        ({}, {"is_endless": True}, (30, 0), None),
        ({}, {"solid": [0, 0, 0, 50, 50, 0]}, (30, 0), None),
        ({"@screen": ["Game over"]}, {}, (0, 30), None),
        ({"p:is_dead": True}, {}, (0, 30), None),
        ({"p:health": None}, {}, (0, 30), None),
        ({"@loads": 2}, {}, (0, 30), None),
        ({"@paused": True}, {}, (0, 30), None),
    ],
)
def test_leaving_the_world_is_a_finding_only_if_the_game_does_not_notice(
    late, survey, way, expected
):
    steps = [([400, 50], {"p:health": 3})] * 50
    steps += [
        ([400 + way[0] * at, 50 + way[1] * at], late if at == 60 else {}) for at in range(130)
    ]
    journal = journal_of(steps, [("survey", SURVEY | survey)], surveys_end=True, inputs_end=360)
    assert [own.subject for own in oracles.findings_in(journal)] == [expected] * bool(expected)


@pytest.mark.parametrize(
    ("count", "is_leak"),
    [
        (lambda at: 5 * at, True),
        (lambda at: 5 * at + 40 * (at % 2), True),
        (lambda at: min(20 * at, 500), False),
        (lambda at: 30 * (at % 12), False),
        (lambda at: at, False),
    ],
)
def test_nodes_leak_only_if_they_keep_piling_up(count, is_leak):
    censuses = [("census", {"spark": [count(at)] * 2}) for at in range(60)]
    journal = journal_of([([0, 0], {})], censuses, seconds=leaks.AT_LENGTH)
    assert bool(leaks.shown_by(Finding("leak", "", "spark", SETUP, 0, []), journal)) == is_leak


@pytest.mark.parametrize(("side", "is_trap"), [(5, True), (10, False)])
def test_a_large_part_of_a_level_is_no_trap(side, is_trap):
    way_in = [([0, 0], {})] * 20
    roaming = [([500 + 10 * x, 10 * y], {}) for x in range(side) for y in range(side)]
    journal = journal_of(way_in + roaming)
    assert traps._Trap.at(journal, 120).holds(journal) == is_trap


def test_nodes_are_suspected_although_the_end_of_the_round_takes_them_along():
    lines = [["sample", 0, [[0, 0], 0, {}]], ["census", 60, {"spark": [20, 20]}]]
    lines += [["census", 594, {"spark": [90, 90]}], ["end", 600, ["round", 0]]]
    content = "".join(json.dumps(line) + "\n" for line in lines).encode()
    journal, suspects = Journal(Rollout(SETUP, 0, [], routes.wait(600)), content), leaks.Suspects()
    seen = [{own.ticks for own in suspects.find(journal)} for _ in range(5)]
    assert seen == [{60}, {60}, set(), {60}, set()]


def test_an_error_that_ends_the_round_lies_where_the_player_was():
    error = {"text": "Oh", "frames": [], "function": "f"}
    steps = [([7, 8], {})] * 4 + [([], {"@level": "over"})]
    (found,) = oracles.findings_in(journal_of(steps, [("error", error)]))
    assert (found.level, found.position) == ("a", (7, 8))


def test_shrinking_leaves_only_the_inputs_that_matter():
    rng = random.Random(0)
    moves = [{"ticks": 6 * rng.randint(1, 4), "hold": [rng.choice("xyz")]} for _ in range(60)]
    moves[11], moves[47] = {"ticks": 12, "tap": ["a"]}, {"ticks": 6, "tap": ["b"]}

    def check(findings):
        taps = ([name for move in own.moves for name in move.get("tap", ())] for own in findings)
        return [
            own if tapped == ["a", "b"] else None
            for own, tapped in zip(findings, taps, strict=True)
        ]

    long = dataclasses.replace(ERROR, moves=moves)
    short, is_complete = shrinking.shrunk(long, lambda _: [], check, lambda: True)
    assert is_complete and short.moves == [{"ticks": 6, "tap": ["a"]}, {"ticks": 6, "tap": ["b"]}]
    assert shrinking.shrunk(long, lambda _: [], check, lambda: False) == (long, False)


def test_an_error_stays_the_same_when_its_line_moves():
    moved = dataclasses.replace(ERROR, backtrace=[Frame("res://a.gd", 9, "f")])
    assert moved.is_same(ERROR) and moved.name == ERROR.name
    assert not dataclasses.replace(moved, subject="Another").is_same(ERROR)
    assert not dataclasses.replace(ERROR, backtrace=[Frame("res://b.gd", 3, "f")]).is_same(ERROR)


def test_stored_findings_and_a_stored_archive_open_whole(tmp_path):
    for file in finding_file.files_at(STORED):
        stored = finding_file.read(file)
        (copy := tmp_path / file.name).write_bytes(
            b"\xef\xbb\xbf" + stored.as_yaml().replace("\n", "\r\n").encode()
        )
        assert finding_file.read(copy) == stored and stored.finding.moves
    progress, version = archive_file.load(STORED / "archive.msgpack")
    archive_file.save(tmp_path / "again", progress, version)
    again, _ = archive_file.load(tmp_path / "again")

    def contents(own):
        return [
            (cell.route.moves(cell.tick), cell.position, cell.facts) for cell in own.archive.cells
        ]

    assert contents(again) == contents(progress) and again.coverage == progress.coverage
    assert len(progress.archive) > 100 and progress.coverage.places > 50
    (tmp_path / "again").write_bytes((tmp_path / "again").read_bytes()[:-9])
    with pytest.raises(ConfigError, match="is damaged"):
        archive_file.load(tmp_path / "again")


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("inputs: [{ticks: 6, press: [a]}]", "line 3: inputs.0.press is not a setting"),
        ("inputs: [{ticks: 99999999}]", "no more than 3600 s"),
        ("scene: /bin/program", "scene"),
        ("scene: res://../other.tscn", "inside the game"),
        ("env_path: program", "not a setting"),
    ],
)
def test_a_findings_file_holds_only_inputs(tmp_path, line, said):
    (file := tmp_path / "finding.yaml").write_text(f"format: 1\nkind: error\n{line}\n")
    with pytest.raises(ConfigError, match=said):
        finding_file.read(file)


@pytest.mark.parametrize(
    ("rule", "only_reads"),
    [
        ('get_node("/root/Main").coins < 0 and not (Game.is_won() or "call(" in Game.log)', True),
        ('get_tree().get_nodes_in_group("boss").size() > 1', True),
        ('get_node("/root").call("quit")', False),
        ("str_to_var ('Object()')", False),
        ('"\\"" + Game.set("a", 1) + "\\""', False),
    ],
)
def test_a_rule_from_a_file_may_only_look(rule, only_reads):
    assert finding_file.only_reads(rule) == only_reads


def test_the_games_text_stays_text_everywhere(tmp_path):
    text = '<script>alert(1)</script> {{ 7 * 7 }} ]]> "\x1b[31m\n- ü: #\uffff'
    finding = Finding("error", text, text, SETUP, 0, [{"ticks": 6, "hold": [text]}], text, (5, 5))
    finding = dataclasses.replace(finding, backtrace=[Frame(text, 1, text)])
    progress = Progress.begin(SETUP, [], [text])
    survey = SURVEY | {"level": text, "areas": [[text, BOX]]}
    progress.coverage.add(journal_of([([5, 5], {"@level": text})], [("survey", survey)]), SETUP)
    outcome = Outcome(text, PlaytestFolder(tmp_path), progress, [Reported(finding, tmp_path, text)])
    page = report.as_html(outcome)
    assert "<script" not in page and "\x1b" not in page and page.count("&lt;script&gt;") > 8
    assert "{{ 7 * 7 }}" in page and not re.search(r"(src|href)=\"(?!#|data:)", page)
    assert "<script>" in ElementTree.fromstring(outcome.as_junit()).find(".//failure").get(
        "message"
    )
    assert re.fullmatch(r"[\w-]+", finding.name)
    (file := tmp_path / "finding.yaml").write_text(
        Stored(finding, Launch(), True).as_yaml(), "utf-8"
    )
    assert finding_file.read(file).finding == finding
