"""Policies in the form that Godot RL Agents exports."""

import json
import re
import subprocess

import numpy as np
import onnx
import pytest
from support import gdrl

from gdrl.bridge.spec import PolicySpec, Space
from gdrl.training.export.builder import GraphBuilder
from gdrl.training.export.policy_file import open_session
from gdrl.training.export.runs import policies_of


def old_policy(outputs, inputs=4):
    """A network behind the reshaping that torch's exporter writes."""
    rng, graph = np.random.default_rng(0), GraphBuilder([])
    obs, state = graph.input("obs", [inputs]), graph.input("state_ins", [])
    zero = graph.op("Constant", value=onnx.numpy_helper.from_array(np.array(0)))
    rows = graph.op("Unsqueeze", graph.op("Gather", graph.op("Shape", obs), zero), [0])
    flat = graph.op("Reshape", obs, graph.op("Concat", rows, [-1], axis=0))
    hidden = graph.op("Tanh", graph.dense(flat, rng.normal(0, 0.1, (8, inputs)), np.zeros(8)))
    values = graph.dense(hidden, rng.normal(size=(outputs, 8)), np.zeros(outputs))
    shape = graph.op("Shape", values)
    offsets = graph.op("Expand", graph.op("Tile", rng.normal(size=1), [outputs]), shape)
    offsets = graph.op("Mul", offsets, graph.op("Gather", values, np.arange(outputs)[::-1], axis=1))
    values = graph.op("Add", graph.op("Add", values, offsets), graph.op("ConstantOfShape", shape))
    graph.output(values, "output", [outputs])
    graph.output(state, "state_outs", [])
    return graph.finish({})


LAYOUTS = {
    "sb3": ({}, 2, lambda out: {}),
    "logits": ({"gear": 3}, 5, lambda out: {"gear": out[2:].argmax()}),
    "rllib": (
        {"gear": 3, "horn": 2},
        9,
        lambda out: {"gear": out[4:7].argmax(), "horn": out[7:].argmax()},
    ),
    "sb3 mixed": ({"gear": 2}, 3, lambda out: {"gear": int(out[2] > 0)}),
}


def play(migrated):
    command = [migrated, "--headless", "--fixed-fps", "60", "--quit-after", "100"]
    output = subprocess.check_output(command, stderr=subprocess.STDOUT, text=True, timeout=60)
    return output, list(map(json.loads, re.findall("PLAYED (.*)", output)))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_plays_in_the_game_and_in_python(migrated, set_up_old, tmp_path, layout):
    choices, width, chosen = LAYOUTS[layout]
    (path := tmp_path / "model.onnx").write_bytes(old_policy(width))
    sync = {"control_mode": 2, "onnx_model_path": str(path).replace("/", "\\")}
    set_up_old(choices=choices, fall_at=60, Sync=sync)
    output, decisions = play(migrated)
    assert "ERROR" not in output and [steps for steps, *_ in decisions[:6:2]] == [0, 4, 8]
    session = open_session(path.read_bytes(), "")
    obs = np.array([obs for _, obs, _ in decisions], np.float32)
    outputs, _ = session.run(None, {"obs": obs, "state_ins": np.zeros(len(obs), np.float32)})
    actions = [{"key": key, "kind": "discrete", "choices": size} for key, size in choices.items()]
    push = Space("push", (2,), low=(-1.0,), high=(1.0,))
    spec = PolicySpec("p", (Space("obs", (4,)),), (push, *map(Space.parse, actions)))
    ours, _ = policies_of(path)[0].playing(spec).decide({"obs": obs}, None, None, {})
    for row, (out, (*_, action)) in enumerate(zip(outputs, decisions, strict=True)):
        assert action.pop("push") == pytest.approx(out[:2].clip(-1, 1), abs=1e-4)
        assert ours["push"][row] == pytest.approx(out[:2].clip(-1, 1), abs=1e-4)
        assert action == chosen(out) == {key: ours[key][row] for key in choices}


@pytest.mark.parametrize(
    ("sizes", "words"), [((4, 4), "its 4 outputs do not fit"), ((5, 6), "it needs 6 values")]
)
def test_one_for_other_spaces_is_explained(migrated, set_up_old, tmp_path, sizes, words):
    (path := tmp_path / "model.onnx").write_bytes(old_policy(*sizes))
    set_up_old(Sync={"control_mode": 2, "onnx_model_path": str(path)})
    assert words in play(migrated)[0]
    assert words in gdrl("eval", path, "--env-path", migrated, code=1)


def test_eval_takes_rllibs_folder_of_exports(old_build, set_up_old, tmp_path):
    for name in ("blue0", "blue1"):
        (tmp_path / f"{name}_onnx").mkdir()
        (tmp_path / f"{name}_onnx" / "model.onnx").write_bytes(old_policy(7))
    set_up_old(policies=True, style="counting", reset_after=20)
    score = json.loads(gdrl("eval", tmp_path, "--env-path", old_build, "--episodes", 2, "--json"))
    assert [own["episodes"] for own in score["policies"].values()] == [2, 2]
