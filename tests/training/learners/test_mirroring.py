"""Q(λ) learns from mirror images of a described game's steps."""

import json
import shutil

import numpy as np
import pytest
import torch
from support import GAMES

from gdrl.bridge.batch import Reason
from gdrl.bridge.pool import Pool
from gdrl.bridge.spec import PolicySpec, Space
from gdrl.training.config.bot import Description
from gdrl.training.config.defaults import Q_LAMBDA
from gdrl.training.config.schema import Config
from gdrl.training.learners.q_lambda.mirroring import MirroredDraw, mirrors_of
from gdrl.training.learners.registry import policy_trainer
from gdrl.training.rollout.observations import Preprocessor
from gdrl.training.rollout.trajectories import Trajectory


def described(controls, dimensions=2, player="/root/Room/Player", **sees):
    return Description(
        scene="res://room.tscn",
        controls=controls,
        player=player,
        score=["seconds"],
        decision_seconds=0.1,
        episode_seconds=60,
        sees={"dimensions": dimensions, "range": 20, **sees},
    )


@pytest.fixture(scope="module")
def room(editor, tmp_path_factory):
    return shutil.copytree(GAMES / "mirrored", tmp_path_factory.mktemp("games") / "mirrored")


def played(room, bot, actions):
    """The game's policy, and its observations under these flat actions."""
    config = Config(env={"path": str(room), "bot": bot})
    with Pool(config.env.target(), config.pool_options(instances=1)) as pool:
        spaces, seen = Preprocessor(pool.spec.policies[0], None), pool.reset()
        for action in actions:
            pool.send([spaces.actions.split(action[None], 1)])
            seen += pool.receive()
        rows = [spaces.layout.flatten(batch.decisions.obs) for batch in seen]
        return pool.spec.policies[0], np.concatenate(rows)


@pytest.mark.parametrize(("dimensions", "axis"), [(2, 0), (2, 1), (3, 0)])
def test_a_mirrored_step_is_what_the_mirrored_game_gives(room, monkeypatch, dimensions, axis):
    rng, is_3d = np.random.default_rng(0), dimensions == 3
    controls = ["ui_accept", ["ui_down", "ui_up"], {"tap": ["ui_left", "ui_select", "ui_right"]}]
    actions = rng.integers([2, 3, 4], size=(20, 3))
    if is_3d:
        controls.insert(0, {"mouse": 600})
        actions = np.column_stack([rng.uniform(-1, 1, (20, 2)), actions])
    things = [{"kind": f"Area{dimensions}D"}, {"kind": f"StaticBody{dimensions}D", "count": 1}]
    bot = described(controls, dimensions, walls=True, turns=is_3d, things=things)
    monkeypatch.setenv("ROOM", json.dumps({"dimensions": dimensions}))
    policy, real = played(room, bot, actions)
    mirror = mirrors_of(bot, policy)[axis]
    monkeypatch.setenv("ROOM", json.dumps({"dimensions": dimensions, "axis": axis}))
    _, mirrored = played(room, bot, mirror.actions(actions))
    np.testing.assert_allclose(mirror.observations(real, [3, 2][axis] / 20), mirrored, atol=1e-3)
    # Each number that it moves or turns round has shown that.
    changed = (mirror.order != np.arange(real.shape[1])) | (mirror.signs < 0)
    assert (np.abs(real - mirrored).max(0)[changed] > 0.002).mean() > 0.7


def policy_for(*controls, more=()):
    observations = Space("player", (8,)), Space("held", (max(1, sum(map(len, controls))),))
    actions = (
        Space(f"input_{at}", (), "int32", choices=1 + len(names), inputs=(tuple(names),))
        for at, names in enumerate(controls)
    )
    return PolicySpec("p", observations, (*actions, *more))


