"""Trains one config with several seeds, into one folder."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path

from gdrl.bridge.errors import ConfigError
from gdrl.settings.validation import Source
from gdrl.training import api
from gdrl.training.config.sources import combine, env_of, from_file, from_flag
from gdrl.training.report import Display
from gdrl.training.run.folder import RunFolder


def train_seeds(
    count: int,
    config: Path | None,
    flags: Sequence[Source],
    folder: Path | None,
    resume: bool,
    display: Callable[[], Display],
) -> Path:
    """The seeds count up from the config's. Returns the folder that holds the runs."""
    sources = [*([from_file(config)] if config else []), *flags]
    if (env := env_of(sources)).waits_for_play:
        raise ConfigError("--seeds starts the game itself.\nName it with --env-path or --example.")
    if resume and not folder:
        raise ConfigError("With --seeds, --resume needs the runs' folder.\nAdd --run-dir.")
    if folder and RunFolder(folder).config.exists():
        raise ConfigError(f"{folder} holds a run already.\nChoose another --run-dir.")
    seeded = [
        Source({"seed": own.values["seed"]}, own.place_of)
        for own in sources
        if "seed" in own.values
    ]
    first, folder = combine(seeded).seed, folder or RunFolder.new(env.name).path
    for seed in range(first, first + count):
        run = RunFolder(folder / f"seed-{seed}")
        api.train(
            config=config,
            run_dir=run.path,
            resume=resume and run.config.exists(),
            _flags=[*flags, from_flag("--seeds", "seed", seed)],
            _display=display(),
        )
    return folder
