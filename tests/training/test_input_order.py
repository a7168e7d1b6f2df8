"""What has been learned or recorded presses input actions by name, wherever they have moved."""

import json
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest
import torch
from policies import export, random_policy_of
from support import LEVEL, gdrl, newest, weights

from gdrl.bridge.errors import ConfigError
from gdrl.bridge.input_order import InputOrder, InputsChangedError
from gdrl.bridge.options import PoolOptions
from gdrl.bridge.pool import Pool
from gdrl.bridge.spec import PolicySpec, Space
from gdrl.training import evaluate, train
from gdrl.training.demos.datasets import examples

FIRST = [["left", "right"], "jump", {"axis": ["p2_left", "p2_right"]}]
REORDERED = [{"axis": ["p2_right", "p2_left"]}, ["right", "left"], "jump"]
NO_JUMP = [["left", "right"], "p2_jump", {"axis": ["p2_left", "p2_right"]}]
BRIEF = {"algorithm": "ppo", "hyperparameters": {"n_steps": 32}, "instances": 1, **LEVEL}


@pytest.fixture
def game(ordinary):
    def with_actions(actions, sync=(), **more):
        agent = {"input_actions": actions, "has_mask": True, "reset_after": 60, **more}
        return ordinary("pianist", sync, Agent0=agent, menu_ticks=1)

    return with_actions


def spec_of(build):
    with Pool(build, PoolOptions(**LEVEL)) as pool:
        return pool.spec.policies[0]


def written(spec, path):
    torch.manual_seed(1)
    checkpoint = random_policy_of(spec)
    for name, values in checkpoint.learner["default_policy"]["parameters"]["policy"].items():
        values *= not name.endswith("bias")  # So that it makes every choice.
    path.write_bytes(export(checkpoint))
    return path


def shipped(build):
    """All that the game printed, and what each agent was paid at each tick."""
    command = [build, "--headless", "--fixed-fps", "60"]
    output = subprocess.check_output(command, text=True, stderr=subprocess.STDOUT, timeout=60)
    assert "SCRIPT ERROR" not in output, output
    answers = (line.split(" ", 2) for line in output.splitlines() if line.startswith("ANSWER"))
    return output, {name: json.loads(pay) for _, name, pay in answers}


def test_a_policy_presses_the_same_in_the_shipped_game_and_in_eval(game, tmp_path):
    policy = written(spec_of(game(FIRST)), tmp_path / "bot.onnx")
    sync = {"control_mode": 2, "onnx_model_path": str(policy)}
    scores = [evaluate(policy, game(own), episodes=1, **LEVEL) for own in (FIRST, REORDERED)]
    before, after = (shipped(game(own, sync, quits_at=60))[1] for own in (FIRST, REORDERED))
    assert after == before and len(set(before["Agent0"])) > 5
    assert scores[0] == scores[1] and scores[0]["mean_return"] > 0
    output, pay = shipped(game(NO_JUMP, sync, quits_at=9))
    assert 'input_actions lacks "jump"' in output and not any(pay["Agent0"])
    with pytest.raises(ConfigError, match='input_actions lacks "jump"'):
        evaluate(policy, game(NO_JUMP), **LEVEL)


def test_a_policy_with_no_names_presses_by_position(game, tmp_path):
    spec = spec_of(game(FIRST))
    nameless = replace(spec, actions=tuple(replace(own, inputs=()) for own in spec.actions))
    pay = []
    for own, actions in ((spec, FIRST), (nameless, FIRST), (nameless, NO_JUMP)):
        sync = {"control_mode": 2, "onnx_model_path": str(written(own, tmp_path / "bot.onnx"))}
        aliases = {name: name for name in ("left", "right", "p2_left", "p2_right")}
        aliases["jump"] = actions[1]
        pay.append(shipped(game(actions, sync, quits_at=30, aliases=aliases))[1])
    assert pay[0] == pay[1] == pay[2] and any(pay[0]["Agent0"])


