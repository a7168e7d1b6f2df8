"""Every algorithm of both trainers, on a task of several steps that a wrong bootstrap fails."""

import pytest
from support import gdrl, in_game_feed, metrics, param_flags, sets, slow

from gdrl.training import evaluate
from gdrl.training.config.defaults import ALGORITHMS

REPLAY = {"learning_starts": 500, "batch_size": 64, "learning_rate": 3e-3}
EXPLORE = {"exploration_steps": 4000, "tau": 0.03}
#: The steps that each gets, and what shortens its way.
BUDGETS = {
    ("sb3", "ppo"): (10_000, {"n_steps": 16}),
    ("sb3", "a2c"): (20_000, {}),
    ("sb3", "recurrent_ppo"): (10_000, {"n_steps": 16}),
    ("sb3", "sac"): (3000, REPLAY | {"tau": 0.2}),
    ("sb3", "td3"): (4000, REPLAY | {"tau": 0.3, "learning_rate": 1e-3, "action_noise": 0.5}),
    ("sb3", "dqn"): (3000, REPLAY | {"target_update_interval": 100}),
    ("sb3", "q_lambda"): (6000, REPLAY | {"train_freq": 8, "gradient_steps": 32, **EXPLORE}),
    ("rllib", "ppo"): (6000, {"n_steps": 16, "lr": 3e-3}),
    ("rllib", "appo"): (10_000, {"n_steps": 8, "lr": 5e-3}),
    ("rllib", "impala"): (10_000, {"n_steps": 8, "lr": 5e-3}),
    ("rllib", "sac"): (1800, REPLAY | {"tau": 0.3}),
    ("rllib", "dqn"): (1800, REPLAY | {"target_update_interval": 100}),
}
#: Each of these ends its episodes by the same code as an algorithm that runs every time.
SLOW = {
    ("sb3", "a2c"),
    ("sb3", "sac"),
    ("sb3", "td3"),
    *(("rllib", name) for name in ("appo", "impala", "sac", "dqn")),
}


def train(lab, run, trainer, algorithm, **params):
    steps, given = BUDGETS[trainer, algorithm]
    key = "aim" if algorithm in ("sac", "td3") else "pick"
    game = ["--env-path", lab, *param_flags(case="corridor", agents=32, keys=[key], **params)]
    settings = sets(trainer=trainer, algorithm=algorithm, hyperparameters={"gamma": 0.8, **given})
    gdrl("train", *game, *settings, "--instances", 1, "--timesteps", steps, "--run-dir", run)


@pytest.mark.parametrize(
    ("trainer", "algorithm"),
    [
        slow(trainer, name) if (trainer, name) in SLOW else (trainer, name)
        for trainer, own in ALGORITHMS.items()
        for name in own
    ],
)
def test_it_learns_past_truncations_resumes_and_plays_the_same_in_the_game(
    lab, tmp_path, assert_godot_agrees, trainer, algorithm
):
    train(lab, run := tmp_path / "run", trainer, algorithm)
    assert evaluate(run)["stats"]["right"] == 1
    if algorithm != "recurrent_ppo":  # test_export.py feeds it a memory too.
        assert_godot_agrees((run / "policy.onnx").read_bytes(), in_game_feed(run))
    # Starting Ray again takes long, and test_stored_runs.py resumes RLlib's PPO and DQN.
    if trainer == "sb3" or algorithm == "sac":
        before = metrics(run)
        gdrl("train", "--run-dir", run, "--resume", "--timesteps", before[-1]["step"] + 1)
        assert metrics(run)[:-1] == before and evaluate(run)["stats"]["right"] == 1


@pytest.mark.parametrize("algorithm", [slow("ppo"), slow("dqn"), "q_lambda"])
def test_the_task_is_failed_when_a_truncation_is_taken_for_a_termination(lab, tmp_path, algorithm):
    train(lab, tmp_path, "sb3", algorithm, terminate=True)
    assert evaluate(tmp_path)["stats"]["right"] == 0
