"""A reward for reaching rare states, which leads Q(λ) on where the game pays nothing.

It counts states by their SimHash, as in "#Exploration" (Tang et al., 2017). The counts are those
within one draw from the replay buffer, so they follow the buffer and nothing has to be stored.
"""

from __future__ import annotations

import numpy as np

BITS = 16
#: From this share of rewarded steps on, the game's own reward shows the way.
ENOUGH_REWARDS = 0.01


class Novelty:
    def __init__(self, numbers: int) -> None:
        self._planes = np.random.default_rng(0).standard_normal((numbers, BITS), np.float32)

    def hashes(self, normalized: np.ndarray) -> np.ndarray:
        """Gives a number for each row of observations. Similar rows tend to share theirs."""
        hashes: np.ndarray = (normalized @ self._planes > 0) @ (1 << np.arange(BITS))
        return hashes


def bonuses(hashes: np.ndarray) -> np.ndarray:
    """Each falls with the number of times that its hash occurs. Their root mean square is 1."""
    rarity = 1 / np.bincount(hashes)[hashes]
    scaled: np.ndarray = np.sqrt(rarity / rarity.mean(), dtype=np.float32)
    return scaled


def need(rewards: np.ndarray) -> float:
    """Is 1 where no step earns more than the usual one, and falls to 0 as such steps get common."""
    return max(0.0, 1 - float(np.mean(rewards > np.median(rewards))) / ENOUGH_REWARDS)
