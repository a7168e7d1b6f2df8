"""What our players draw and hand to SB3 is what SB3 would have worked out itself."""

import dataclasses
import itertools

import numpy as np
import pytest
import torch
from policies import DIARY, GAS, ROOM, STICK, TOOL, random_trainer
from sb3_contrib.common.maskable.distributions import MaskableCategoricalDistribution
from stable_baselines3 import PPO

from gdrl.bridge.batch import Batch, Decisions, Endings
from gdrl.bridge.options import PoolOptions
from gdrl.bridge.pool import Pool
from gdrl.bridge.spec import Space
from gdrl.training.rollout.collector import Collector
from gdrl.training.rollout.normalizer import Normalizer
from gdrl.training.rollout.players import Episode
from gdrl.training.rollout.trajectories import TrajectoryBuilder
from gdrl.wrappers.sb3 import GameVecEnv, HybridPolicy

DOOR = dataclasses.replace(ROOM, key="door")
PICTURE = Space("eye", (6, 5, 3), "uint8")
ACTIONS = {
    "continuous": (STICK, GAS),
    "one choice": (TOOL,),
    "choices": (TOOL, DOOR),
    "mixed": (TOOL, STICK, DOOR, GAS),
}


def drawn_decisions(policy, ids, began, rng):
    rows = len(ids)
    obs = {
        key.key: rng.integers(key.choices or 256, size=(rows, *key.shape)).astype(key.dtype)
        for key in policy.observations
    }
    masks = {
        key.key: (rng.random((rows, key.choices)) < 0.5) | np.eye(key.choices, dtype=bool)[ids % 3]
        for key in policy.actions
        if key.choices and policy.masked
    }
    return Decisions(ids, obs, rng.normal(size=rows), None, None, began, masks)


def play(trainer, policy, builder, rng):
    """Some agents decide at each step, and some episodes are truncated."""
    for step in range(24):
        ids = np.flatnonzero(rng.random(6) < 0.7)[: 6 if step % 4 else 1]
        asked = drawn_decisions(policy, ids, rng.random(len(ids)) < 0.2, rng)
        over = drawn_decisions(policy, ids[asked.began], None, rng)
        endings = Endings(over.ids, over.obs, over.rewards, None, None, np.ones(len(over), int))
        if episodes := builder.add(Batch(asked, endings), {}):
            choice = trainer.act(asked, episodes)
            builder.record(episodes, choice.record)
            for key, mask in asked.masks.items():
                assert mask[np.arange(len(ids)), choice.actions[key].astype(int)].all()
    return builder.cut()


CASES = [
    *itertools.product(["ppo", "a2c", "recurrent_ppo"], ACTIONS, [False, True], [{}]),
    ("ppo", "continuous", False, {"use_sde": True, "sde_sample_freq": 2}),
    ("recurrent_ppo", "continuous", False, {"use_sde": True}),
    ("recurrent_ppo", "mixed", True, {"policy_kwargs": {"n_lstm_layers": 2}}),
    ("recurrent_ppo", "mixed", False, {"policy_kwargs": {"enable_critic_lstm": False}}),
]


@pytest.mark.parametrize(("algorithm", "actions", "masks_and_pictures", "given"), CASES)
def test_log_probabilities_and_values_are_sb3s_own(algorithm, actions, masks_and_pictures, given):
    torch.manual_seed(0)
    observations = (*DIARY.observations, *[PICTURE] * masks_and_pictures)
    policy = dataclasses.replace(
        DIARY, observations=observations, actions=ACTIONS[actions], masked=masks_and_pictures
    )
    _, trainer = random_trainer(algorithm, policy, given, Normalizer.empty(11))
    builder, rng, network = TrajectoryBuilder(), np.random.default_rng(0), trainer.model.policy
    for _ in range(2):  # The second rollout begins in the middle of episodes.
        trajectories, rows = play(trainer, policy, builder, rng), 0
        for batch in trainer.rollout(trajectories).get(16):
            recurrent = algorithm == "recurrent_ppo"
            real = batch.mask > 0 if recurrent else slice(None)
            memory = (batch.lstm_states, batch.episode_starts) if recurrent else ()
            chosen = batch.actions.reshape(-1, *network.action_space.shape)
            values, log_probs, _ = network.evaluate_actions(batch.observations, chosen, *memory)
            close = {"rtol": 1e-4, "atol": 1e-4}
            torch.testing.assert_close(log_probs[real], batch.old_log_prob[real], **close)
            torch.testing.assert_close(values[real, 0], batch.old_values[real], **close)
            rows += len(values[real])
        assert rows == sum(map(len, trajectories)) > 50
    trainer.learn(trajectories, 1, lambda: None)
    assert all(weights.isfinite().all() for weights in network.parameters())


def test_a_masked_choice_has_the_log_probability_that_maskable_ppo_gives_it():
    policy = dataclasses.replace(DIARY, actions=(TOOL,), masked=True)
    _, trainer = random_trainer("ppo", policy, normalizer=Normalizer.empty(11))
    asked = drawn_decisions(policy, np.arange(50), None, np.random.default_rng(0))
    record = trainer.act(asked, []).record
    plain = trainer.model.policy.get_distribution(torch.from_numpy(record["inputs"][:, :11]))
    theirs = MaskableCategoricalDistribution(3).proba_distribution(plain.distribution.logits)
    theirs.apply_masking(asked.masks["tool"])
    expected = theirs.log_prob(torch.from_numpy(record["actions"][:, 0])).detach()
    np.testing.assert_allclose(record["log_probs"], expected, atol=1e-5)


@pytest.mark.parametrize("actions", ACTIONS)
def test_actions_are_drawn_as_the_policy_draws_them(actions):
    torch.manual_seed(0)
    policy, rows = dataclasses.replace(DIARY, actions=ACTIONS[actions]), 20_000
    _, trainer = random_trainer("ppo", policy)
    asked = drawn_decisions(policy, np.arange(rows), None, np.random.default_rng(0))
    record = trainer.act(asked, [Episode(0)] * rows).record
    ours, theirs = record["actions"], trainer.model.policy(torch.from_numpy(record["inputs"]))[0]
    for power in (1, 2):
        moments = [
            (own.reshape(ours.shape) ** power).mean(0) for own in (ours, theirs.numpy(force=True))
        ]
        np.testing.assert_allclose(*moments, rtol=0.06, atol=0.06)


def test_a_rollout_of_a_real_game_is_the_one_that_sb3_collects(lab):
    params = {"agents": 3, "reset_after": 12, "die_at": [7, 99, 99]}
    with GameVecEnv(lab, params=params, seed=0) as env:
        model = PPO(HybridPolicy, env, n_steps=10, batch_size=30)
        model.policy.log_std.data[:] = -20  # So that both take the same actions.
        model.train = lambda: None
        theirs = model.learn(30).rollout_buffer
    with Pool(lab, PoolOptions(seed=0, params=params)) as pool:
        (policy,) = pool.spec.policies
        as_sb3 = {"gae_lambda": 0.95, "policy_kwargs": {"activation_fn": "tanh"}}
        _, trainer = random_trainer("ppo", policy, as_sb3)
        trainer.model.policy.load_state_dict(model.policy.state_dict())
        collector = Collector(pool, [trainer])
        list(itertools.islice(collector.play(), 11))
    trajectories = sorted(collector.builders[0].cut(), key=lambda trajectory: trajectory.agent)
    assert {trajectory.ending for trajectory in trajectories} == {None, 0, 1}
    ours = trainer.rollout(trajectories)
    for name in ("values", "returns"):
        np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name).T.ravel(), atol=1e-4)
