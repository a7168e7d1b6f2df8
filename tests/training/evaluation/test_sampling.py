"""Policies with no distribution draw their actions as they explore in training."""

import itertools

import numpy as np
import pytest
from playing import play
from policies import export, random_checkpoint

from gdrl.bridge.options import PoolOptions
from gdrl.bridge.pool import Pool
from gdrl.training.evaluation.players import Lineup, PlayOptions
from gdrl.training.export.exploration import Exploration
from gdrl.training.export.policy_file import PolicyFile

STEPS = 1500
STILL = {"case": "diary", "still": True, "endless": True, "ticks": STEPS}


def drawn_in_eval(lab, path, count=STEPS):
    with Pool(lab, PoolOptions(params=STILL | {"ticks": 2 * STEPS}, action_repeat=1)) as pool:
        collector = Lineup(pool, [PolicyFile.load(path)], PlayOptions(sample=True), 0).collector()
        steps = itertools.islice(collector.play(), 1, count)
        return [{key: own[0] for key, own in collector.actions[0].items()} for _ in steps]


def drawn_in_the_game(lab, path, count=STEPS):
    _, ((_, notes),) = play(
        lab, path, {"deterministic_inference": False}, STILL | {"agents": 1, "ticks": count}, seed=0
    )
    return [note["action"] for note in notes]


@pytest.mark.parametrize("drawn", [drawn_in_eval, drawn_in_the_game])
def test_q_lambda_holds_random_actions_for_its_share_of_the_steps(lab, tmp_path, drawn):
    checkpoint = random_checkpoint("q_lambda", 1)
    checkpoint.config.hyperparameters["exploration_final_eps"] = 0.2
    (path := tmp_path / "bot.onnx").write_bytes(export(checkpoint))
    rows = [(int(own["tool"]), *own["stick"], *own["gas"]) for own in drawn(lab, path)]
    best = max(set(rows), key=rows.count)
    holds = [len(list(same)) for row, same in itertools.groupby(rows) if row != best]
    assert sum(holds) / len(rows) == pytest.approx(0.2, abs=0.06)
    assert np.mean(holds) == pytest.approx(1.89, abs=0.4)
    assert {row[-1] for row in rows} == {0, 1, 2, 3, 4}


def test_each_algorithm_says_how_it_draws():
    files = {
        kind: PolicyFile(export(random_checkpoint(kind)), "") for kind in ("dqn", "td3", "sac")
    }
    assert files["dqn"].exploration == Exploration(rate=0.05)
    assert files["td3"].exploration == Exploration(noise=0.2)
    assert files["sac"].exploration is None and files["sac"].can_draw


@pytest.mark.parametrize("drawn", [drawn_in_eval, drawn_in_the_game])
def test_td3_adds_its_noise(lab, tmp_path, monkeypatch, drawn):
    monkeypatch.setattr(
        "gdrl.training.export.checkpoints._exploration", lambda *_: Exploration(noise=0.01)
    )
    (path := tmp_path / "bot.onnx").write_bytes(export(random_checkpoint("q_lambda", 1)))
    spreads = np.std([[*own["stick"], *own["gas"]] for own in drawn(lab, path, 300)], axis=0)
    # At a bound, half of the noise is cut off.
    assert (spreads / [1, 1, 2] > 0.004).all() and (spreads / [1, 1, 2] < 0.012).all()
