"""Makes APPO and IMPALA bootstrap where an episode is truncated or cut.

RLlib 2.61 adds a row for each trajectory's final observation, with no reward and no discount.
V-trace takes that row for a real step and pulls its value to 0, as if the episode had terminated.
"""

from __future__ import annotations

from typing import Any

import torch
from ray.rllib.core import Columns


class Bootstrapping:
    """A mixin for RLlib's V-trace learners."""

    module: Any

    def compute_loss_for_module(self, *, module_id: str, batch: Any, **more: Any) -> Any:
        is_real = batch[Columns.LOSS_MASK].bool().clone()
        is_real[-1] = False  # A minibatch may end in mid-trajectory, with nothing to follow.
        with torch.no_grad():
            features = more["fwd_out"][Columns.EMBEDDINGS]
            values = self.module[module_id].unwrapped().compute_values(batch, features)
        # A row that is paid its own value has no error, so that value reaches the steps before it.
        rewards = torch.where(is_real, batch[Columns.REWARDS], values)
        batch = {**batch, Columns.REWARDS: rewards, Columns.LOSS_MASK: is_real}
        return super().compute_loss_for_module(module_id=module_id, batch=batch, **more)  # type: ignore[misc]
