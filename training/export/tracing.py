"""Traces a user's torch module into ONNX nodes, and refuses those that the addon cannot run."""

from __future__ import annotations

import copy
import io
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor, nn

from gdrl.bridge.errors import ConfigError

OPSET = 17
#: A traced graph's inputs have this name, and then their number.
INPUT = "traced/input"

#: The addon's operators. Those of the second kind need constants for every input but the first.
_FREE = "Add ArgMax Cast Concat Constant Div Equal Exp Flatten Identity Mul Relu Shape Sigmoid Sub"
_FIXED = "Clip ConstantOfShape Conv Expand Gather Gemm Reshape Slice Tile Unsqueeze"
OPERATORS = {*_FREE.split(), "Tanh", "Transpose", *_FIXED.split()}
#: The only values that the addon takes for these attributes.
_ATTRIBUTES: dict[str, Any] = {"group": 1, "dilations": [1, 1], "alpha": 1, "beta": 1, "transA": 0}
_TYPES = {"float32", "uint8", "int32", "int64", "bool"}


class _Positional(nn.Module):
    def __init__(self, module: nn.Module, keys: Sequence[str] | None) -> None:
        super().__init__()
        self.module, self._keys = module, keys

    def forward(self, *inputs: Tensor) -> Any:
        return self.module(dict(zip(self._keys, inputs, strict=True)) if self._keys else inputs[0])


def trace(module: nn.Module, keys: Sequence[str] | None, examples: list[Tensor]) -> onnx.GraphProto:
    """With `keys`, the module takes a dict of the examples."""
    names, content = [f"{INPUT}{index}" for index in range(len(examples))], io.BytesIO()
    try:
        # torch's newer exporter needs another package, and writes operators that the addon lacks.
        with warnings.catch_warnings(action="ignore"):
            torch.onnx.export(
                _Positional(copy.deepcopy(module), keys).cpu().eval(),
                tuple(examples),
                content,  # type: ignore[arg-type]
                input_names=names,
                dynamic_axes={name: [0] for name in names},
                opset_version=OPSET,
                dynamo=False,
            )
    except torch.onnx.OnnxExporterError as error:
        raise _cannot_play(str(error).partition("\n")[0][:300]) from None
    graph = onnx.load_from_string(content.getvalue()).graph
    matrices = {constant.name for constant in graph.initializer if len(constant.dims) == 2}
    flat = _of_rank_two(graph)
    for node in graph.node:
        node.ClearField("name")
        if node.op_type == "MatMul" and node.input[0] in flat and node.input[1] in matrices:
            node.op_type = "Gemm"  # A dense layer with no bias.
    _truncate_integer_division(graph)
    if problems := dict.fromkeys(_problems(graph)):
        raise _cannot_play(f"it uses operators that the addon cannot run: {', '.join(problems)}")
    return graph


def _truncate_integer_division(graph: onnx.GraphProto) -> None:
    """ONNX's Div of integers truncates. The addon holds all as floats, so it gets a Cast too."""
    types, whole = _types(graph), (onnx.TensorProto.INT32, onnx.TensorProto.INT64)
    for index, node in reversed(list(enumerate(graph.node))):
        name = node.output[0]
        if node.op_type == "Div" and name in types and types[name].elem_type in whole:
            node.output[0] = f"{name}/exact"
            cast = helper.make_node("Cast", node.output, [name], to=types[name].elem_type)
            graph.node.insert(index + 1, cast)


def _of_rank_two(graph: onnx.GraphProto) -> set[str]:
    return {name for name, own in _types(graph).items() if len(own.shape.dim) == 2}


def _types(graph: onnx.GraphProto) -> dict[str, Any]:
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", OPSET)])
    inferred = onnx.shape_inference.infer_shapes(model).graph
    values = (*inferred.input, *inferred.value_info, *inferred.output)
    return {value.name: value.type.tensor_type for value in values}


def _problems(graph: onnx.GraphProto) -> Iterator[str]:
    tensors = {constant.name: constant for constant in graph.initializer}
    constants = {"", *tensors}
    for node in graph.node:
        kind = node.op_type
        attributes = {one.name: helper.get_attribute_value(one) for one in node.attribute}
        if kind == "Constant":
            tensors[node.output[0]] = attributes["value"]
        if kind == "Shape" or constants.issuperset(node.input):
            constants.update(node.output)
        if kind not in OPERATORS:
            yield kind
        elif kind in _FIXED.split() and not constants.issuperset(node.input[1:]):
            yield f"{kind} with indices, limits or weights that depend on the observation"
        elif odd := [name for name, own in _ATTRIBUTES.items() if attributes.get(name, own) != own]:
            yield f"{kind} with {odd[0]} {attributes[odd[0]]}"
        elif kind == "Slice" and (steps := tensors.get("".join(node.input[4:]))):
            yield from ["Slice with a backward step"] * bool(numpy_helper.to_array(steps).min() < 1)
    for tensor in tensors.values():
        if (dtype := helper.tensor_dtype_to_np_dtype(tensor.data_type).name) not in _TYPES:
            yield f"constants of type {dtype}"


def _cannot_play(reason: str) -> ConfigError:
    return ConfigError(
        f"This policy cannot play in the game: {reason}.\n"
        f"Build it from these: {', '.join(sorted(OPERATORS))}."
    )
