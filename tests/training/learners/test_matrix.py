"""Each algorithm, with each kind of observation and of action."""

import itertools

import pytest
from support import gdrl, param_flags, sets

from gdrl.training import evaluate
from gdrl.training.config.defaults import ALGORITHMS

OBSERVATIONS = {
    "numbers": {"numbers": 3},
    "discrete": {},
    "picture": {"picture": True},
    "picture+one": {"picture": True, "numbers": 1},
    "picture+several": {"picture": True, "numbers": 3},
    "stacked": {"picture": True, "numbers": 1, "frames": 2},
}
ACTIONS = {
    "choice": ["pick"],
    "choices": ["pick", "flip"],
    "continuous": ["aim"],
    "mixed": ["pick", "aim"],
}
#: The others take every kind of action.
ONLY = {"dqn": "choice", "sac": "continuous", "td3": "continuous"}
REPLAY = {"learning_starts": 300, "batch_size": 64, "learning_rate": 1e-3}
#: Wide noise is clipped at the bounds, which draws the mean past a target that lies near one.
NARROW = {"model": {"log_std_init": -1.2}}
#: The steps that each gets, and what shortens its way.
BUDGETS = {
    "ppo": (4000, {"n_steps": 8, "learning_rate": 2e-3, **NARROW}),
    "recurrent_ppo": (4000, {"n_steps": 8, "learning_rate": 2e-3, **NARROW}),
    "a2c": (12_000, {"n_steps": 4, **NARROW}),
    "appo": (30_000, {"n_steps": 4, **NARROW}),
    "impala": (30_000, {"n_steps": 4, **NARROW}),
    "dqn": (2500, REPLAY),
    "q_lambda": (4000, REPLAY | {"train_freq": 8, "gradient_steps": 24, "exploration_steps": 3000}),
    "sac": (3000, REPLAY),
    "td3": (3000, REPLAY),
}
#: These need over twice the steps to notice one number beside a picture's many features.
SLOW_TO_NOTICE = {"recurrent_ppo", "sac"}
#: These run every time. The others take over half an hour, so they are slow tests.
QUICK = {
    "sb3-dqn-picture+one-choice",
    "sb3-a2c-discrete-choices",
    "sb3-recurrent_ppo-picture+several-mixed",
}

QUICK_REFUSALS = {
    "sb3-dqn-picture+one-choices",
    "sb3-dqn-picture+one-continuous",
    "sb3-sac-picture+one-mixed",
    "rllib-sac-picture+one-choice",
}


def cells(are_trained):
    for trainer, own in ALGORITHMS.items():
        for cell in itertools.product([trainer], own, OBSERVATIONS, ACTIONS):
            _, algorithm, _, action = cell
            if (ONLY.get(algorithm, action) == action) == are_trained:
                is_quick = "-".join(cell) in (QUICK if are_trained else QUICK_REFUSALS)
                yield pytest.param(*cell, marks=() if is_quick else pytest.mark.slow)


def job(lab, run, trainer, algorithm, shown, action):
    steps, given = BUDGETS[algorithm]
    if algorithm in SLOW_TO_NOTICE and OBSERVATIONS[shown].get("numbers") == 1:
        steps = steps * 5 // 2
    params = param_flags(case="shown", agents=32, shown=OBSERVATIONS[shown], keys=ACTIONS[action])
    settings = sets(trainer=trainer, algorithm=algorithm, hyperparameters=given, timesteps=steps)
    return ["train", "--env-path", lab, "--instances", 1, "--run-dir", run, *params, *settings]


@pytest.mark.parametrize(("trainer", "algorithm", "shown", "action"), list(cells(True)))
def test_it_learns_and_exports(lab, tmp_path, trainer, algorithm, shown, action):
    gdrl(*job(lab, tmp_path, trainer, algorithm, shown, action))
    # A policy that misses the picture or the numbers earns under 0.7.
    assert evaluate(tmp_path, episodes=128)["mean_return"] > 0.75


@pytest.mark.parametrize(("trainer", "algorithm", "shown", "action"), list(cells(False)))
def test_or_is_refused_before_training(lab, tmp_path, trainer, algorithm, shown, action):
    output = gdrl(*job(lab, run := tmp_path / "run", trainer, algorithm, shown, action), code=1)
    assert f"{algorithm} needs" in output and "These can train" in output and not run.exists()
