"""Behaviour cloning: makes a policy likely to do what was demonstrated."""

from __future__ import annotations

import logging
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from gdrl.training.learners.interface import EvaluateActions, Learner, Setup
from gdrl.training.rollout.observations import Preprocessor

BATCH = 128
#: Few demonstrations would otherwise make too few updates.
LEAST_BATCHES_IN_AN_EPOCH = 20
#: A recurrent policy clones longer episodes in pieces, and begins each with an empty memory.
LONGEST_SEQUENCE = 256
LEARNING_RATE = 2e-3
#: Keeps the policy from growing so sure that it could no longer explore.
ENTROPY_WEIGHT = 0.1

#: Draws the rows of a minibatch, and says of each whether it is more than padding.
_Draw = Callable[[], tuple[Tensor, Tensor]]

log = logging.getLogger("gdrl")


def clone(learner: Learner, setup: Setup, epochs: int) -> None:
    """Trains each policy on its examples, from which its normaliser learns too."""
    with learner.pretraining() as networks:
        for index, (own, (network, evaluate)) in enumerate(zip(setup.demos, networks, strict=True)):
            preprocessor = Preprocessor(setup.policies[index], setup.normalizers[index])
            inputs = preprocessor.inputs(own.obs, own.masks, update=True)
            data = [inputs, preprocessor.actions.join(own.actions)]
            has_memory = setup.config.method.memory
            draw = _sequences(own.lengths) if has_memory else _single_steps(len(inputs))
            if epochs:
                _fit(network, evaluate, data, draw, epochs)


def _single_steps(steps: int) -> _Draw:
    return lambda: (torch.randint(steps, (BATCH,)), torch.ones(BATCH, dtype=torch.bool))


def _sequences(lengths: Sequence[int]) -> _Draw:
    episodes = torch.arange(sum(lengths)).split(list(lengths))
    pieces = [piece for episode in episodes for piece in episode.split(LONGEST_SEQUENCE)]
    count = max(4, round(BATCH * len(pieces) / sum(lengths)))

    def draw() -> tuple[Tensor, Tensor]:
        chosen = [pieces[index] for index in torch.randint(len(pieces), (count,))]
        rows = nn.utils.rnn.pad_sequence(chosen, batch_first=True, padding_value=-1)
        return rows, rows.flatten() >= 0

    return draw


def _fit(
    network: nn.Module, evaluate: EvaluateActions, data: list[np.ndarray], draw: _Draw, epochs: int
) -> None:
    # The spread of continuous actions stays, so that the policy still explores.
    weights = [own for name, own in network.named_parameters() if "log_std" not in name]
    optimizer = torch.optim.Adam(weights, LEARNING_RATE)
    columns = [torch.as_tensor(part, device=weights[0].device) for part in data]
    steps = len(data[0])
    log.info("Cloning %s demonstrated steps", f"{steps:,}")
    for _ in range(epochs * max(LEAST_BATCHES_IN_AN_EPOCH, steps // BATCH)):
        rows, is_real = draw()
        likelihood, entropy = evaluate(*(column[rows] for column in columns))
        gains = likelihood if entropy is None else likelihood + ENTROPY_WEIGHT * entropy
        network.zero_grad()
        (-gains[is_real].mean()).backward()
        optimizer.step()
