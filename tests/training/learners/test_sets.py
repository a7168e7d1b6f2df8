"""Observations that are sets of things: their encoder, their scale, their export."""

import dataclasses

import numpy as np
import pytest
import torch
from policies import TOOL, export, random_trainer

from gdrl.bridge.spec import PolicySpec, Space
from gdrl.training.export.importing import checkpoint_of
from gdrl.training.export.policy_file import PolicyFile
from gdrl.training.learners.registry import policy_trainer
from gdrl.training.learners.transfer import transferred
from gdrl.training.rollout.normalizer import Normalizer
from gdrl.training.run.checkpoints import Checkpoint

SELF, FOES, COINS = Space("self", (2,)), Space("foes", (12,)), Space("coins", (15,))
POLICY = PolicySpec("p", (FOES, SELF, COINS), (TOOL,))
NETWORK = {"policy_kwargs": {"sets": {"foes": 3, "coins": 5}}}


def observations(policy, rows=50):
    """The last of the foes is missing."""
    rng = np.random.default_rng(0)
    obs = {key.key: rng.normal(2, 3, (rows, key.width)).astype("f4") for key in policy.observations}
    obs["foes"][:, 9:] = 0
    return obs


@pytest.fixture
def trainer():
    torch.manual_seed(0)
    trainer = random_trainer("q_lambda", POLICY, NETWORK, Normalizer.empty(29))[1]
    trainer.preprocessor.inputs(observations(POLICY), {}, update=True)
    return trainer


def checkpoint(trainer, normalizes=True):
    normalizers = {"default_policy": trainer.normalizer} if normalizes else {}
    state = {"default_policy": trainer.state()}
    return Checkpoint(1, 0.0, trainer.config, (trainer.policy,), normalizers, state, {})


def scores(saved, obs):
    return PolicyFile(export(saved), "").decide(obs, None)[0]["tool"].tolist()


def test_only_the_first_thing_has_a_place_of_its_own(trainer):
    network, obs = trainer.module["averaged"], observations(POLICY)

    def values(order):
        foes = obs["foes"].reshape(-1, 4, 3)[:, order].reshape(-1, 12)
        return network(network.observations(trainer.preprocessor.inputs(obs | {"foes": foes}, {})))

    torch.testing.assert_close(values([0, 3, 1, 2]), values([0, 1, 2, 3]))
    assert not torch.allclose(values([1, 0, 2, 3]), values([0, 1, 2, 3]))
    assert not torch.allclose(values([0, 1, 3, 3]), values([0, 1, 2, 3]))


def test_all_rows_share_one_scale_and_an_empty_one_stays_empty(trainer):
    obs = observations(POLICY)
    rows = obs["foes"].reshape(-1, 3)
    scaled = trainer.preprocessor.inputs(obs, {}, update=True)[:, :12].reshape(-1, 3)
    np.testing.assert_allclose(scaled, rows / np.sqrt((rows**2).mean(0)), rtol=1e-4)


def test_the_addon_runs_it_as_onnxruntime_does(trainer, assert_godot_agrees):
    assert_godot_agrees(export(checkpoint(trainer)), observations(POLICY, 8))


def test_its_exported_file_can_be_started_from(trainer):
    imported, obs = checkpoint_of(export(checkpoint(trainer)), ""), observations(POLICY)
    assert imported.config.hyperparameters["policy_kwargs"]["sets"] == {"foes": 3, "coins": 5}
    assert scores(imported, obs) == scores(checkpoint(trainer), obs)


def test_it_plays_the_same_with_room_for_more_things_and_other_keys_in_another_order(trainer):
    more = COINS, Space("new", (3,)), Space("foes", (18,)), SELF
    wider = policy_trainer(trainer.config, dataclasses.replace(POLICY, observations=more), None)
    weights = transferred(trainer.module.state_dict(), POLICY, wider.policy, trainer.config)
    wider.module.load_state_dict(weights)
    obs = observations(wider.policy)
    before = scores(checkpoint(trainer, False), obs | {"foes": obs["foes"][:, :12]})
    assert scores(checkpoint(wider, False), obs) == before and len(set(before)) > 1
