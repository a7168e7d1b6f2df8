"""Teams: a shared reward and ending, and credit for what happens after a member has gone."""

import json

import numpy as np
import pytest
from support import gdrl, metrics, newest, param_flags, sets, slow

from gdrl.bridge.batch import Reason
from gdrl.training.rollout.groups import GroupSteps, shared_rewards
from gdrl.training.rollout.trajectories import Trajectory, concatenate
from gdrl.wrappers.pettingzoo import GameParallelEnv

ENDED, TRUNCATED = Reason.TERMINATED, Reason.TRUNCATED


def member(group, start, shared, ending):
    paid = np.cumsum([5, *shared])
    moments = start + np.arange(len(shared))
    steps = {"group": np.full(len(shared), group), "moment": moments, "paid": paid[:-1]}
    return Trajectory(0, steps, shared, {}, False, ending, {"group": paid[-1]})


def returns_of(*members):
    """With a discount of a half, and a value of 8 for whatever follows a cut."""
    steps = concatenate([one.steps for one in members])
    group = GroupSteps.of(members, steps, shared_rewards(members))
    blank = np.zeros(len(group.rewards))
    return group.lambda_returns(blank, blank + 8, 0.5, 1.0)[group.steps].tolist()


def test_a_member_is_credited_with_what_its_group_earns_after_it_has_gone():
    early, late = member(0, 0, [0], ENDED), member(0, 0, [0, 0, 4], ENDED)
    next_round, loner = member(0, 3, [100], ENDED), member(-1, 0, [7], ENDED)
    rival = member(1, 0, [0, -2], ENDED)
    assert returns_of(early, next_round, loner, rival, late) == [1, 100, -1, -2, 1, 2, 4]


@pytest.mark.parametrize(("ending", "last"), [(ENDED, 0), (TRUNCATED, 4), (None, 4)])
def test_a_group_is_bootstrapped_unless_its_last_members_were_terminated(ending, last):
    members = member(0, 0, [0, 0], ENDED), member(0, 0, [0, 0], ending)
    assert returns_of(*members) == [last / 2, last] * 2


def test_the_whole_steps_reward_counts_though_a_member_saw_only_its_start():
    assert returns_of(member(0, 0, [3], ENDED), member(0, 0, [1, 0], ENDED)) == [1, 1, 0]


def test_pettingzoo_gets_the_groups_reward_and_ending_for_each_member(lab):
    env = GameParallelEnv(lab, params={"case": "rescue"}, action_repeat=1)
    try:
        observations, _ = env.reset(seed=0)
        (holder,) = (name for name, own in observations.items() if own["seen"][0])
        totals = dict.fromkeys(observations, 0.0)
        for _ in range(5):
            acting = {name: int(name == holder) for name in env.agents if name in totals}
            _, rewards, terminated, *_ = env.step(acting)
            totals = {name: total + rewards.get(name, 0) for name, total in totals.items()}
            if any(own for name, own in terminated.items() if name != holder):
                break
    finally:
        env.close()
    assert totals.pop(holder) == 0 and totals
    assert all(terminated[name] and total == pytest.approx(1.03) for name, total in totals.items())


@pytest.mark.parametrize("algorithm", ["ppo", slow("recurrent_ppo")])
def test_an_agent_learns_to_give_itself_up_for_its_group(lab, tmp_path, algorithm):
    game = ["--env-path", lab, *param_flags(case="rescue", agents=8), "--instances", 2]
    flags = sets(env__action_repeat=1, algorithm=algorithm)
    gdrl("train", *game, *flags, "--run-dir", tmp_path, "--timesteps", 16_000)
    assert (
        metrics(tmp_path)[-1]["stats/opened"] > 0.9 and metrics(tmp_path)[-1]["rewards/group"] > 0.4
    )
    assert "group_critic" in newest(tmp_path).learner["default_policy"]["extras"]


@pytest.mark.slow
def test_football_is_learned_by_self_play(editor, tmp_path):
    gdrl("train", "--example", "football", "--run-dir", tmp_path, "--timesteps", 200_000)
    score = json.loads(gdrl("eval", tmp_path, "--random-team", 1, "--json"))
    assert score["stats"]["goal difference"] > 0.5
