"""Scores a run's exported policies as they play in a shipped game, with no random actions."""

from __future__ import annotations

import json
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from gdrl.bridge.pool import Pool
from gdrl.training.config.schema import Config
from gdrl.training.evaluation.episodes import QuotaScorer, of_policies
from gdrl.training.evaluation.evaluate import DEFAULT_SEED
from gdrl.training.evaluation.players import ALL, Lineup, PlayOptions
from gdrl.training.export.policy_file import PolicyFile
from gdrl.training.run.files import atomic_write
from gdrl.training.run.folder import RunFolder

FORMAT = 1
#: Or one for each agent, if that is more.
EPISODES = 20
#: Scoring plays at most this share of the run's steps, so that a short run stays short.
SHARE_OF_STEPS = 0.25


def score(
    pool: Pool, config: Config, policies: Sequence[Path], steps: int, seconds: float
) -> dict[str, Any] | None:
    """Returns what `gdrl eval --json` would, or None if the limits leave no episode to count.

    Args:
        policies: With none, it scores random play.
        steps: How many the run has trained for.
        seconds: The longest that it may play.
    """
    teams = {pool.member(agent).team for agent in pool.all_agents()}
    # Against itself, a policy breaks even however good it is.
    options = PlayOptions(
        False, frozenset([] if policies else [ALL]), max(teams) if config.self_play else None
    )
    lineup = Lineup(pool, list(map(PolicyFile.load, policies)), options, DEFAULT_SEED)
    agents = [lineup.scored(at) for at in range(len(pool.spec.policies))]
    scorers = [QuotaScorer(own, max(EPISODES, len(own))) for own in agents]
    left, deadline = SHARE_OF_STEPS * steps, time.monotonic() + seconds
    for batches in lineup.collector(scorers, [own.traces for own in scorers]).play(DEFAULT_SEED):
        left -= max(1, sum(len(batch.decisions) for batch in batches))
        if all(own.is_complete for own in scorers) or left < 0 or time.monotonic() > deadline:
            break
    for scorer in scorers:
        scorer.give_up()
    return of_policies([policy.name for policy in pool.spec.policies], scorers) or None


def save(run: RunFolder, step: int, result: dict[str, Any]) -> None:
    with atomic_write(run.score) as file:
        file.write(json.dumps({"format": FORMAT, "step": step, **result}).encode() + b"\n")
