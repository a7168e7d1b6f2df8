"""Scores on two of Gymnasium's tasks, which a learner with a subtle fault falls short of.

CartPole has choices and terminations, and random play scores about 22 of 500. Pendulum has a
continuous action and only truncations. Random play scores about -1,200, and the best about -150.
"""

import pytest
from support import GAMES

from gdrl.training import evaluate, train


@pytest.mark.slow
@pytest.mark.timeout(900)
@pytest.mark.parametrize(
    ("game", "algorithm", "given", "least"),
    [
        ("cart_pole", "q_lambda", {}, 400),
        ("cart_pole", "ppo", {"gae_lambda": 0.95}, 400),
        ("pendulum", "q_lambda", {}, -250),
    ],
)
def test_it_reaches_the_reference_score(tmp_path, game, algorithm, given, least):
    job = {"algorithm": algorithm, "hyperparameters": given, "instances": 2, "seed": 0}
    train(GAMES / "python" / f"{game}.py", run_dir=tmp_path, timesteps=30_000, **job)
    assert evaluate(tmp_path, episodes=20)["mean_return"] > least
