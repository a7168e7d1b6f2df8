"""`trainer: rllib`, and RLlib scripts of one's own."""

import json
import re
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
from support import (
    GAMES,
    GDRL,
    ROOT,
    gdrl,
    loopback_only,
    metrics,
    need,
    param_flags,
    run_script,
    slow,
)

from gdrl.bridge.process import godot
from gdrl.training.run.checkpoints import Checkpoint
from gdrl.training.config.schema import SelfPlay
from gdrl.training.export.verify import typical_observations
from gdrl.training.rollout.self_play import League
from gdrl.training.rollout.normalizer import Moments
from gdrl.training.run.folder import RunFolder

PROGRAMS = ROOT / "tests" / "programs"
RLLIB = ["--set", "trainer=rllib"]


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-5000:]
    return done.stdout


@pytest.mark.parametrize(
    ("algorithm", "case", "keys", "steps"),
    [
        ("ppo", "masked", ["pick", "aim"], 28_000),
        slow("appo", "guess", ["pick", "flip"], 20_000),
        slow("impala", "masked", ["pick"], 20_000),
        slow("sac", "guess", ["aim"], 6000),
        ("dqn", "guess", ["pick"], 5000),
    ],
)
def test_each_algorithm_learns_resumes_and_plays_the_same_in_the_game(
    lab, tmp_path, assert_godot_agrees, algorithm, case, keys, steps
):
    from gdrl.training.learners.rllib.network import trained

    folder, params = tmp_path / "run", param_flags(case=case, agents=16, keys=keys)
    job = [*RLLIB, "--set", f"algorithm={algorithm}", "--timesteps", steps, *params]
    gdrl("train", "--env-path", lab, "--run-dir", folder, *job)
    before = metrics(folder)
    assert not any(line.get("stats/illegal") for line in before)
    if algorithm in ("ppo", "sac"):
        gdrl("train", "--run-dir", folder, "--resume", "--timesteps", before[-1]["step"] + 2500)
        assert metrics(folder)[: len(before)] == before and len(metrics(folder)) > len(before)
    score = json.loads(gdrl("eval", folder, "--json"))
    assert score["mean_return"] > 0.7 and not score["stats"].get("illegal")
    (policy,) = trained(Checkpoint.load(RunFolder(folder).newest_checkpoint()))
    feed = typical_observations(policy, np.random.default_rng(0), 30)
    assert_godot_agrees((folder / "policy.onnx").read_bytes(), feed)


@pytest.mark.parametrize(
    ("route", "policies"), [("gdrl", True), slow("vector", False), slow("multi", True)]
)
def test_the_episodes_that_rllib_stores_are_the_games_own(lab, tmp_path, route, policies):
    (ledger := tmp_path / "ledger").touch()
    params = {"case": "ledger", "agents": 4, "policies": policies, "ledger": str(ledger)}
    program = PROGRAMS / "stored_episodes.py"
    output = run(sys.executable, program, lab, json.dumps(params), route, cwd=tmp_path)
    stored = [json.loads(row) for row in re.findall(r"^STORED (.*)", output, re.MULTILINE)]
    played = [json.loads(row) for row in ledger.read_text().splitlines()]
    if route == "multi":
        # RLlib's own fault: the last truncation is also a termination if any agent terminated.
        stored = [[*row[:-2], row[-2] and not row[-1], row[-1]] for row in stored]
    assert len(stored) >= 590 and {tuple(row[-2:]) for row in stored} == {(0, 0), (0, 1), (1, 0)}
    for agent in range(1, 5):
        ours, theirs = ([row for row in rows if row[0][0] == agent] for rows in (stored, played))
        ours.sort()
        # The game notes a step only when the next begins, and plays one more tick as it quits.
        count = len(ours) - 1
        assert ours[:count] == theirs[:count] and count > 50


def test_a_local_run_talks_to_nothing_but_loopback(lab, tmp_path):
    trace = [
        need("strace"),
        "-f",
        "--seccomp-bpf",
        "-e",
        "trace=connect,sendto",
        "-s",
        "0",
        "-o",
        "trace",
    ]
    job = ["train", "--env-path", lab, *RLLIB, "--timesteps", 100, *param_flags(agents=16)]
    output = run(*loopback_only(), *trace, *GDRL, *job, cwd=tmp_path)
    text = (tmp_path / "trace").read_text()
    addresses = Counter(re.findall(r'(?:inet_addr\(|AF_INET6, )"([^"]+)"', text))
    assert addresses.total() > 10 and "htons(53)" not in text
    assert set(addresses) <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}
    assert "No episode has ended yet" in output and "nan" not in output.lower()


