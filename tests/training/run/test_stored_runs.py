"""What earlier releases stored. Add a sample for each new format, and never change one."""

import pickle
import shutil

import pytest
import torch
from stable_baselines3 import PPO
from support import ROOT, gdrl, metrics, newest, saved_replay, slow

from gdrl.training import evaluate
from gdrl.training.demos.recordings import Recording
from gdrl.training.export.checkpoints import trained_policies
from gdrl.training.export.policy_file import PolicyFile
from gdrl.training.export.verify import verify
from gdrl.training.run import checkpoints
from gdrl.training.run.folder import RunFolder
from gdrl.wrappers.sb3 import GameVecEnv

STORED = ROOT / "tests" / "stored"

RUNS = sorted(folder.name for folder in STORED.glob("format-*"))
#: These load Ray, or export one more game.
PLAYED = [slow(name) if "rllib-" in name or "teams" in name else name for name in RUNS]


@pytest.mark.parametrize("name", RUNS)
def test_a_stored_runs_checkpoint_opens(name):
    assert newest(STORED / name).step == metrics(STORED / name)[-1]["step"] > 0


@pytest.mark.parametrize("name", PLAYED)
def test_a_stored_runs_policies_decide_as_its_checkpoint_does(name):
    files = [PolicyFile.load(path) for path in (STORED / name).glob("*.onnx")]
    trained = {own.spec.name: own for own in trained_policies(newest(STORED / name))}
    assert {file.spec.name for file in files} == trained.keys()
    for file in files:
        verify(file, trained[file.spec.name])


@pytest.mark.parametrize("name", ["format-1-sb3", "format-2-sb3-self-play"])
def test_a_stored_run_plays_as_its_checkpoint_does(lab, tmp_path, name):
    run = RunFolder(shutil.copytree(STORED / name, tmp_path / "run"))
    # Those that name no example were trained on the test game, through Play.
    game, params = (None, {}) if newest(run.path).config.env.example else (lab, {"reset_after": 12})
    old, new = (
        evaluate(source, game, episodes=8, params=params)
        for source in (run.path, run.newest_checkpoint())
    )
    assert old["returns"] == pytest.approx(new["returns"], abs=1e-3)


@pytest.mark.parametrize("name", PLAYED)
def test_a_stored_run_resumes(lab, tmp_path, name):
    run = RunFolder(shutil.copytree(stored := STORED / name, tmp_path / "run"))
    before, lines = newest(run.path), metrics(run.path)
    flags = [] if before.config.env.example else ["--env-path", lab]
    gdrl("train", "--run-dir", run.path, "--resume", "--timesteps", before.step + 1, *flags)
    after = newest(run.path)
    assert metrics(run.path)[:-1] == lines and after.step > before.step
    assert after.config.hyperparameters == before.config.hyperparameters
    for at, normalizer in before.normalizers.items():
        assert after.normalizers[at].count > normalizer.count > 0
    assert bool(before.opponents) == ("self-play" in stored.name)
    for kept, opponent in zip(after.opponents, before.opponents, strict=False):
        torch.testing.assert_close(kept.weights, opponent.weights)
        assert kept.step == opponent.step and kept.normalizer
    if run.replay.exists():
        earlier = checkpoints.read(stored / "checkpoints" / "replay.pt")["rewards"].flatten()
        assert torch.equal(saved_replay(run.path)["rewards"][: len(earlier)], earlier)


def test_a_stored_replay_buffer_keeps_each_agents_transitions_in_order():
    from gdrl.training.rollout.observations import ObservationLayout
    from gdrl.training.run.migrations import replay

    run = RunFolder(STORED / "format-1-sb3-sac")
    buffer = replay(checkpoints.read(run.replay), ObservationLayout.of(*newest(run.path).policies))
    goes_on = buffer["successors"] >= 0
    following = buffer["observations"][buffer["successors"][goes_on]]
    assert torch.equal(buffer["next_observations"][goes_on], following)
    # One agent dies after three steps and is paid 10 for it. The others run out of time.
    assert torch.equal(buffer["terminated"], buffer["rewards"] > 10) and 0 < goes_on.sum() < 64


def test_a_past_self_of_q_lambda_keeps_its_image_encoder():
    from gdrl.training.learners.registry import policy_trainer
    from gdrl.training.run import migrations

    run = RunFolder(STORED / "format-3-sb3-q-lambda-pictures")
    data, now = checkpoints.read(run.newest_checkpoint()), newest(run.path)
    old = data["learner"]["default_policy"]["parameters"]["policy"]
    first_layer = old["averaged.extractor.vision.eyes.0.layers.0.weight"]
    (opponent,) = migrations.checkpoint(data | {"opponents": [{"weights": {**old}}]})["opponents"]
    player = policy_trainer(now.config, *now.policies, None)
    player.module.load_state_dict(opponent["weights"])
    assert torch.equal(next(player.network().encoder.parameters()), first_layer)


def test_a_stored_recording_opens_whole():
    recording = Recording.load(STORED / "recording-format-1.npz")
    (episode,) = recording.episodes(0)
    assert episode.terminated and episode.obs["exit"][-1].tolist() == [0, 0]
    assert sum(episode.rewards) == pytest.approx(1 - 0.01 * 5)
    assert recording.settings["env"]["example"] == "maze" and len(episode.actions["move"]) == 5


def test_a_users_saved_model_and_pickled_state_still_load(lab):
    with GameVecEnv(lab, params={"case": "guess"}, seed=0) as env:
        obs = env.set_state(pickle.loads((STORED / "state-format-1.pickle").read_bytes()))
        assert obs["numbers"][0, 1] == 7
        assert PPO.load(STORED / "sb3-hybrid-policy.zip", env).predict(obs)[0].shape == (1, 2)