def test_one_players_policy_plays_another_whose_actions_have_moved(ordinary, tmp_path):
    own = {name: name for name in ("left", "right", "jump")}
    first = {"input_actions": [["left", "right"], "jump"], "aliases": own, "quits_at": 60}
    second = first | {"input_actions": ["p2_jump", ["p2_right", "p2_left"]]}
    second["aliases"] = {name: f"p2_{name}" for name in own}
    policy = written(spec_of(ordinary("pianist", Agent0=first)), tmp_path / "bot.onnx")
    sync = {"control_mode": 2, "onnx_model_path": str(policy), "spread_decisions": False}
    _, pay = shipped(ordinary("pianist", sync, agents=2, Agent0=first, Agent1=second, menu_ticks=1))
    assert pay["Agent0"] == pay["Agent1"] and len(set(pay["Agent0"])) > 2
    second["input_actions"] = [["p2_left", "p2_right"], "p2_jump"]
    both = spec_of(ordinary("pianist", agents=2, Agent0=first, Agent1=second))
    assert both.actions[1].inputs == (("jump",), ("p2_jump",))


def test_a_run_resumes_and_is_started_from_as_if_nothing_had_moved(game, tmp_path):
    run = train(game(FIRST), run_dir=tmp_path / "run", timesteps=32, **BRIEF)
    resumed, started = [], []
    for name, actions in (("same", FIRST), ("reordered", REORDERED)):
        copy, build = shutil.copytree(run, tmp_path / name), game(actions)
        resumed.append(weights(train(run_dir=copy, resume=True, timesteps=64)))
        new = train(build, run_dir=copy / "new", init_from=run, timesteps=32, **BRIEF)
        started.append(weights(new))
        for own in (copy, new):
            names = [space.inputs for space in newest(own).policies[0].actions]
            assert names == [(("left", "right"),), (("jump",),), (("p2_left", "p2_right"),)]
    torch.testing.assert_close(*resumed, rtol=0, atol=0)
    torch.testing.assert_close(*started, rtol=0, atol=0)
    for how in ({"run_dir": run, "resume": True}, {"run_dir": tmp_path / "new", "init_from": run}):
        with pytest.raises(ConfigError, match='input_actions lacks "jump"'):
            train(game(NO_JUMP), timesteps=64, **how, **BRIEF)


def test_a_recording_replays_and_teaches_the_same_presses(game, tmp_path):
    words = ["--env-path", game(FIRST), "--scene", "level", "--random", "--episodes", 1]
    gdrl("record", *words, "-o", tmp_path)
    (before,) = examples(tmp_path, [spec_of(game(FIRST))])
    (after,) = examples(tmp_path, [spec_of(game(REORDERED))])
    assert "20 steps replay bit for bit" in gdrl("replay", tmp_path)
    assert after.actions["input_0"].tolist() == (-before.actions["input_2"]).tolist()
    assert after.actions["input_1"].tolist() == [[0, 2, 1][at] for at in before.actions["input_0"]]
    assert after.actions["input_2"].tolist() == before.actions["input_1"].tolist()
    assert after.masks["input_1"][0].tolist() == [True, False, True]
    game(NO_JUMP)
    assert 'input_actions lacks "jump"' in gdrl("replay", tmp_path, code=1)


def pressing(*players):
    """A policy of players that each have lists of names, of which at most one is held."""
    spaces = [
        {"key": f"input_{at}", "kind": "discrete", "choices": len(names[0]) + 1, "inputs": names}
        for at, names in enumerate(zip(*players, strict=True))
    ]
    return PolicySpec("p", (Space("cue", (1,)),), tuple(map(Space.parse, spaces)))


def test_new_input_actions_come_after_those_that_were_learned():
    order = InputOrder(pressing([["a", "b"]]), pressing([["dash"], ["c", "b", "a"]]))
    assert list(map(str, order.spec.actions)) == [
        "input_0 (4 choices: a, b, c)",
        "input_1 (2 choices: dash)",
    ]
    played = order.to_game({"input_0": np.arange(4), "input_1": np.ones(4)})
    assert played["input_1"].tolist() == [0, 3, 2, 1] and played["input_0"].all()


@pytest.mark.parametrize(
    ("stored", "now", "words"),
    [
        ([[["jump"]]], [[["fire"]]], 'lacks "jump"'),
        ([[["a", "b"]]], [[["a"], ["b"]]], 'has "a", "b" in another form'),
        ([[["a"], ["b"]], [["x"], ["y"]]], [[["a"], ["b"]], [["y"], ["x"]]], "differently"),
    ],
)
def test_input_actions_that_cannot_be_matched_are_refused(stored, now, words):
    with pytest.raises(InputsChangedError, match=words):
        InputOrder(pressing(*stored), pressing(*now))