@pytest.mark.timeout(700)
@pytest.mark.slow
def test_a_cluster_gets_the_build_and_outlives_a_node(lab, tmp_path):
    game = ["--env-path", lab, *param_flags(case="guess", agents=8, keys=["pick"])]
    output = run(*loopback_only(), sys.executable, PROGRAMS / "two_nodes.py", tmp_path, *game)
    assert "24 in 3 instances" in output


def test_a_crashed_game_is_replaced_and_its_episodes_never_count(lab, tmp_path):
    params = param_flags(agents=8, reset_after=30, crash_at=[20], crashed=str(tmp_path / "once"))
    job = ["--env-path", lab, *RLLIB, "--timesteps", 100, "--instances", 1, *params]
    assert "killed by SIGKILL" in gdrl("train", *job, "--run-dir", tmp_path / "run")
    assert metrics(tmp_path / "run")[-1]["episode_return"] == 30


def test_tag_trains_two_policies_with_their_own_settings_and_files(editor, tmp_path):
    own = "policies.runner.hyperparameters={learning_rate: 5e-4, model: {fcnet_hiddens: [8]}}"
    gdrl("train", "--example", "tag", "--run-dir", tmp_path, "--timesteps", 8000, "--set", own)
    line = metrics(tmp_path)[-1]
    assert (
        line["train/runner/learning_rate"],
        line["train/tagger/learning_rate"],
    ) == pytest.approx((5e-4, 1e-3))
    runner, tagger = sorted(tmp_path.glob("*.onnx"))
    assert (runner.name, tagger.name) == ("policy-runner.onnx", "policy-tagger.onnx")
    assert runner.stat().st_size < tagger.stat().st_size / 4
    scores = json.loads(gdrl("eval", tmp_path, "--episodes", 40, "--json"))["policies"]
    assert scores["runner"]["episodes"] == scores["tagger"]["episodes"] == 40
    assert "add --random runner" in gdrl("eval", tagger, code=1)
    assert "tagger: mean return" in gdrl("eval", tagger, "--random", "runner", "--episodes", 9)


def test_tictactoe_improves_by_self_play_and_a_person_can_play_it(editor, tmp_path):
    folder, project = tmp_path / "run", tmp_path / "game"
    gdrl("train", "--example", "tictactoe", "--run-dir", folder, "--timesteps", 50_000)
    assert metrics(folder)[-1]["elo"] > 1230
    score = json.loads(gdrl("eval", folder, "--random-team", 1, "--episodes", 500, "--json"))
    assert score["stats"]["won"] > 0.7 and score["stats"]["lost"] < 0.2
    gdrl("new", project, "--example", "tictactoe")
    gdrl("export", folder, "-o", project)
    (project / "person.gd").write_bytes((GAMES / "person.gd").read_bytes())
    godot.import_if_needed(editor, project)
    results = run_script(project, "person.gd")
    assert len(results) == 20 and sum(results) > 5


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--set", "policies.shard_policy.hyperparameters.lr=1"], "Did you mean shared_policy?"),
        (["--set", "self_play=true"], "agents in team 0 and in another team"),
        (["--ray-address", "127.0.0.1:1"], "No Ray cluster answers at 127.0.0.1:1"),
    ],
)
def test_what_cannot_work_is_said_before_ray_starts(lab, tmp_path, flags, words):
    assert words in gdrl("train", "--env-path", lab, *RLLIB, *flags, cwd=tmp_path, code=1)


def test_merged_moments_are_those_of_all_rows():
    rows = np.random.default_rng(0).normal(5, 3, (100, 4))
    merged = Moments.none(4) + Moments.of(rows[:7]) + Moments.none(4) + Moments.of(rows[7:])
    assert merged.mean == pytest.approx(rows.mean(0)) and merged.variance == pytest.approx(
        rows.var(0)
    )


def test_the_league_keeps_its_size_and_settles_on_the_rating_that_results_imply():
    league = League(SelfPlay(pool_size=3, snapshot_steps=10))
    for step in range(0, 60, 5):
        league.update(step, dict)
    assert list(league.snapshots) == [0, 40, 50]
    for _ in range(200):
        league.rate([(0, 1), (0, 1), (0, 0.5), (0, 0.5)])
    assert league.rating == pytest.approx(1200 + 400 * np.log10(3), abs=1)
