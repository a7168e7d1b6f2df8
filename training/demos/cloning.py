"""Behaviour cloning: makes a policy likely to do what was demonstrated."""

from __future__ import annotations

import logging
from collections.abc import Sequence

import numpy as np
import torch
from torch import nn

from gdrl.training.demos.datasets import Examples
from gdrl.training.learners.interface import EvaluateActions, Learner, Setup
from gdrl.training.rollout.observations import Preprocessor

BATCH = 128
#: Few demonstrations would otherwise make too few updates.
LEAST_BATCHES_IN_AN_EPOCH = 20
LEARNING_RATE = 2e-3
#: Keeps the policy from growing so sure that it could no longer explore.
ENTROPY_WEIGHT = 0.1

log = logging.getLogger("gdrl")


def clone(learner: Learner, setup: Setup, examples: Sequence[Examples], epochs: int) -> None:
    """Trains each policy on its examples, from which its normaliser learns too."""
    with learner.pretraining() as networks:
        for index, (own, (network, evaluate)) in enumerate(zip(examples, networks, strict=True)):
            preprocessor = Preprocessor(setup.policies[index], setup.normalizers[index])
            inputs = preprocessor.inputs(own.obs, own.masks, update=True)
            _fit(network, evaluate, [inputs, preprocessor.actions.join(own.actions)], epochs)


def _fit(
    network: nn.Module, evaluate: EvaluateActions, data: list[np.ndarray], epochs: int
) -> None:
    # The spread of continuous actions stays, so that the policy still explores.
    weights = [own for name, own in network.named_parameters() if "log_std" not in name]
    optimizer = torch.optim.Adam(weights, LEARNING_RATE)
    columns = [torch.as_tensor(part, device=weights[0].device) for part in data]
    steps = len(data[0])
    log.info("Cloning %s demonstrated steps", f"{steps:,}")
    for _ in range(epochs * max(LEAST_BATCHES_IN_AN_EPOCH, steps // BATCH)):
        rows = torch.randint(steps, (BATCH,))
        likelihood, entropy = evaluate(*(column[rows] for column in columns))
        loss = -likelihood.mean() - (0 if entropy is None else ENTROPY_WEIGHT * entropy.mean())
        network.zero_grad()
        loss.backward()
        optimizer.step()
