"""Evaluates a run on its train and test levels, with an exported copy of its policy.

The copy and its game are apart from the learner's, so nothing that it sees is ever learned.
"""

from __future__ import annotations

import logging
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch

from gdrl.bridge.errors import GameError, LaunchError
from gdrl.bridge.pool import Pool
from gdrl.training import exporting, level_scores, takes
from gdrl.training.checkpoints import Checkpoint
from gdrl.training.players import Players, Style
from gdrl.training.policy_file import PolicyFile

MAX_STEPS = 20_000

log = logging.getLogger("gdrl")


def examine(now: Checkpoint, params: Mapping[str, Any]) -> dict[str, float]:
    config = now.config
    line: dict[str, float] = {}
    assert config.levels
    options = takes.pool_options(config, params=params)
    try:
        with Pool(config.env.target(), options) as pool:
            players = Players(pool, _copies(now), Style(sample=config.levels.sample), config.seed)
            for name, levels in config.levels.sets.items():
                chosen = levels[: config.levels.evaluate_levels]
                scores = level_scores.play(pool, players, chosen, config.seed, MAX_STEPS)
                line |= {f"eval/{name}/{k}": mean for k, mean in level_scores.means(scores).items()}
    except (GameError, LaunchError) as error:
        log.warning("The evaluation at step %s failed. %s", f"{now.step:,}", error)
    return line


def _copies(now: Checkpoint) -> list[PolicyFile]:
    """Building a network draws random numbers, which must stay the learner's."""
    state = np.random.get_state()
    with torch.random.fork_rng():
        graphs = exporting.graphs_of(now)
    np.random.set_state(state)
    return [PolicyFile(content, name) for name, content in graphs.items()]
