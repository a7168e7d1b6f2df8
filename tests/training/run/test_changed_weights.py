"""A replay buffer and best.pt follow a change of the reward weights."""

import dataclasses

import pytest
from policies import random_checkpoint
from support import ROOT, metrics, newest, slow

from gdrl.training import train
from gdrl.training.config.schema import Config
from gdrl.training.learners.registry import TRAINERS
from gdrl.training.rollout.observations import ObservationLayout
from gdrl.training.run import replay
from gdrl.training.run.best import BestCheckpoint
from gdrl.training.run.checkpoints import Checkpoint
from gdrl.training.run.folder import RunFolder

#: An episode of the game `terms` has three steps. They are paid 3, 3 and 1 for time, the first 2
#: for what it has seen, and the last 0.75 with no name and -10 for a death.
GAME = {"params": {"case": "terms", "bonus": 0}, "instances": 1}
FIRST, SECOND = {"time": 0, "other": 0}, {"time": 2, "other": 4, "death": 0}
SECOND_REWARDS = {8, 6, 5}


@pytest.fixture
def buffered_rewards(monkeypatch):
    """Has each learner note the rewards in its replay buffer as it closes."""
    noted = []

    def watch(trainer):
        kind = TRAINERS[trainer].load()
        close = kind.close

        def spy(learner):
            if trainer == "sb3":
                buffer = learner._trainers[0].replay
                noted.append(buffer._columns["rewards"][: len(buffer)].tolist())
            else:
                episodes = learner.algorithm.local_replay_buffer.episodes
                noted.append([float(own) for one in episodes for own in one.get_rewards()])
            close(learner)

        monkeypatch.setattr(kind, "close", spy)
        return noted

    return watch


@pytest.mark.parametrize(("trainer", "algorithm"), [("sb3", "q_lambda"), slow("rllib", "dqn")])
def test_a_resumed_run_replays_its_steps_under_the_new_weights(
    lab, tmp_path, buffered_rewards, trainer, algorithm
):
    noted, job = buffered_rewards(trainer), {"trainer": trainer, "algorithm": algorithm, **GAME}
    train(lab, run_dir=tmp_path, timesteps=100, reward_weights=FIRST, **job)
    train(run_dir=tmp_path, resume=True, timesteps=len(noted[0]) + 1, reward_weights=SECOND)
    before, after = noted
    assert (set(before), set(after)) == ({2, 0, -10}, SECOND_REWARDS)
    assert len(after) == newest(tmp_path).step == 2 * len(before)
    assert metrics(tmp_path)[-1]["episode_return"] == 19


@pytest.mark.parametrize(("trainer", "algorithm"), [("sb3", "q_lambda"), slow("rllib", "dqn")])
def test_a_lesson_replays_earlier_steps_under_its_own_weights(
    lab, tmp_path, buffered_rewards, trainer, algorithm
):
    noted, job = buffered_rewards(trainer), {"trainer": trainer, "algorithm": algorithm, **GAME}
    job["params"] = GAME["params"] | {"agents": 16}
    job["hyperparameters"] = {
        "learning_starts": 2000,
        "batch_size": 4096 if trainer == "sb3" else 8,
    }
    lessons = [
        {"reward_weights": FIRST, "until": {"episode_return": -9}},
        {"reward_weights": SECOND},
    ]
    train(lab, run_dir=tmp_path, timesteps=2100, curriculum=lessons, **job)
    assert set(noted[0]) == SECOND_REWARDS and len(noted[0]) == newest(tmp_path).step


@pytest.mark.parametrize("name", ["format-1-sb3-sac", "format-2-sb3-q-lambda"])
def test_steps_that_were_stored_without_terms_count_only_under_their_own_weights(caplog, name):
    run = RunFolder(ROOT / "tests" / "stored" / name)
    past = newest(run.path)

    def steps(weights):
        layout = ObservationLayout.of(*past.policies)
        parts = replay.read(run, layout, weights, past.old_replay_weights)
        return sum(len(part["rewards"]) for part in parts)

    assert steps({"other": 1}) == 64 and not caplog.text
    assert steps({"other": 2}) == 0 and "64 steps of the replay buffer" in caplog.text


@pytest.mark.parametrize(
    ("weights", "worth"),
    [({}, 7), ({"coin": 1}, 4), ({"other": -1}, 5), ({"coin": 20}, 61), ({"time": 1}, None)],
)
def test_the_best_checkpoint_is_ranked_under_the_new_weights(tmp_path, weights, worth):
    run, before = RunFolder(tmp_path), {"coin": 2, "time": 0}
    recent = {"episode_return": [7.0] * 20, "rewards/coin": [6.0] * 20, "rewards/time": [0.0] * 20}
    best = random_checkpoint("dqn")
    config = best.config.model_copy(update={"reward_weights": before})
    best = dataclasses.replace(best, config=config, episodes={"recent": recent}, score=7.0)
    best.write(run.best)
    keeper = BestCheckpoint(run, Config(reward_weights=before | weights))
    offers = [(-1000, -1000)] if worth is None else [(worth - 0.1, 7), (worth + 0.1, worth + 0.1)]
    for score, kept in offers:
        keeper.offer(dataclasses.replace(best, score=score))
        keeper.save()
        assert Checkpoint.load(run.best).score == kept
