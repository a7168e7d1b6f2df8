"""Games that play blocks of steps by themselves, from a list of actions or with a policy."""

import time

import numpy as np
import pytest
import torch
from policies import export, random_trainer
from support import LEVEL, gdrl, metrics, newest, saved_replay, sets, weights

from gdrl.bridge.ahead import Ahead
from gdrl.bridge.errors import GameError
from gdrl.bridge.options import PoolOptions
from gdrl.bridge.pool import Pool
from gdrl.training.export.policy_file import PolicyFile
from gdrl.training.rollout.collector import select
from gdrl.training.run.checkpoints import Checkpoint

TWO = {"agents": 2, "Agent1": {"prefix": "p2_"}}


def random_actions(steps, agents):
    rng = np.random.default_rng(0)
    climb = rng.uniform(-1, 1, (steps, agents, 1)).astype(np.float32)
    return {"input_0": rng.integers(3, size=(steps, agents)), "climb": climb}


def send_list(pool, actions, given=None, policy=None):
    """The first step's actions go as usual, and the rest as a block."""
    first, rest = ({key: own[at] for key, own in actions.items()} for at in (0, slice(1, None)))
    given = np.ones(rest["input_0"].shape, bool) if given is None else given
    pool.send_ahead(first, Ahead(rest, given, policy), 0)


def rows_of(batches):
    """All that was said of each decision and each ending, in order."""
    return [
        {
            name: {k: v.tolist() for k, v in own.items()} if name == "obs" else own[0]
            for name in ("ids", "obs", "rewards", "infos", "stats", "terms", "began", "reasons")
            if (own := getattr(one, name, None)) is not None and (name == "obs" or own[0])
        }
        for batch in batches
        for part in (batch.endings, batch.decisions)
        for one in (select(part, [row]) for row in range(len(part or ())))
    ]


@pytest.mark.parametrize(
    "setup",
    [{"sync": {"reload_on_reset": True}}, TWO, {"Agent0": {"is_replaced": True}}],
    ids=["reloads", "two players", "replaced"],
)
def test_a_block_plays_and_reports_just_what_single_steps_do(ordinary, setup):
    game, actions = ordinary("wanderer", **setup), random_actions(80, setup.get("agents", 1))
    with Pool(game, PoolOptions(seed=3, **LEVEL)) as pool:
        pool.reward_weights, expected = {"right": 2.0}, []
        pool.reset(1)
        for step in range(80):
            pool.send([{key: own[step] for key, own in actions.items()}])
            expected += pool.receive()
    with Pool(game, PoolOptions(seed=3, **LEVEL)) as pool:
        pool.reward_weights = {"right": 2.0}
        pool.reset(1)
        send_list(pool, actions)
        last, spans = pool.receive(), pool.played
    rows = rows_of([*(span.batch for span in spans), *last])
    assert rows == rows_of(expected) and 5 < len(spans) < 40
    assert {"began", "reasons", "stats", "terms"} < {name for row in rows for name in row}
    for key, own in actions.items():
        assert np.concatenate([span.actions[key] for span in spans]).ravel().tolist() == list(
            own[1:].ravel()
        )


def test_the_policy_fills_the_gaps_of_the_list_and_with_none_the_block_ends_there(ordinary):
    actions, given = random_actions(41, 2), np.arange(80).reshape(40, 2) % 5 != 4
    with Pool(ordinary("wanderer", **TWO), PoolOptions(seed=0, **LEVEL)) as pool:
        (spec,), network = pool.spec.policies, {"policy_kwargs": {"sets": {"things": 2}}}
        pool.reset()
        send_list(pool, actions, given)
        pool.receive()
        assert sum(len(span.given) for span in pool.played) == 4
        for seed in range(2):
            torch.manual_seed(seed)
            config, trainer = random_trainer("q_lambda", spec, network)
            file = export(
                Checkpoint(1, 0, config, (spec,), {}, {"default_policy": trainer.state()}, {})
            )
            send_list(pool, actions, given, file)
            pool.receive()
            assert np.concatenate([span.given for span in pool.played]).tolist() == list(given.flat)
            best = [
                PolicyFile(file, "").decide(one.batch.decisions.obs, None)[0] for one in pool.played
            ]
            for key, listed in actions.items():
                played = np.concatenate([span.actions[key] for span in pool.played]).ravel()
                chosen = np.concatenate([own[key] for own in best]).ravel()
                assert played.tolist() == list(np.where(given.ravel(), listed[1:].ravel(), chosen))


def test_a_fault_within_a_block_names_its_step(ordinary):
    with Pool(ordinary("wanderer", Agent0={"spoils_at": 23}), PoolOptions(**LEVEL)) as pool:
        pool.reset()
        send_list(pool, random_actions(40, 1))
        with pytest.raises(GameError, match='nan for observation "at" at index 0, at step 23'):
            pool.receive()


def test_a_long_block_is_no_hang_and_ends_when_the_pool_closes(ordinary):
    game = ordinary("wanderer", Agent0={"sleeps_msec": 100})
    with Pool(game, PoolOptions(grace=200, max_restarts=0, timeout=6, **LEVEL)) as pool:
        pool.reset()
        send_list(pool, random_actions(70, 1))
        pool.receive()
        assert sum(len(span.given) for span in pool.played) == 69
        send_list(pool, random_actions(2000, 1))
        began = time.monotonic()
    assert time.monotonic() - began < 100


def test_training_stores_true_steps_and_a_seed_gives_the_same_weights(ordinary, tmp_path):
    game = ["--env-path", ordinary("wanderer", **TWO), "--scene", LEVEL["scene"], "--instances", 2]
    settings = {
        "learning_starts": 0,
        "exploration_steps": 1000,
        "policy_kwargs": {"sets": {"things": 2}},
    }
    flags = [
        *game,
        "--timesteps",
        2500,
        *sets(hyperparameters=settings),
    ]
    for name in "ab":
        gdrl("train", *flags, "--run-dir", tmp_path / name)
    torch.testing.assert_close(weights(tmp_path / "a"), weights(tmp_path / "b"), rtol=0, atol=0)
    assert newest(tmp_path / "a").config.algorithm == "q_lambda"
    assert metrics(tmp_path / "a")[-1]["rewards/right"] > 0
    steps = {name: own.numpy() for name, own in saved_replay(tmp_path / "a").items()}
    moved, lives = (steps["next_observations"] - steps["observations"])[:, :2], ~steps["terminated"]
    climb, walk = steps["actions"].T
    assert moved[:, 1] == pytest.approx(climb / 2 - 1, abs=1e-5)
    assert np.array_equal(np.sign(moved[lives, 0]), np.array([0, -1, 1])[walk[lives]])
    assert steps["explored"][:300].mean() > 0.7 and steps["explored"][-500:].mean() < 0.1


def test_a_lesson_is_not_scored_on_blocks_that_began_before_it(ordinary, tmp_path):
    lessons = [{"params": {"stage": 1}, "until": {"stage": 1}}, {"params": {"stage": 2}}]
    settings = sets(curriculum=lessons, hyperparameters__learning_starts=10**6)
    game = ["--env-path", ordinary("wanderer"), "--scene", LEVEL["scene"], "--instances", 2]
    gdrl("train", *game, *settings, "--timesteps", 4000, "--run-dir", tmp_path)
    assert [(line["lesson"], line["stats/stage"]) for line in metrics(tmp_path)] == [(1, 1), (2, 2)]
