"""Behaviour cloning: makes a policy likely to do what was demonstrated."""

from __future__ import annotations

import logging
from collections.abc import Callable

import torch
from torch import Tensor, nn

from gdrl.training.datasets import Examples

BATCH = 128
#: Few demonstrations would otherwise make too few updates.
LEAST_BATCHES_IN_AN_EPOCH = 20
LEARNING_RATE = 2e-3
#: Keeps the policy from growing so sure that it could no longer explore.
ENTROPY_WEIGHT = 0.1

#: From observations, actions and masks: the actions' log probabilities, and the entropies.
Judge = Callable[[Tensor, Tensor, Tensor], tuple[Tensor, Tensor | None]]

log = logging.getLogger("gdrl")


def fit(network: nn.Module, judge: Judge, examples: Examples, epochs: int) -> None:
    """The examples' observations are normalised. The spread of continuous actions stays."""
    weights = [own for name, own in network.named_parameters() if "log_std" not in name]
    optimizer = torch.optim.Adam(weights, LEARNING_RATE)
    columns = [torch.as_tensor(part, device=weights[0].device) for part in vars(examples).values()]
    steps = len(examples.obs)
    log.info("Cloning %s demonstrated steps", f"{steps:,}")
    for _ in range(epochs * max(LEAST_BATCHES_IN_AN_EPOCH, steps // BATCH)):
        rows = torch.randint(steps, (BATCH,))
        likelihood, entropy = judge(*(column[rows] for column in columns))
        loss = -likelihood.mean() - (0 if entropy is None else ENTROPY_WEIGHT * entropy.mean())
        network.zero_grad()
        loss.backward()
        optimizer.step()
