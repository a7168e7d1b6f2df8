"""Several policies, turns, self-play, changing agents and masks, with the default trainer."""

import json
import os

import pytest
from support import GAMES, GDRL, gdrl, metrics, newest, param_flags, run_script, says, sets, slow

from gdrl.bridge.process import godot
from gdrl.training import evaluate, train
from gdrl.training.learners.sb3 import off_policy, on_policy
from gdrl.training.run.folder import RunFolder


@pytest.mark.parametrize(
    ("algorithm", "policies"), [("ppo", True), ("recurrent_ppo", True), ("dqn", False)]
)
def test_the_steps_that_are_learned_from_are_the_games_own(
    lab, tmp_path, monkeypatch, algorithm, policies
):
    kind = off_policy.OffPolicyTrainer if algorithm == "dqn" else on_policy.OnPolicyTrainer
    learn, learned = kind.learn, []

    def spy(trainer, trajectories, step, pause):
        for one in trajectories:
            obs = [*one.steps.get("inputs", one.steps.get("observations")), one.final_obs["obs"]]
            for at, reward in enumerate(one.rewards):
                done = [at == len(one) - 1 and one.ending == reason for reason in (0, 1)]
                action = one.steps["actions"][at, 0]
                learned.append([obs[at].tolist(), action, reward, obs[at + 1].tolist(), *done])
        learn(trainer, trajectories, step, pause)

    monkeypatch.setattr(kind, "learn", spy)
    (ledger := tmp_path / "ledger").touch()
    params = {"case": "ledger", "agents": 4, "policies": policies, "ledger": ledger}
    short = {} if algorithm == "dqn" else {"n_steps": 20, "batch_size": 20}
    config = {"algorithm": algorithm, "normalize": False, "hyperparameters": short}
    train(lab, config, run_dir=tmp_path / "run", params=params, instances=1, timesteps=600)
    played = [json.loads(row) for row in ledger.read_text().splitlines()]
    assert {tuple(row[-2:]) for row in learned} == {(0, 0), (0, 1), (1, 0)}
    for agent in range(1, 5):
        ours, theirs = ([row for row in rows if row[0][0] == agent] for rows in (learned, played))
        # The game notes a step only when the next begins.
        assert sorted(ours)[:-1] == theirs[: len(ours) - 1] and len(ours) > 50


@pytest.mark.parametrize("algorithm", ["ppo", slow("recurrent_ppo")])
def test_masks_beside_continuous_actions_are_learned_and_never_broken(lab, tmp_path, algorithm):
    job = ["--env-path", lab, *param_flags(case="masked", agents=16), "--timesteps", 8000]
    job += sets(algorithm=algorithm, hyperparameters={"n_steps": 16})
    gdrl("train", *job, "--run-dir", tmp_path)
    assert not any(line["stats/illegal"] for line in metrics(tmp_path))
    best, drawn = (evaluate(tmp_path, sample=sample) for sample in (False, True))
    # The right pick with a constant aim would earn 0.67.
    assert best["mean_return"] > 0.75 and best["stats"]["illegal"] == drawn["stats"]["illegal"] == 0


@pytest.mark.parametrize("algorithm", ["recurrent_ppo", "sac"])
def test_a_scene_that_reloads_trains_with_exact_returns(lab, tmp_path, algorithm):
    job = ["--env-path", lab, *param_flags(agents=2, reload_at=[7]), "--timesteps", 200]
    short = {"learning_starts": 150} if algorithm == "sac" else {"n_steps": 16}
    gdrl("train", *job, *sets(algorithm=algorithm, hyperparameters=short), "--run-dir", tmp_path)
    line = metrics(tmp_path)[-1]
    assert (line["episode_return"], line["episode_length"]) == (7, 3) and line["episodes"] > 60
    assert "train/n_updates" in line and evaluate(tmp_path, episodes=6)["returns"] == [7] * 6


@pytest.mark.slow
def test_tag_learns_two_policies_with_their_own_settings_and_files_and_no_ray(
    editor, tmp_path, spawn
):
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.modules['ray'] = None")
    paths = os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")]))
    own = {"learning_rate": 5e-4, "policy_kwargs": {"net_arch": [8]}}
    job = ["--example", "tag", "--timesteps", 30_000, *sets(policies__runner__hyperparameters=own)]
    run, variables = tmp_path / "run", os.environ | {"PYTHONPATH": paths}
    trainer = spawn(*GDRL, "train", *job, "--run-dir", run, env=variables)
    assert trainer.wait(200) == 0, trainer.log.read_text()
    rates = [metrics(run)[-1][f"train/{name}/learning_rate"] for name in ("runner", "tagger")]
    runner, tagger = sorted(run.glob("*.onnx"))
    assert (runner.name, tagger.name) == ("policy-runner.onnx", "policy-tagger.onnx")
    assert rates == pytest.approx(
        [5e-4, 0.05 * 3e-3 / (1 + metrics(run)[-1]["step"] / 30_000) ** 0.5]
    )
    assert runner.stat().st_size < tagger.stat().st_size / 4
    scores = json.loads(gdrl("eval", run, "--episodes", 40, "--json"))["policies"]
    assert scores["runner"]["episodes"] == scores["tagger"]["episodes"] == 40
    assert "add --random runner" in gdrl("eval", tagger, code=1)
    assert "tagger: mean return" in gdrl("eval", tagger, "--random", "runner", "--episodes", 9)
    hunting = evaluate(run, random=["runner"], episodes=18)["policies"]["tagger"]
    assert hunting["stats"]["catches"] > 3  # A random tagger catches under 1.


