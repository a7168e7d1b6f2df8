"""Chooses where the learner runs."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import torch

from gdrl.bridge.errors import ConfigError
from gdrl.training.rollout.observations import ObservationLayout

#: Below this many weights, copying batches to a GPU is taken to cost more than it saves.
LARGE_NETWORK = 500_000


def choose(asked: str, layouts: Sequence[ObservationLayout], hidden: Sequence[int]) -> str:
    """Returns the device for networks of this size, and sets torch's threads to suit them."""
    sizes = [max(layout.numbers for layout in layouts), *hidden]
    large = sum(a * b for a, b in itertools.pairwise(sizes)) >= LARGE_NETWORK
    large = large or any(layout.pixels for layout in layouts)
    if not large:
        torch.set_num_threads(1)  # More gain nothing, and take cores from the games.
    if asked == "auto":
        return "cuda" if large and torch.cuda.is_available() else "cpu"
    kind, _, index = asked.partition(":")
    if kind != "cpu" and int(index or 0) >= getattr(torch, kind).device_count():
        raise ConfigError(
            f"The config asks for the device {asked}, which torch {torch.__version__} cannot find."
            "\nUse device: auto. Small networks train as fast on a CPU."
        )
    return asked
