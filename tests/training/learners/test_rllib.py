"""`trainer: rllib`, and RLlib scripts of one's own."""

import json
import logging
import re
import subprocess
import sys
from collections import Counter

import pytest
import torch
from policies import DIARY
from support import (
    KILLED,
    ROOT,
    gdrl,
    in_game_feed,
    loopback_only,
    metrics,
    need,
    newest,
    param_flags,
    sets,
    slow,
)

from gdrl.envs import catalog
from gdrl.training.config.defaults import ALGORITHMS
from gdrl.training.config.schema import Config

PROGRAMS = ROOT / "tests" / "programs"
RLLIB = ["--set", "trainer=rllib"]


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-5000:]
    return done.stdout


@pytest.mark.parametrize(
    ("algorithm", "case", "keys", "steps", "given"),
    [
        slow("ppo", "masked", ["pick", "aim"], 28_000, {}),
        slow("appo", "guess", ["pick", "flip"], 20_000, {}),
        slow("impala", "masked", ["pick"], 20_000, {}),
        slow("sac", "guess", ["aim"], 6000, {}),
        slow("dqn", "guess", ["pick"], 5000, {}),
    ],
)
def test_masks_and_each_kind_of_action_are_learned_and_play_the_same_in_the_game(
    lab, tmp_path, assert_godot_agrees, algorithm, case, keys, steps, given
):
    folder, params = tmp_path / "run", param_flags(case=case, agents=16, keys=keys)
    job = [*RLLIB, *sets(algorithm=algorithm, hyperparameters=given), "--timesteps", steps]
    gdrl("train", "--env-path", lab, "--run-dir", folder, *job, *params)
    assert not any(line.get("stats/illegal") for line in metrics(folder))
    score = json.loads(gdrl("eval", folder, "--json"))
    assert score["mean_return"] > 0.7 and not score["stats"].get("illegal")
    assert_godot_agrees((folder / "policy.onnx").read_bytes(), in_game_feed(folder))


@pytest.mark.parametrize(
    ("route", "policies"), [slow("gdrl", True), slow("vector", False), slow("multi", True)]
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
    # As in a script that calls train() when Ray has read its settings already.
    command = [sys.executable, "-c", "import ray, gdrl.cli.main; gdrl.cli.main.main()"]
    output = run(*loopback_only(), *trace, *command, *job, cwd=tmp_path)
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


@pytest.mark.slow
def test_a_crashed_game_is_replaced_and_its_episodes_never_count(lab, tmp_path):
    params = param_flags(agents=8, reset_after=30, crash_at=[20], crashed=str(tmp_path / "once"))
    job = ["--env-path", lab, *RLLIB, "--timesteps", 100, "--instances", 1, *params]
    assert KILLED in gdrl("train", *job, "--run-dir", tmp_path / "run")
    assert metrics(tmp_path / "run")[-1]["episode_return"] == 30


@pytest.mark.slow
def test_tag_trains_two_policies_with_their_own_settings(editor, tmp_path):
    own = sets(policies__runner__hyperparameters={"lr": 5e-4, "model": {"fcnet_hiddens": [8]}})
    job = ["--example", "tag", "--config", catalog.example("tag").folder / "rllib.yaml", *own]
    gdrl("train", *job, "--run-dir", tmp_path, "--timesteps", 1)
    rates = [metrics(tmp_path)[-1][f"train/{name}/learning_rate"] for name in ("runner", "tagger")]
    assert rates == pytest.approx([5e-4, 1e-3])
    runner, tagger = sorted(tmp_path.glob("*.onnx"))
    assert runner.stat().st_size < tagger.stat().st_size / 4


@pytest.mark.slow
@pytest.mark.slow
def test_tictactoe_improves_by_self_play(editor, tmp_path):
    job = ["--example", "tictactoe", "--config", catalog.example("tictactoe").folder / "rllib.yaml"]
    short = sets(hyperparameters={"n_steps": 8}, self_play={"snapshot_steps": 12_000})
    gdrl("train", *job, *short, "--run-dir", tmp_path, "--timesteps", 20_000)
    assert metrics(tmp_path)[-1]["elo"] > 1230 and len(newest(tmp_path).opponents) > 1
    score = json.loads(gdrl("eval", tmp_path, "--random-team", 1, "--episodes", 500, "--json"))
    assert score["stats"]["won"] > 0.7 and score["stats"]["lost"] < 0.2


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--set", "policies.shard_policy.hyperparameters.lr=1"], "Did you mean shared_policy?"),
        (["--set", "self_play=true"], "agents in team 0 and in another team"),
        slow(["--ray-address", "127.0.0.1:1"], "No Ray cluster answers at 127.0.0.1:1"),
    ],
)
def test_what_cannot_work_is_said_before_ray_starts(lab, tmp_path, flags, words):
    assert words in gdrl("train", "--env-path", lab, *RLLIB, *flags, cwd=tmp_path, code=1)


@pytest.mark.slow
def test_no_two_runners_draw_the_same_actions_even_across_seeds():
    from gdrl.training.learners.rllib import algorithm, runner

    def first_draw(seed, index):
        settings = ALGORITHMS["rllib"]["ppo"].resolve(1, {})
        config = Config(trainer="rllib", seed=seed, hyperparameters=settings)
        setup = runner.RunnerSetup(config, (DIARY,), config.pool_options(), None)
        runner.GameRunner(config=algorithm._rllib_config(setup, 1, "cpu", 0), worker_index=index)
        return torch.rand(1).item()

    handlers, threads = list(logging.getLogger("gdrl").handlers), torch.get_num_threads()
    try:
        draws = [first_draw(*pair) for pair in [(0, 1), (0, 2), (1, 1), (0, 1)]]
    finally:
        logging.getLogger("gdrl").handlers[:] = handlers
        torch.set_num_threads(threads)
    assert len(set(draws)) == 3 and draws[0] == draws[3]