@pytest.mark.parametrize(
    ("controls", "more", "axes"),
    [
        ([["MoveRight", "MoveLeft"], "jump"], {}, [0]),
        ([["key:A", "key:D"], ["key:W", "key:S"]], {}, [0, 1]),
        ([["key:Up", "key:Down"]], {}, [1]),
        ([{"tap": "mouse:left"}, "mouse:right"], {}, []),
        ([["left", "right"]], {"turns": True}, []),
        ([["left", "right"]], {"player": None}, []),
    ],
)
def test_an_axis_is_mirrored_if_two_inputs_are_named_as_opposites(controls, more, axes):
    policy = policy_for(["a", "b"], ["c", "d"])
    assert [own.axis for own in mirrors_of(described(controls, **more), policy)] == axes


def test_pointers_and_sticks_are_turned_round_along_their_own_axis():
    sticks = [Space(own[0], (1,), inputs=(own,)) for own in [("left", "right"), ("gas",)]]
    pointers = ([f"pointer_{axis} {place}/5" for place in range(2, 6)] for axis in "xy")
    policy = policy_for(*pointers, more=sticks)
    (mirror,) = mirrors_of(described([{"axis": ["left", "right"]}]), policy)
    assert mirror.actions(np.array([[1, 1, 0.5, 0.5]])).tolist() == [[3, 1, -0.5, 0.5]]


def test_actions_keep_the_order_of_the_run_when_its_description_has_another():
    bot, policy = described(["jump", ["left", "right"]]), policy_for(["right", "left"], ["jump"])
    (mirror,) = mirrors_of(bot, policy)
    assert mirror.actions(np.array([[2, 1]])).tolist() == [[1, 1]]


@pytest.mark.parametrize(("drift", "shares"), [(0, [0.5, 0.5]), (3, [0, 0.5])])
def test_half_of_the_slices_are_mirrored_unless_play_leads_one_way(drift, shares):
    rng, bot = np.random.default_rng(0), described([["left", "right"], ["up", "down"]])
    mirrors = mirrors_of(bot, policy_for(*bot.controls))
    stored = rng.uniform(-1, 1, (5000, 12)) + drift * np.eye(12)[2]
    flags = MirroredDraw(mirrors, stored, (16, 1000), rng).flags.reshape(16, 1000, 2)
    assert (flags == flags[0]).all() and flags[0].mean(0) == pytest.approx(shares, abs=0.05)


def choices_after(steps, mirroring=True):
    """Learns from single steps of a motion, a choice and a reward. Gives its play for -1 and 1."""
    torch.manual_seed(0)
    settings = {"learning_starts": 0, "gradient_steps": 300, "batch_size": 64, "novelty_bonus": 0}
    settings |= {"tau": 1, "policy_kwargs": {"mirroring": mirroring}}
    config = Config(
        algorithm="q_lambda",
        hyperparameters=Q_LAMBDA.resolve(1, settings),
        env={"bot": described([["left", "right"]])},
    )
    trainer = policy_trainer(
        config, policy_for(["left", "right"]), None, "cpu", np.random.default_rng(0)
    )
    seen = {motion: np.eye(10, dtype=np.float32)[[2]] * motion for motion in (-1, 0, 1)}
    last = {"player": np.zeros(8), "held": np.zeros(2)}
    trajectories = [
        Trajectory(
            0,
            {
                "observations": seen[motion],
                "actions": np.array([[choice]]),
                "explored": np.ones(1) > 0,
            },
            [reward],
            last,
            True,
            Reason.TERMINATED,
        )
        for motion, choice, reward in steps * 8
    ]
    trainer.learn(trajectories, trainer.steps_per_update(), lambda: None)
    return trainer.network().predict(np.concatenate([seen[-1], seen[1]]), None)[0].ravel().tolist()


def test_what_is_learned_on_one_side_also_holds_on_the_other():
    steps = [(1, 0, 0.0), (1, 1, 0.0), (1, 2, 1.0), *[(0, 0, 0.0)] * 70]
    assert choices_after(steps) == [1, 2]
    assert choices_after(steps, mirroring=False) != [1, 2]


def test_a_game_that_is_not_symmetric_is_learned_as_it_is():
    """Right pays and left does not. A network that mixed the two games would choose neither."""
    steps = [(motion, *own) for motion in (-1, 1) for own in enumerate([0.7, 0.0, 1.0])]
    assert choices_after(steps) == [2, 2]