@pytest.mark.slow
def test_tictactoe_improves_by_self_play_beats_its_first_self_and_a_person_can_play_it(
    editor, tmp_path
):
    folder, project = tmp_path / "run", tmp_path / "game"
    gdrl("train", "--example", "tictactoe", "--run-dir", folder, "--timesteps", 40_000)
    assert metrics(folder)[-1]["elo"] > 1230
    score = json.loads(gdrl("eval", folder, "--random-team", 1, "--episodes", 500, "--json"))
    assert score["stats"]["won"] > 0.7 and score["stats"]["lost"] < 0.2
    first = RunFolder(folder).milestone_at(RunFolder(folder).milestone_steps()[0])
    match = ["--sample", "--episodes", 300]
    result = json.loads(gdrl("eval", folder, "--opponent", first, *match, "--json"))
    assert result["wins"] + result["draws"] + result["losses"] == 300
    assert 0.5 < result["points_interval"][0] < result["points"] < result["points_interval"][1]
    output = gdrl("eval", first, "--opponent", folder, *match)
    assert "weaker" in output and "--sample" not in output

    gdrl("new", project, "--example", "tictactoe")
    gdrl("export", folder, "-o", project)
    (project / "person.gd").write_bytes((GAMES / "person.gd").read_bytes())
    godot.import_if_needed(editor, project)
    results = run_script(project, "person.gd")
    assert len(results) == 20 and sum(results) > 5


def test_a_policy_with_few_agents_waits_for_a_whole_minibatch(editor, tmp_path):
    job = ["--example", "tag", "--arenas", 1, "--instances", 1, "--timesteps", 2000]
    short = sets(hyperparameters={"n_steps": 50, "batch_size": 200, "n_epochs": 1})
    gdrl("train", *job, *short, "--run-dir", tmp_path)
    # About 1,500 steps are the three runners', and 500 the tagger's.
    updates = [metrics(tmp_path)[-1][f"train/{name}/n_updates"] for name in ("runner", "tagger")]
    assert updates == [8, 2]
    output = gdrl("train", *job, *short, "--run-dir", tmp_path / "brief", "--timesteps", 1)
    assert output.count("learned nothing") == 1 and 'The policy "tagger" learned nothing' in output


def test_off_policy_updates_follow_the_steps_when_agents_join(lab, tmp_path):
    params = param_flags(agents=8, spawn_at=[2] * 8)
    short = sets(algorithm="td3", hyperparameters={"learning_starts": 0, "batch_size": 4})
    gdrl("train", "--env-path", lab, *params, *short, "--timesteps", 400, "--run-dir", tmp_path)
    assert metrics(tmp_path)[-1]["train/n_updates"] == pytest.approx(400 / 8, abs=3)


@pytest.mark.parametrize("algorithm", [slow("a2c"), "dqn"])
def test_other_algorithms_take_self_play_too(lab, tmp_path, monkeypatch, algorithm):
    monkeypatch.setenv("LAB", json.dumps({"Agent1": {"team": 1}}))
    job = ["--env-path", lab, *param_flags(case="guess", agents=2, keys=["pick"]), "--instances", 1]
    job += sets(algorithm=algorithm, self_play={"snapshot_steps": 1000})
    gdrl("train", *job, "--timesteps", 2100, "--run-dir", tmp_path)
    line = metrics(tmp_path)[-1]
    assert line["episodes"] == line["step"] and len(newest(tmp_path).opponents) == 2


@pytest.mark.parametrize(
    ("params", "words"),
    [
        ({"case": "ledger", "agents": 3, "policies": True}, "dqn trains one policy"),
        ({"case": "masked", "keys": ["pick"]}, "dqn cannot honour masks on pick"),
    ],
)
def test_an_off_policy_algorithm_refuses_before_it_starts(lab, tmp_path, params, words):
    job = ["--env-path", lab, *param_flags(**params), "--set", "algorithm=dqn"]
    output = gdrl("train", *job, cwd=tmp_path, code=1)
    assert words in output and "ppo, a2c, recurrent_ppo" in output
    assert not any((tmp_path / "runs").iterdir())


def test_a_game_in_which_nobody_decides_is_pointed_out(lab, start_gdrl):
    variables = os.environ | {"LAB": json.dumps({"Agent0": {"decide_on_request": True}})}
    trainer = start_gdrl("train", "--env-path", lab, "--instances", 1, env=variables)
    says(trainer, "the game must call request_decision()")
    trainer.terminate()
    assert trainer.wait(60) == 130
