"""Curiosity and GAIL."""

import numpy as np
import pytest
import torch
from policies import ROOM, TOOL
from support import gdrl, metrics, newest, param_flags, sets, slow

from gdrl.bridge.spec import PolicySpec, Space
from gdrl.training import plan
from gdrl.training.config.schema import Curiosity, Gail
from gdrl.training.config.sources import from_python
from gdrl.training.learners.signals.curiosity import CuriositySignal
from gdrl.training.learners.signals.gail import GailSignal
from gdrl.training.learners.signals.interface import Transitions
from gdrl.training.rollout.observations import Preprocessor
from gdrl.training.rollout.trajectories import Examples, Trajectory

ROOMS = Preprocessor(PolicySpec("p", (ROOM,), (TOOL,)), None)
VIEWS = Preprocessor(PolicySpec("p", (Space("view", (2, 20, 5, 3), "uint8"),), (TOOL,)), None)


def visits(preprocessor, rooms, tools=0, terminated=False):
    torch.manual_seed(0)
    views = np.zeros((len(rooms), 2, 20, 5, 3), np.uint8)
    views[np.arange(len(rooms)), 1, :, rooms] = 255
    rows = preprocessor.layout.flatten({"room": rooms, "view": views})
    actions = preprocessor.actions.one_hot(np.broadcast_to(tools, len(rooms)))
    whole = Trajectory(0, {}, [0.0] * len(rooms), {}, True, None)
    return Transitions([whole], rows, actions, rows, np.broadcast_to(terminated, len(rooms)))


@pytest.mark.parametrize("preprocessor", [ROOMS, VIEWS])
def test_curiosity_pays_for_what_is_new_and_remembers_over_a_resume(preprocessor):
    torch.manual_seed(0)
    first, resumed = (CuriositySignal(Curiosity(), preprocessor.layout, 0.9, "cpu") for _ in "ab")
    for _ in range(10):
        first.rewards(visits(preprocessor, np.arange(512) % 4))
    resumed.restore(first.state())
    rooms = np.arange(500) % 5
    bonus = resumed.rewards(visits(preprocessor, rooms))
    assert bonus[rooms == 4].min() > 0 > bonus[rooms < 4].max()
    assert bonus.mean() == pytest.approx(0, abs=1e-4)


@pytest.mark.parametrize(("ends_shown", "ends_played", "sign"), [(0, 50, -1), (100, 500, 1)])
def test_gail_pays_for_shown_actions_and_for_ending_as_often_as_shown(
    ends_shown, ends_played, sign
):
    rooms = np.arange(1000) % 5
    demos = Examples({"room": rooms}, {}, {"tool": rooms % 3}, [1000], ends_shown)
    torch.manual_seed(0)
    signal = GailSignal(Gail(), demos, ROOMS, 0.9, "cpu")
    tools, ends = np.arange(1000) // 5 % 3, np.arange(1000) % ends_played == 0
    for _ in range(20):
        rewards = signal.rewards(visits(ROOMS, rooms, tools, ends))
    is_shown = tools == rooms % 3
    assert rewards[is_shown & ~ends].min() > 0 > rewards[~is_shown & ~ends].max()
    assert (sign * rewards[ends]).min() > np.abs(rewards[~ends]).max()


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"curiosity": True, "trainer": "rllib"}, "default trainer alone"),
        ({"curiosity": True, "algorithm": "dqn"}, "would replay old ones"),
        ({"gail": True}, "needs recordings"),
        ({"gail": {"game_weight": -1}, "demos": "x"}, "game_weight"),
    ],
)
def test_settings_that_cannot_work_are_refused_before_any_game(tmp_path, settings, reason):
    with pytest.raises(ValueError, match=reason):
        plan.make(from_python(settings, "the config"), [], tmp_path)


def labyrinth(lab, **more):
    return ["--env-path", lab, *param_flags(case="labyrinth", **more), *sets(env__action_repeat=1)]


@pytest.mark.parametrize("algorithm", ["ppo", slow("recurrent_ppo")])
def test_cloning_then_both_signals_resume_and_never_count_in_a_return(lab, tmp_path, algorithm):
    run, demos = tmp_path / "run", tmp_path / "demos"
    gdrl("record", *labyrinth(lab), "--episodes", 4, "-o", demos)
    flags = sets(curiosity=True, gail=True, algorithm=algorithm, demos__epochs=8)
    job = [*labyrinth(lab, agents=16), *flags, "--demos", demos, "--instances", 1]
    gdrl("train", *job, "--run-dir", run, "--timesteps", 2000)
    before = newest(run).learner["default_policy"]["extras"]["curiosity"]
    gdrl("train", "--run-dir", run, "--resume", "--timesteps", 4000)
    after = newest(run).learner["default_policy"]["extras"]["curiosity"]
    assert torch.equal(before["network"]["1.0.weight"], after["network"]["1.0.weight"])
    assert metrics(run)[0]["stats/success"] > 0.8
    for line in metrics(run):
        assert line["episode_return"] == pytest.approx(line["stats/success"])
        assert line["train/curiosity_bonus"] > 0 and "train/gail_logit" in line


@pytest.mark.slow
def test_curiosity_finds_a_reward_that_random_play_never_does(lab, tmp_path):
    job = [*labyrinth(lab, agents=32), "--instances", 1, *sets(curiosity=True)]
    gdrl("train", *job, "--run-dir", tmp_path, "--timesteps", 60_000)
    assert (
        metrics(tmp_path)[2]["stats/success"] == 0 and metrics(tmp_path)[-1]["stats/success"] > 0.7
    )
