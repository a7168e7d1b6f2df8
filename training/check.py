"""`gdrl check`: plays a game at random, and reports what is wrong with it."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from gdrl.bridge.batch import Arrays
from gdrl.bridge.errors import GameError
from gdrl.bridge.pool import Pool
from gdrl.bridge.spec import GameSpec, PolicySpec
from gdrl.training import frames
from gdrl.training.config import Config
from gdrl.training.findings import Finding
from gdrl.training.players import Players, Style


@dataclass
class Verdict:
    spec: GameSpec | None = None
    findings: list[Finding] = field(default_factory=list)


def check(config: Config, steps: int, frames_folder: Path | None) -> Verdict:
    verdict = Verdict()
    options = config.env.pool_options(seed=config.seed, instances=1, max_restarts=0)
    try:
        with Pool(config.env.target(), options) as pool:
            verdict.spec = pool.spec
            verdict.findings += _play(pool, steps, config.seed, frames_folder)
    except GameError as error:
        verdict.findings.append(Finding.of("fault", "game", error))
    return verdict


def _play(pool: Pool, steps: int, seed: int, folder: Path | None) -> Iterator[Finding]:
    policies = pool.spec.policies
    style = Style(random_policies=frozenset(policy.name for policy in policies))
    blank = [{key.key for key in policy.observations if key.is_picture} for policy in policies]
    saved = 0
    for step, batches in enumerate(itertools.islice(Players(pool, [], style, seed).play(), steps)):
        for policy, batch, keys in zip(policies, batches, blank, strict=True):
            keys -= _with_content(policy, batch.decisions.obs)
            saved += frames.save(folder, policy, batch.decisions, step) if folder else 0
    yield Finding("ok", "values", f"{steps} random steps are valid")
    for key in sorted(set().union(*blank)):
        remedy = "Is the camera inside a mesh, or the scene unlit? See with --save-frames DIR."
        yield Finding("warning", "pictures", f'Every frame of "{key}" has one colour.', remedy)
    if folder:
        text = f"{saved} are in {folder}" if saved else "This game observes no picture."
        yield Finding("ok" if saved else "warning", "frames", text)


def _with_content(policy: PolicySpec, obs: Arrays) -> set[str]:
    pictures = (space.key for space in policy.observations if space.is_picture)
    return {key for key in pictures if np.any(obs[key] != obs[key][..., :1, :1, :])}
