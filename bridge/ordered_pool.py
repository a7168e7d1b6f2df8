"""A pool that can show its game's input actions in the order that a run or a recording knows."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from gdrl.bridge.batch import Batch
from gdrl.bridge.input_order import InputOrder
from gdrl.bridge.pool import Pool


class OrderedPool(Pool):
    """Is a plain pool until `use_order` is called."""

    _orders: Sequence[InputOrder] = ()

    @property
    def is_open(self) -> bool:
        return self._closer.alive

    @property
    def can_run_ahead(self) -> bool:
        return super().can_run_ahead and not self._orders

    def use_order(self, orders: Sequence[InputOrder]) -> None:
        """Takes one for each policy. From now on, the spec, actions and masks follow them."""
        assert not self._orders, "the spec is no longer the game's own"
        self._orders = orders
        self.spec = dataclasses.replace(self.spec, policies=tuple(own.spec for own in orders))

    def send(
        self,
        actions: Sequence[Mapping[str, Any]],
        rows: Sequence[np.ndarray] | None = None,
        group: range | None = None,
    ) -> None:
        if self._orders:
            actions = list(map(InputOrder.to_game, self._orders, actions))
        super().send(actions, rows, group)

    def send_scores(self, kind: str, scores: Mapping[str, np.ndarray]) -> None:
        if self._orders and self.inspected is not None:
            scores = self._orders[self.member(self.inspected).policy].choices_to_game(scores)
        super().send_scores(kind, scores)

    def receive(self, group: range | None = None) -> list[Batch]:
        batches = super().receive(group)
        for order, batch in zip(self._orders, batches, strict=False):
            batch.decisions.masks = order.masks_from_game(batch.decisions.masks)
        return batches
