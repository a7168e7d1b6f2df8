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
from onnx.reference import ReferenceEvaluator
from torch import nn

from gdrl.training.export import tracing
from gdrl.training.export.tracing import OPSET
from gdrl.training.learners.networks.torso import SkipConnection

IR_VERSION = 8

_PLAIN_LAYERS = {nn.Tanh: "Tanh", nn.ReLU: "Relu"}


class GraphBuilder:
    def __init__(self, reserved: Iterable[str]) -> None:
        """No name that this makes up will be one of `reserved`."""
        self._taken = set(reserved)
        self._nodes: list[onnx.NodeProto] = []
        self._copies: list[onnx.NodeProto] = []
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
        """Makes a copy of `value` an output. If nothing else uses it, `finish` drops the copy."""
        self._copies.append(helper.make_node("Identity", [value], [name]))
        self._nodes.append(self._copies[-1])
        self._outputs.append(_batch_of(name, shape, dtype))
        return name

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        """Adds a node. An input that is no name is a constant: int64 if whole, else float32."""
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

    def layers(self, value: str, layers: Iterable[nn.Module]) -> str:
        """Writes the usual layers directly, and has torch trace any others."""
        for layer in layers:
            if type(layer) is nn.Sequential:
                value = self.layers(value, layer)
            elif type(layer) is SkipConnection:
                value = self.op("Add", *(self.layers(value, [own]) for own in layer.children()))
            elif type(layer) is nn.Linear and layer.bias is not None:
                value = self.dense(value, layer.weight, layer.bias)
            elif type(layer) is nn.Conv2d and _is_plain(layer):
                value = self.op("Conv", value, layer.weight, layer.bias, strides=layer.stride)
            elif type(layer) is nn.Hardtanh:
                value = self.op("Clip", value, float(layer.min_val), float(layer.max_val))
            elif type(layer) is nn.Flatten and (layer.start_dim, layer.end_dim) == (1, -1):
                value = self.op("Flatten", value)
            elif type(layer) is nn.SiLU:
                value = self.op("Mul", value, self.op("Sigmoid", value))
            elif type(layer) in _PLAIN_LAYERS:
                value = self.op(_PLAIN_LAYERS[type(layer)], value)
            else:
                value = self.traced(layer, value)
        return value

    def traced(self, module: nn.Module, inputs: str | Mapping[str, str]) -> str:
        """Adds any module that takes one tensor, or a dict of them, and gives one."""
        names = [inputs] if isinstance(inputs, str) else list(inputs.values())
        keys = None if isinstance(inputs, str) else list(inputs)
        graph = tracing.trace(module, keys, self._examples(names))
        renamed = {f"{tracing.INPUT}{index}": name for index, name in enumerate(names)} | {"": ""}

        def own(name: str) -> str:
            return renamed[name] if name in renamed else renamed.setdefault(name, self.fresh(name))

        for constant in graph.initializer:
            constant.name = own(constant.name)
        for node in graph.node:
            node.input[:], node.output[:] = list(map(own, node.input)), list(map(own, node.output))
        self._constants += graph.initializer
        self._nodes += graph.node
        return own(graph.output[0].name)

    def finish(self, metadata: Mapping[str, str]) -> bytes:
        uses = Counter(name for node in self._nodes for name in node.input)
        makers = {node.output[0]: node for node in self._nodes}
        for copy in self._copies:
            if uses[copy.input[0]] == 1 and copy.input[0] in makers:
                makers[copy.input[0]].output[0] = copy.output[0]
                self._nodes.remove(copy)
        model = self._model()
        helper.set_model_props(model, dict(metadata))
        onnx.checker.check_model(model)
        return bytes(model.SerializeToString())

    def _model(self) -> onnx.ModelProto:
        return helper.make_model(
            helper.make_graph(self._nodes, "policy", self._inputs, self._outputs, self._constants),
            opset_imports=[helper.make_opsetid("", OPSET)],
            ir_version=IR_VERSION,
            producer_name="gdrl",
            producer_version=version("gdrl"),
        )

    def _examples(self, names: list[str]) -> list[torch.Tensor]:
        """What these values are for two rows of zeros, which shows their shapes and types."""
        feed = {}
        for value in self._inputs:
            kind = value.type.tensor_type
            shape = [axis.dim_value or 2 for axis in kind.shape.dim]
            feed[value.name] = np.zeros(shape, helper.tensor_dtype_to_np_dtype(kind.elem_type))
        found: Any = ReferenceEvaluator(self._model()).run(names, feed)
        return list(map(torch.tensor, found))

    def _constant(self, given: Any) -> str:
        values = np.asarray(given.numpy(force=True) if isinstance(given, torch.Tensor) else given)
        name = self.fresh(f"constant_{len(self._constants)}")
        typed = values.astype(np.int64 if values.dtype.kind == "i" else np.float32)
        self._constants.append(numpy_helper.from_array(typed, name))
        return name


def _is_plain(layer: nn.Conv2d) -> bool:
    options = layer.padding, layer.dilation, layer.groups
    return options == ((0, 0), (1, 1), 1) and layer.bias is not None


def _batch_of(name: str, shape: Sequence[int], dtype: Any) -> onnx.ValueInfoProto:
    kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    return helper.make_tensor_value_info(name, kind, ["batch", *shape])
