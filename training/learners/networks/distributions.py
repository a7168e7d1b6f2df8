"""Draws actions from a network's outputs. For a few rows, NumPy does that sooner than torch."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from torch import Tensor

from gdrl.training.rollout.players import Episode
from gdrl.wrappers._spaces import ActionLayout

#: Added to the logit of a choice that a mask forbids.
FORBIDDEN = -1e8
#: A random action is held for n steps with a chance that falls as 1/n², up to this many.
LONGEST_HOLD = 10
_HOLDS = np.arange(1, LONGEST_HOLD + 1)
_HOLD_CHANCES = _HOLDS**-2.0 / np.sum(_HOLDS**-2.0)
_MEAN_HOLD = float(_HOLDS @ _HOLD_CHANCES)
_LOG_ROOT_TAU = 0.5 * math.log(math.tau)


def held_epsilon_greedy(
    best: np.ndarray,
    sizes: Sequence[int],
    epsilon: float,
    episodes: Sequence[Episode],
    rng: np.random.Generator,
) -> np.ndarray:
    """Gives the best choices, but random ones in the share `epsilon` of all steps.

    A key that is down for one step gets nowhere, so random choices are held for several. An
    episode's memory has those that it has yet to play, a row for each step.
    """
    choices = best.copy()
    begins = rng.random(len(episodes)) < _chance_to_begin(epsilon)
    for row, episode in enumerate(episodes):
        if episode.memory is None and begins[row]:
            episode.memory = np.tile(rng.integers(sizes), (rng.choice(_HOLDS, p=_HOLD_CHANCES), 1))
        if (planned := episode.memory) is not None:
            choices[row], episode.memory = planned[0], planned[1:] if len(planned) > 1 else None
    return choices


def held_random_choices(
    steps: int, agents: int, sizes: Sequence[int], epsilon: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The same, drawn beforehand: choices for each step and agent, and which of them are played."""
    choices = rng.integers(sizes, size=(steps, agents, len(sizes)))
    is_random, free_from = np.zeros((steps, agents), bool), [0] * agents
    begins = np.argwhere(rng.random((steps, agents)) < _chance_to_begin(epsilon)).tolist()
    holds = rng.choice(_HOLDS, len(begins), p=_HOLD_CHANCES).tolist()
    for (step, agent), hold in zip(begins, holds, strict=True):
        if step >= free_from[agent]:
            free_from[agent] = end = step + hold
            choices[step:end, agent], is_random[step:end, agent] = choices[step, agent], True
    return choices, is_random


def _chance_to_begin(epsilon: float) -> float:
    return epsilon / (epsilon + _MEAN_HOLD * (1 - epsilon))


def gaussian_and_categorical(
    outputs: np.ndarray,
    log_std: Tensor,
    masks: np.ndarray,
    layout: ActionLayout,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """Draws flat actions from means and logits, and gives their log probabilities."""
    rows, means = len(outputs), layout.choices.count(0)
    actions = np.empty((rows, len(layout.choices)), np.float32)
    log_probs = np.zeros(rows, np.float32)
    if means:
        noise, logs = rng.standard_normal((rows, means), np.float32), log_std.numpy(force=True)
        actions[:, np.equal(layout.choices, 0)] = outputs[:, :means] + noise * np.exp(logs)
        log_probs -= (0.5 * noise * noise + (logs + _LOG_ROOT_TAU)).sum(axis=1)
    if masks.shape[1]:
        outputs[:, means:][masks == 0] = FORBIDDEN
    for key in layout.keys:
        if not key.choices:
            continue
        logits = outputs[:, layout.outputs[key.key]]
        picks = (logits + rng.gumbel(size=logits.shape)).argmax(1)
        actions[:, layout.columns[key.key].start] = picks
        log_probs += logits[np.arange(rows), picks] - np.logaddexp.reduce(logits, axis=1)
    return actions, log_probs
