"""Describes the runs in a folder, without loading their checkpoints."""

from __future__ import annotations

import json
import logging
from pathlib import Path
from typing import Any

from gdrl.bridge.errors import ConfigError
from gdrl.training.config.sources import combine, from_file
from gdrl.training.run import metrics, stored_config
from gdrl.training.run.folder import RunFolder

log = logging.getLogger("gdrl")


def runs_in(folder: Path) -> list[dict[str, Any]]:
    """Lists those that have a checkpoint, with the one that trained last first."""
    runs = (RunFolder(file.parent.absolute()) for file in folder.glob("*/metrics.jsonl"))
    described = []
    for run in sorted(runs, key=lambda run: -run.metrics.stat().st_mtime_ns):
        try:
            described += [_describe(run)] if run.steps_done() else []
        except ConfigError as error:
            log.warning("%s is left out. %s", run.path, error)
    return described


def _describe(run: RunFolder) -> dict[str, Any]:
    config, step = combine([from_file(run.config, stored_config.MAX_VALUES)]), run.steps_done()
    saved = [line for line in metrics.read(run.metrics) if line["step"] <= step]
    return {
        "run": str(run.path),
        "env_path": config.env.path,
        "scene": config.env.scene,
        "step": step,
        "timesteps": config.timesteps,
        "minutes": config.minutes,
        "seconds": saved[-1].get("seconds") if saved else None,
        "is_described": config.env.bot is not None,
        "episode_return": saved[-1].get("episode_return") if saved else None,
        "shipped_return": _shipped_return(run, step),
    }


def _shipped_return(run: RunFolder, step: int) -> float | None:
    """None if the newest checkpoint has not been scored, or has several policies."""
    try:
        score = json.loads(run.score.read_bytes())
        return float(score["mean_return"]) if score["step"] == step else None
    except (OSError, ValueError, TypeError, KeyError):
        return None
