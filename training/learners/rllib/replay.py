"""RLlib's replay buffer as tensors, so that none of its classes is pickled."""

from __future__ import annotations

from typing import Any

import numpy as np
import torch
from ray.rllib.env.single_agent_episode import SingleAgentEpisode


def contents(buffer: Any) -> dict[str, Any] | None:
    """Its pieces of episodes, end to end and oldest first. Priorities are learned again."""
    if not (pieces := list(buffer.episodes)):
        return None
    columns = {
        name: np.concatenate([getattr(piece, f"get_{name}")() for piece in pieces])
        for name in ("observations", "actions", "rewards")
    }
    columns["pieces"] = np.array([(len(p), p.is_terminated, p.is_truncated) for p in pieces])
    return {name: torch.from_numpy(values) for name, values in columns.items()}


def refill(buffer: Any, saved: dict[str, Any]) -> None:
    obs, actions, rewards = (saved[name].numpy() for name in ("observations", "actions", "rewards"))
    at = 0
    for index, (length, terminated, truncated) in enumerate(saved["pieces"].tolist()):
        piece = SingleAgentEpisode(
            # Each piece has one observation more than it has steps.
            observations=list(obs[at + index : at + index + length + 1]),
            actions=list(actions[at : at + length]),
            rewards=list(rewards[at : at + length]),
            terminated=bool(terminated),
            truncated=bool(truncated),
            len_lookback_buffer=0,
        )
        buffer.add(piece.to_numpy())
        at += length
