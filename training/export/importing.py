"""Turns an exported policy back into a checkpoint. The file has no critic, so that is new."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn

from gdrl.bridge.errors import ConfigError, GdrlError
from gdrl.training.config.defaults import ALGORITHMS, Q_LAMBDA
from gdrl.training.config.schema import Config, EnvConfig
from gdrl.training.export.checkpoints import trained_policies
from gdrl.training.export.policy_file import PolicyFile
from gdrl.training.export.verify import verify
from gdrl.training.learners.networks.encoders import HALF_RANGE, ImageEncoder
from gdrl.training.learners.policy_trainer import PolicyTrainer
from gdrl.training.learners.registry import policy_trainer
from gdrl.training.rollout.normalizer import EPSILON, Normalizer
from gdrl.training.rollout.observations import ObservationLayout
from gdrl.training.run.checkpoints import Checkpoint, policy_ids

_ACTIVATIONS = {"Tanh": "tanh", "Relu": "relu", "Sigmoid": "silu"}
Layers = Iterator[tuple[Tensor, Tensor]]


def checkpoint_of(content: bytes, name: str) -> Checkpoint:
    """It is checked against the file, since a user's own model may have any other layers."""
    file = PolicyFile(content, name)
    try:
        checkpoint = _Graph(content, file).checkpoint()
        verify(file, *trained_policies(checkpoint))
    except (GdrlError, LookupError, RuntimeError, StopIteration, ValueError):
        raise ConfigError(
            f"{name} has a network that gdrl does not train.\nStart from a run of gdrl train."
        ) from None
    return checkpoint


