"""Reads a run's config.yaml, and holds it against the settings in the run's newest checkpoint."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Mapping
from typing import Any

from gdrl.bridge.errors import ConfigError
from gdrl.settings.validation import Source
from gdrl.training.config.schema import Config
from gdrl.training.config.sources import combine, from_file, from_python
from gdrl.training.run.folder import RunFolder

MOST_DIFFERENCES = 12
#: A run's config also has defaults, and long lists that a script gave.
MAX_VALUES = 250_000

log = logging.getLogger("gdrl")


def read(run: RunFolder) -> Source:
    """The run's settings. They are the checkpoint's if the file has been deleted."""
    if not run.config.is_file() and (saved := _saved(run)):
        return from_python(saved.model_dump(), str(run.newest_checkpoint()))
    try:
        source = from_file(run.config, MAX_VALUES)
    except ConfigError as error:
        raise ConfigError(f"{error}\n{_remedy(run)}") from None
    if "versions" not in source.values:  # They are written last.
        saved = _saved(run)
        lost = f" Beside the checkpoint: {_differences(saved, source.values)}." if saved else ""
        raise ConfigError(f"{run.config} is cut short: it has no versions.{lost}\n{_remedy(run)}")
    return source


def warn_of_edits(run: RunFolder, source: Source) -> None:
    if (saved := _saved(run)) and (edits := _differences(saved, combine([source]).model_dump())):
        log.warning("%s differs from the last checkpoint, and wins: %s.", run.config, edits)


def _saved(run: RunFolder) -> Config | None:
    if not (path := run.newest_checkpoint()):
        return None
    from gdrl.training.run.checkpoints import Checkpoint

    return Checkpoint.load(path).config


def _remedy(run: RunFolder) -> str:
    if not run.steps_done():
        return "The run has no checkpoint yet, so start a new one."
    return f"To go on with the checkpoint's settings, delete it, and use --run-dir {run.path}"


def _differences(saved: Config, values: Mapping[str, Any]) -> str:
    before, now = dict(flat(saved.model_dump())), dict(flat(values))
    phrases = [
        f"{key} was {before.get(key, 'not set')}, and is {now.get(key, 'not set')}"
        for key in before | now
        if before.get(key) != now.get(key) and not key.startswith("versions.")
    ]
    more = len(phrases) - MOST_DIFFERENCES
    return "; ".join(phrases[:MOST_DIFFERENCES] + [f"and {more} more"] * (more > 0))


def flat(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from flat(value, f"{prefix}{key}.")
        elif value not in (None, []):
            yield f"{prefix}{key}", value
