"""Writes an ONNX graph node by node. Values are known by their names."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from importlib.metadata import version
from typing import Any

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import nn

OPSET = 17
IR_VERSION = 8

_PLAIN_LAYERS = {nn.Tanh: "Tanh", nn.ReLU: "Relu", nn.Flatten: "Flatten"}


class GraphBuilder:
    def __init__(self, reserved: Iterable[str]) -> None:
        """No name that this makes up will be one of `reserved`."""
        self._taken = set(reserved)
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []
        self._inputs: list[onnx.ValueInfoProto] = []
        self._outputs: list[onnx.ValueInfoProto] = []

    def fresh(self, name: str) -> str:
        while not name or name in self._taken:
            name += "_"
        self._taken.add(name)
        return name

    def input(self, name: str, shape: Sequence[int], dtype: Any = np.float32) -> str:
        self._inputs.append(_batch_of(name, shape, dtype))
        return name

    def output(self, value: str, name: str, shape: Sequence[int], dtype: Any = np.float32) -> str:
        """`value` stays usable. If it has no other use, `finish` drops the copy."""
        self._nodes.append(helper.make_node("Identity", [value], [name]))
        self._outputs.append(_batch_of(name, shape, dtype))
        return name

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        """An input that is not a name becomes a constant: int64 if whole, else float32."""
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        result = self.fresh(f"{kind}_{len(self._nodes)}")
        self._nodes.append(helper.make_node(kind, names, [result], **attributes))
        return result

    def join(self, values: Sequence[str]) -> str:
        return values[0] if len(values) == 1 else self.op("Concat", *values, axis=1)

    def columns(self, value: str, start: int, count: int) -> str:
        return self.op("Slice", value, [start], [start + count], [1])

    def dense(self, value: str, weight: Any, bias: Any) -> str:
        return self.op("Gemm", value, weight, bias, transB=1)

    def for_each_row(self, value: str, reader: nn.Linear, constant: torch.Tensor) -> str:
        """A layer with no weights gives the constant a batch. `reader` shows the value's width."""
        return self.dense(value, np.zeros((len(constant), reader.in_features)), constant)

    def layers(self, value: str, layers: Iterable[nn.Module]) -> str:
        for layer in layers:
            if isinstance(layer, nn.Linear):
                value = self.dense(value, layer.weight, layer.bias)
            elif isinstance(layer, nn.Conv2d):
                value = self.op("Conv", value, layer.weight, layer.bias, strides=layer.stride)
            elif isinstance(layer, nn.Hardtanh):
                value = self.op("Clip", value, float(layer.min_val), float(layer.max_val))
            else:
                value = self.op(_PLAIN_LAYERS[type(layer)], value)
        return value

    def finish(self, metadata: Mapping[str, str]) -> bytes:
        uses = Counter(name for node in self._nodes for name in node.input)
        makers = {node.output[0]: node for node in self._nodes}
        for copy in [node for node in self._nodes if node.op_type == "Identity"]:
            if uses[copy.input[0]] == 1 and copy.input[0] in makers:
                makers[copy.input[0]].output[0] = copy.output[0]
                self._nodes.remove(copy)
        graph = helper.make_graph(
            self._nodes, "policy", self._inputs, self._outputs, self._constants
        )
        model = helper.make_model(
            graph,
            opset_imports=[helper.make_opsetid("", OPSET)],
            ir_version=IR_VERSION,
            producer_name="gdrl",
            producer_version=version("gdrl"),
        )
        helper.set_model_props(model, dict(metadata))
        onnx.checker.check_model(model)
        return bytes(model.SerializeToString())

    def _constant(self, given: Any) -> str:
        values = np.asarray(given.detach() if isinstance(given, torch.Tensor) else given)
        name = self.fresh(f"constant_{len(self._constants)}")
        typed = values.astype(np.int64 if values.dtype.kind == "i" else np.float32)
        self._constants.append(numpy_helper.from_array(typed, name))
        return name


def _batch_of(name: str, shape: Sequence[int], dtype: Any) -> onnx.ValueInfoProto:
    kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    return helper.make_tensor_value_info(name, kind, ["batch", *shape])
