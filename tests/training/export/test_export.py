"""Exported policies, and the addon's runtime against onnxruntime in real Godot."""

import itertools
import json
import random

import numpy as np
import onnx
import pytest
from policies import KINDS, export, random_checkpoint

from gdrl.bridge.errors import ConfigError, GdrlError
from gdrl.training.export.builder import GraphBuilder
from gdrl.training.export.checkpoints import trained_policies
from gdrl.training.export.policy_file import PolicyFile, open_session
from gdrl.training.export.verify import typical_observations, verify
from gdrl.training.learners.registry import policy_trainer


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_policy_gives_onnxruntimes_outputs_in_the_game(assert_godot_agrees, kind):
    checkpoint, rng = random_checkpoint(kind), np.random.default_rng(1)
    model = export(checkpoint)
    feed = typical_observations(*trained_policies(checkpoint), rng, 40)
    if kind == "recurrent":
        feed["memory"] = rng.normal(size=(40, 128)).astype(np.float32)
    assert_godot_agrees(model, feed)


def test_a_convolutional_network_gives_onnxruntimes_outputs_in_the_game(assert_godot_agrees):
    rng, graph = np.random.default_rng(0), GraphBuilder(["eye", "out"])
    value = graph.op("Cast", graph.input("eye", [13, 18, 3], np.uint8), to=onnx.TensorProto.FLOAT)
    value = graph.op("Transpose", graph.op("Div", value, 255.0), perm=[0, 3, 1, 2])
    first = rng.normal(0, 0.2, (6, 3, 4, 3)), rng.normal(size=6)
    value = graph.op("Relu", graph.op("Conv", value, *first, strides=[2, 3], pads=[1, 2, 0, 1]))
    value = graph.op("Flatten", graph.op("Conv", value, rng.normal(0, 0.2, (5, 6, 3, 3))))
    value = graph.op("Gemm", value, rng.normal(0, 0.1, (5 * 4 * 5, 9)))
    graph.output(graph.op("Slice", value, [-8], [2**63 - 1], [-1], [2]), "out", [4])
    pictures = rng.integers(256, size=(3, 13, 18, 3), dtype=np.uint8)
    assert_godot_agrees(graph.finish({}), {"eye": pictures})


@pytest.mark.parametrize("sizes", [(7, 32, 32), (4, 5), (3, 130, 126, 6)])
def test_a_set_of_things_gives_onnxruntimes_outputs_in_the_game(assert_godot_agrees, sizes):
    rng, graph = np.random.default_rng(0), GraphBuilder(["things", "out"])
    value = graph.input("things", [5, sizes[0]])
    for shape in itertools.pairwise(sizes):
        value = graph.op("Relu", graph.op("MatMul", value, rng.normal(0, 0.2, shape)))
    graph.output(graph.op("ReduceSum", value, [1], keepdims=0), "out", sizes[-1:])
    things = rng.normal(size=(6, 5, sizes[0])) * np.tri(6, 5, -1)[..., None]
    assert_godot_agrees(graph.finish({}), {"things": things.astype(np.float32)})


def test_the_file_has_a_dynamic_batch_names_by_key_and_its_spaces():
    model = onnx.load_from_string(export(random_checkpoint("ppo mixed")))
    assert [value.name for value in model.graph.input] == ["room", "stick", "grid"]
    assert {"tool", "gas", "action/stick"} <= {value.name for value in model.graph.output}
    ends = [*model.graph.input, *model.graph.output]
    assert {value.type.tensor_type.shape.dim[0].dim_param for value in ends} == {"batch"}
    metadata = {entry.key: entry.value for entry in model.metadata_props}
    assert metadata["action_repeat"] == "4" and json.loads(metadata["actions"])[2]["high"] == 4