class _Graph:
    def __init__(self, content: bytes, file: PolicyFile) -> None:
        model, self._file = onnx.load_from_string(content), file
        self._metadata = {entry.key: entry.value for entry in model.metadata_props}
        self._nodes = list(model.graph.node)
        self._constants = {own.name: numpy_helper.to_array(own) for own in model.graph.initializer}
        self._layers = [node for node in self._nodes if node.op_type in ("Conv", "Gemm")]
        self._layout = ObservationLayout.of(file.spec)
        stds = [own["std"] for own in json.loads(self._metadata["actions"]) if "std" in own]
        #: From the output of the actions' spread back to its layer. Empty if they are not drawn.
        self._to_spread = self._path_to_layer(stds[0]) if stds else []
        self._layers.sort(key=lambda node: node in self._to_spread)

    def checkpoint(self) -> Checkpoint:
        file, normalizer, algorithm = self._file, self._normalizer(), self._metadata["algorithm"]
        # RLlib's other on-policy algorithms have the network of the default one.
        method = ALGORITHMS[Config().trainer].get(algorithm, Config().method)
        given: dict[str, Any] = {"policy_kwargs": self._policy_kwargs()}
        # An off-policy actor that has no spread of its own drew its actions with gSDE.
        if method.keeps_replay and "use_sde" in method.settings.names() and not self._to_spread:
            given["use_sde"] = True
        config = Config(
            algorithm=method.name,
            normalize=normalizer is not None or not self._layout.numbers,
            hyperparameters=method.resolve(1, given),
            env=EnvConfig(action_repeat=file.action_repeat, reaction_delay=file.reaction_delay),
        )
        trainer = policy_trainer(config, file.spec, None)
        weights = [[self._constants[name] for name in node.input[1:]] for node in self._layers]
        if self._to_spread and all(node.op_type != "Exp" for node in self._to_spread):
            weights[-1][1] = np.log(weights[-1][1])  # Early files hold a constant spread itself.
        products = (node for node in self._nodes if node.op_type == "MatMul")
        matrices = [torch.tensor(self._constants[node.input[1]]).T for node in products]
        _load(trainer, ((torch.tensor(a), torch.tensor(b)) for a, b in weights), matrices)
        (at,), state = policy_ids([file.spec]), trainer.state() | {"updates": file.step}
        normalizers = {at: normalizer} if normalizer else {}
        return Checkpoint(file.step, 0.0, config, (file.spec,), normalizers, {at: state}, {})

    def _policy_kwargs(self) -> dict[str, Any]:
        encoders = (ImageEncoder(key.shape) for key in self._layout.picture_keys)
        first, kwargs = sum(len(_layers_in(encoder)) for encoder in encoders), dict[str, Any]()
        if memory := json.loads(self._metadata.get("memory", "{}")):
            count = len(self._users_of(memory["input"])) // 2
            kwargs = {"n_lstm_layers": count, "lstm_hidden_size": memory["size"] // (2 * count)}
            first += count
        if "sets" in self._metadata:
            kwargs["sets"] = json.loads(self._metadata["sets"])
        if self._metadata["algorithm"] == Q_LAMBDA.name:
            kwargs["skip_connection"] = self._has_skip_connection()
        heads = 1 + bool(self._to_spread) + kwargs.get("skip_connection", False)
        hidden = self._layers[first:-heads]
        kwargs["net_arch"] = [len(self._constants[node.input[2]]) for node in hidden]
        if hidden:
            kwargs["activation_fn"] = _ACTIVATIONS[self._users_of(hidden[0].output[0])[0].op_type]
        return kwargs

    def _has_skip_connection(self) -> bool:
        ends = [node.output[0] for node in self._layers[-2:]]
        return any(node.op_type == "Add" and list(node.input) == ends for node in self._nodes)

    def _normalizer(self) -> Normalizer | None:
        before_layers = self._nodes[: self._nodes.index(self._layers[0])]
        steps = {
            node.op_type: self._constants[node.input[1]].astype(float)
            for node in before_layers
            if node.op_type in ("Sub", "Mul", "Add")
        }
        if not steps:
            return None
        mean = steps["Sub"] - steps.get("Add", 0) / steps["Mul"]
        return Normalizer(mean, np.maximum(steps["Mul"] ** -2 - EPSILON, 0), self._file.step)

    def _path_to_layer(self, value: str) -> list[onnx.NodeProto]:
        maker = next(node for node in self._nodes if value in node.output)
        return [maker, *([] if maker in self._layers else self._path_to_layer(maker.input[0]))]

    def _users_of(self, value: str) -> list[onnx.NodeProto]:
        return [node for node in self._nodes if value in node.input]


@torch.no_grad()
def _load(trainer: PolicyTrainer, layers: Layers, of_sets: list[Tensor]) -> None:
    """Takes the layers in the order in which the exporter writes them."""
    network, policy = trainer.network(), trainer.module
    for encoder in (one for one in network.encoder.modules() if isinstance(one, ImageEncoder)):
        (first, *rest), (weight, bias) = _layers_in(encoder), next(layers)
        _fill([first], iter([(weight * HALF_RANGE, bias + HALF_RANGE * weight.sum((1, 2, 3)))]))
        _fill(rest, layers)
    weights_of_sets = (own for encoder in network.sets() for own in encoder.parameters())
    for own, matrix in zip(weights_of_sets, of_sets, strict=True):
        own[:] = matrix
    lstm_layers: Any = network.lstm.all_weights if network.lstm else ()
    for from_input, from_hidden, bias_of_input, bias_of_hidden in lstm_layers:
        weight, bias = next(layers)
        from_input[:], from_hidden[:] = weight.tensor_split([from_input.shape[1]], dim=1)
        bias_of_input[:], bias_of_hidden[:] = bias, 0
    _fill(_layers_in(*network.hidden, *network.output), layers)
    for weight, bias in layers:
        if network.logits:
            policy.get_parameter("log_std")[:] = bias
        else:
            _fill(_layers_in(*network.log_std), iter([(weight, bias)]))
    for played, twin in (
        ("averaged", "learning"),
        ("q_net", "q_net_target"),
        ("actor", "actor_target"),
    ):
        if hasattr(policy, twin):
            getattr(policy, twin).load_state_dict(getattr(policy, played).state_dict())


def _layers_in(*modules: nn.Module) -> list[nn.Linear | nn.Conv2d]:
    parts = (part for module in modules for part in module.modules())
    return [part for part in parts if isinstance(part, nn.Linear | nn.Conv2d)]


def _fill(targets: list[nn.Linear | nn.Conv2d], layers: Layers) -> None:
    for target in targets:
        target.load_state_dict(dict(zip(("weight", "bias"), next(layers), strict=True)))
