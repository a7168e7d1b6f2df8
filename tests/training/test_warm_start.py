"""--init-from."""

import dataclasses

import numpy as np
import pytest
import torch
from policies import GAS, KINDS, STICK, TOOL, export, random_checkpoint, random_trainer
from support import ROOT, gdrl, guess, metrics, param_flags, slow

from gdrl.bridge.spec import PolicySpec, Space
from gdrl.training.export.checkpoints import trained_policies
from gdrl.training.export.importing import checkpoint_of
from gdrl.training.export.policy_file import PolicyFile
from gdrl.training.export.verify import typical_observations
from gdrl.training.learners.registry import policy_trainer
from gdrl.training.learners.transfer import transferred
from gdrl.training.run.checkpoints import Checkpoint

BUTTON = Space.parse({"key": "button", "kind": "discrete", "choices": 2})
STEER = Space("steer", (1,), low=(-5.0,), high=(5.0,))
MORE_TOOLS = Space.parse({"key": "tool", "kind": "discrete", "choices": 5})


def decisions(checkpoint, obs):
    file = PolicyFile(export(checkpoint), "")
    memory = file.decide(obs, file.empty_memory(50))[1]
    return file.decide(obs, memory)[0]


def moved(checkpoint, new):
    (old,), config = checkpoint.policies, checkpoint.config
    weights = checkpoint.learner["default_policy"]["parameters"]["policy"]
    trainer = policy_trainer(config, new, None)
    trainer.module.load_state_dict(transferred(weights, old, new, config))
    state = {"default_policy": trainer.state()}
    return dataclasses.replace(checkpoint, policies=(new,), learner=state)


def assert_plays_the_same(before, after):
    obs = typical_observations(*trained_policies(after), np.random.default_rng(0), 50)
    earlier = {
        key.key: obs[key.key][:, : key.width] if len(key.shape) == 1 else obs[key.key]
        for key in before.policies[0].observations
    }
    expected, actual = decisions(before, earlier), decisions(after, obs)
    for key, values in actual.items():
        np.testing.assert_allclose(values, expected.get(key, 0), atol=1e-3)
    assert any(np.ptp(values) for values in expected.values())


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("is_exported", [False, True], ids=["checkpoint", "onnx"])
def test_a_policy_plays_the_same_with_more_keys_in_another_order(kind, is_exported):
    torch.manual_seed(0)
    before = dataclasses.replace(random_checkpoint(kind), normalizers={})
    (old,), algorithm = before.policies, before.config.algorithm
    added = {"dqn": [], "sac": [STEER], "td3": [STEER]}.get(algorithm, [STEER, BUTTON])
    added = [STEER] if kind == "ppo sde" else added
    actions = [*added, *(MORE_TOOLS if key == TOOL else key for key in reversed(old.actions))]
    room, _, grid = old.observations
    observations = Space("sonar", (3,)), grid, Space("stick", (4,)), room
    source = checkpoint_of(export(before), "") if is_exported else before
    assert_plays_the_same(before, moved(source, PolicySpec("p", observations, tuple(actions))))


def test_a_policy_from_before_skip_connections_plays_the_same_with_one():
    before = dataclasses.replace(random_checkpoint("q_lambda no skip"), normalizers={})
    now = dataclasses.replace(before, config=random_checkpoint("q_lambda").config)
    assert_plays_the_same(before, moved(now, *before.policies))


@pytest.mark.slow
def test_a_camera_keeps_its_encoder_when_another_comes_before_it():
    eye, rear = Space("eye", (12, 9, 3), "uint8"), Space("rear", (9, 9, 1), "uint8")
    eye, rear = (dataclasses.replace(key, low=(0,), high=(255,)) for key in (eye, rear))
    config, trainer = random_trainer("ppo", old := PolicySpec("p", (eye,), (STICK, GAS)))
    before = Checkpoint(1, 0.0, config, (old,), {}, {"default_policy": trainer.state()}, {})
    new = PolicySpec("p", (rear, Space("speed", (1,)), eye), old.actions)
    for source in (before, checkpoint_of(export(before), "")):
        assert_plays_the_same(before, moved(source, new))


@pytest.mark.parametrize(
    "run", sorted(ROOT.glob("tests/stored/format-*")), ids=lambda run: run.name
)
def test_every_stored_policy_can_be_started_from(run):
    for file in run.glob("policy*.onnx"):
        assert checkpoint_of(file.read_bytes(), "").policies == (PolicyFile.load(file).spec,)


@pytest.fixture(scope="module")
def run(lab, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    network = "--set=hyperparameters.policy_kwargs.net_arch=[48]"
    gdrl(*guess(lab, folder, "pick", "aim"), "--timesteps", 12_000, network)
    return folder


@pytest.mark.parametrize("source", ["", slow("checkpoints/best.pt"), slow("policy.onnx")])
def test_after_a_sensor_is_added_the_first_episodes_are_as_good(lab, run, tmp_path, source):
    job = [*guess(lab, tmp_path, "aim", "pick"), *param_flags(noise=1), "--resume"]
    output = gdrl(*job, "--init-from", run / source, "--timesteps", 3000)
    assert "new: observation noise (1 value)\n" in output and "kept: observation card" in output
    gdrl(*job, "--timesteps", 5000)
    before, (first, *later) = metrics(run), metrics(tmp_path)
    assert first["step"] < 2000 and before[0]["episode_return"] < 0.3
    assert first["episode_return"] == pytest.approx(before[-1]["episode_return"], abs=0.03)
    assert min(line["episode_return"] for line in later) > first["episode_return"] - 0.05


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--init-from", "gone"], "nothing to start from"),
        (["--set=algorithm=sac"], "has algorithm: ppo"),
        (["--set=hyperparameters.policy_kwargs.net_arch=[8]"], "has net_arch: [48]"),
        (["--set=trainer=rllib"], "needs trainer: sb3"),
        (["--param=case=counter"], "shares no observation or no action"),
    ],
)
def test_what_cannot_be_started_from_is_refused_and_leaves_no_run(lab, run, tmp_path, words, cause):
    job = [*guess(lab, tmp_path / "new"), "--init-from", run, *words]
    assert cause in gdrl(*job, cwd=tmp_path, code=1) and not list(tmp_path.iterdir())