@pytest.mark.parametrize("kind", ["ppo mixed", "sac"])
def test_drawn_actions_follow_the_trained_distribution(kind):
    checkpoint, rng, rows = random_checkpoint(kind), np.random.default_rng(0), 20_000
    trainer = policy_trainer(
        checkpoint.config, *checkpoint.policies, *checkpoint.normalizers.values()
    )
    trainer.restore(checkpoint.learner["default_policy"])
    one = typical_observations(*trained_policies(checkpoint), rng, 1)
    obs = {key: values.repeat(rows, axis=0) for key, values in one.items()}
    ours, _ = PolicyFile(export(checkpoint), "").decide(obs, np.empty(0), rng)
    drawn, _ = trainer.model.predict(trainer.preprocessor.inputs(obs, {}))
    for key, theirs in trainer.preprocessor.actions.split(drawn, rows).items():
        assert ours[key].mean(0) == pytest.approx(theirs.mean(0), abs=0.06)
        assert ours[key].std(0) == pytest.approx(theirs.std(0), abs=0.06)


def test_an_export_that_differs_from_the_torch_policy_is_caught():
    checkpoint = random_checkpoint("ppo mixed")
    exported = PolicyFile(export(checkpoint), "")
    checkpoint.learner["default_policy"]["parameters"]["policy"]["action_net.bias"][0] += 1e-3
    with pytest.raises(GdrlError, match='differs from the trained policy in action "stick"'):
        verify(exported, *trained_policies(checkpoint))


def test_a_damaged_file_is_named_and_never_breaks_the_addon(in_godot):
    whole, rng = export(random_checkpoint("ppo mixed")), random.Random(0)
    cut = [whole[: rng.randrange(1, len(whole))] for _ in range(60)] + [b"<html>"]
    scratched = []
    for _ in range(400):
        # The nodes come first and the shapes and metadata last; weights lie between.
        at = rng.randrange(-1500, 2500) % len(whole)
        scratched.append(whole[:at] + rng.randbytes(1) + whole[at + 1 :])
    errors = in_godot([{"model": model.hex()} for model in [whole, *cut, *scratched]])
    assert errors[0] == "" and all(errors[1 : 1 + len(cut)])
    # A scratch can hit the checksum's own name, or write the byte that was there.
    assert sum(map(bool, errors)) > 0.98 * len(errors)
    for model in cut[:10]:
        with pytest.raises(ConfigError, match=r"damaged|cut short"):
            PolicyFile(model, "policy.onnx")


def test_zeroed_weights_are_refused_if_the_file_has_a_checksum(in_godot):
    whole = export(random_checkpoint("ppo mixed"))
    model = onnx.load_from_string(whole)
    at = whole.index(max((own.raw_data for own in model.graph.initializer), key=len)) + 100
    zeroed = whole[:at] + bytes(4096) + whole[at + 4096 :]
    del model.metadata_props[-1]
    without_checksum = model.SerializeToString()
    errors = in_godot([{"model": own.hex()} for own in (zeroed, without_checksum)])
    assert errors == ["it is damaged, and does not match its checksum", ""]
    with pytest.raises(ConfigError, match="is damaged: it does not match its checksum"):
        PolicyFile(zeroed, "policy.onnx")
    assert PolicyFile(without_checksum, "policy.onnx").step == 1


def test_onnxruntimes_telemetry_is_turned_off_before_a_policy_loads(monkeypatch):
    content, calls = export(random_checkpoint("dqn")), []
    monkeypatch.setattr("onnxruntime.disable_telemetry_events", lambda: calls.append("off"))
    monkeypatch.setattr("onnxruntime.InferenceSession", lambda *_: calls.append("session"))
    open_session(content, "policy.onnx")
    assert calls == ["off", "session"]


def test_unsupported_operators_and_newer_formats_are_named(in_godot):
    model = onnx.load_from_string(export(random_checkpoint("ppo mixed")))
    model.metadata_props[0].value = "2"
    newer = model.SerializeToString()
    for node in model.graph.node:
        node.op_type = node.op_type.replace("Sigmoid", "Softplus")
    errors = in_godot([{"model": newer.hex()}, {"model": model.SerializeToString().hex()}])
    assert "a newer gdrl" in errors[0] and errors[1].endswith("cannot run: Softplus")
    with pytest.raises(ConfigError, match="a newer gdrl"):
        PolicyFile(newer, "policy.onnx")
