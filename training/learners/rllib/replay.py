"""RLlib's replay buffer as tensors, so that none of its classes is pickled."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import torch
from ray.rllib.env.single_agent_episode import SingleAgentEpisode

from gdrl.training.rollout.trajectories import term_columns
from gdrl.training.run.replay import Part


class SavedEpisodes:
    """Knows how much of each of a buffer's episodes has been saved."""

    def __init__(self) -> None:
        self._lengths: dict[str, int] = {}

    def unsaved(self, buffer: Any, steps: int) -> Iterator[Part]:
        """Gives the new pieces of episodes, oldest first. Priorities are learned again."""
        pieces, count = [], 0
        for episode in buffer.episodes:
            for start in range(self._lengths.get(episode.id_, 0), len(episode), steps):
                pieces.append((episode, start, min(start + steps, len(episode))))
                if (count := count + pieces[-1][2] - start) >= steps:
                    yield _part_of(pieces)
                    pieces, count = [], 0
        if pieces:
            yield _part_of(pieces)
        self._note(buffer)

    def restore(self, buffer: Any, parts: Iterable[Part]) -> None:
        for part in parts:
            _refill(buffer, part)
        self._note(buffer)

    def _note(self, buffer: Any) -> None:
        self._lengths = {episode.id_: len(episode) for episode in buffer.episodes}


def _part_of(pieces: Sequence[tuple[Any, int, int]]) -> Part:
    """Lays each episode's steps from a start to an end one after another."""
    columns = {
        name: np.concatenate(
            [getattr(own, f"get_{name}")(slice(start, end + more)) for own, start, end in pieces]
        )
        for name, more in (("observations", 1), ("actions", 0), ("rewards", 0))
    }
    infos = (own.get_infos(slice(start + 1, end + 1)) for own, start, end in pieces)
    columns |= term_columns([terms for piece in infos for terms in piece])
    columns["pieces"] = np.array(
        [
            (
                end - start,
                *(flag and end == len(own) for flag in (own.is_terminated, own.is_truncated)),
            )
            for own, start, end in pieces
        ]
    )
    return {name: torch.from_numpy(values) for name, values in columns.items()}


def _refill(buffer: Any, saved: Part) -> None:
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
