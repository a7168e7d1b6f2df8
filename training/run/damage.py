"""Tells damaged checkpoints from sound ones, and finds the sound one that a run goes on from."""

from __future__ import annotations

import logging
import os
import zipfile
from pathlib import Path

from gdrl.bridge.errors import ConfigError
from gdrl.training.run.files import atomic_write, explained
from gdrl.training.run.folder import RunFolder

log = logging.getLogger("gdrl")


class DamagedError(ConfigError):
    """A stored file is not what was written."""


def is_sound(path: Path) -> bool:
    """A file of torch's is a zip archive, whose checksums torch itself never looks at."""
    try:
        file = path.open("rb")
    except OSError as error:
        raise ConfigError(f"Cannot read {path}: {error.strerror}.") from None
    try:
        with file, zipfile.ZipFile(file) as archive:
            return archive.testzip() is None
    except Exception:  # Damage can surface as nearly anything.
        return False


def error_for(path: Path) -> DamagedError:
    run = RunFolder.around(path) if path.suffix == ".pt" else None
    sound = run and _newest_sound(run, but=path)
    remedy = f"\nThe run's newest sound checkpoint is {sound[1]}" if sound else ""
    return DamagedError(f"{path} is damaged, or is not a gdrl checkpoint.{remedy}")


def set_aside(path: Path) -> Path:
    """Gives the file a name that no reader looks for."""
    with explained(path):
        os.replace(path, aside := path.with_name(f"{path.name}.damaged"))
    return aside


def fall_back(run: RunFolder) -> None:
    """Makes a sound checkpoint the run's newest, if its newest is damaged."""
    if not (newest := run.newest_checkpoint()) or is_sound(newest):
        return
    if not (found := _newest_sound(run, but=newest)):
        raise DamagedError(f"{newest} is damaged, and the run has no sound one.\nStart a new run.")
    step, sound = found
    for damaged in (run.checkpoint_at(own) for own in run.checkpoint_steps() if own >= step):
        if damaged != sound:
            log.warning("%s is damaged, and is now named %s.", damaged, set_aside(damaged).name)
    if sound != run.checkpoint_at(step):
        with atomic_write(run.checkpoint_at(step)) as file:
            file.write(sound.read_bytes())
    log.warning("The run goes on from %s, the newest sound checkpoint.", sound)


def _newest_sound(run: RunFolder, but: Path) -> tuple[int, Path] | None:
    """With its step. Milestones lack the opponents of self-play, so they come last."""
    files = [(step, run.milestone_at(step)) for step in run.milestone_steps()]
    files += [(step, run.checkpoint_at(step)) for step in run.checkpoint_steps()]
    others = (pair for pair in reversed(files) if pair[1].name != but.name)
    return next((pair for pair in others if is_sound(pair[1])), None)
