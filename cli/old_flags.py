"""Takes the flags of Godot RL Agents' command and scripts, as ours."""

from __future__ import annotations

import argparse
import itertools
import logging
from pathlib import Path

from gdrl.bridge.errors import ConfigError

_RENAMED = {
    "env_path": "--env-path={}",
    "config_file": "--config={}",
    "n_parallel": "--instances={}",
    "action_repeat": "--set=env.action_repeat={}",
    "trainer": "--set=trainer={}",
}
_SWITCHES = {"viz": "--watch", "linear_lr_schedule": "--set=hyperparameters.learning_rate=lin_3e-4"}
_NEEDLESS = {
    "speedup": "games run at full speed, or with --viz in real time",
    "save_model_path": "the model is saved in the run folder",
    "save_checkpoint_frequency": "checkpoints are always saved; see checkpoint_seconds",
    "num_gpus": "a large network takes a GPU by itself; see device",
}
_OTHER_COMMANDS = {"inference": "eval RUN", "eval": "eval RUN", "export": "export RUN"}
_PLACES = ("experiment_dir", "experiment_name", "restore", "resume_model_path")

_OWN_FLAGS = "--help", "--version", "--parent"

log = logging.getLogger("gdrl")


def translate(words: list[str]) -> list[str]:
    """That tool's command has no subcommands, so flags alone mean `train`."""
    if words and words[0].startswith("--") and words[0].partition("=")[0] not in _OWN_FLAGS:
        words = ["train", *words]
    if words[:1] != ["train"]:
        return words
    given, words = _parse(words)
    for name in given.keys() & _OTHER_COMMANDS:
        raise ConfigError(f"--{name} is a command of its own here: gdrl {_OTHER_COMMANDS[name]}")
    for name in sorted(given.keys() & _NEEDLESS):
        log.info("--%s is not needed: %s.", name, _NEEDLESS[name])
    flags = [
        flag.format(given[name]) for name, flag in (_RENAMED | _SWITCHES).items() if name in given
    ]
    return [words[0], *flags, *_run_folder(given), *words[1:]]


def _parse(words: list[str]) -> tuple[dict[str, str], list[str]]:
    parser = argparse.ArgumentParser(
        add_help=False, allow_abbrev=False, argument_default=argparse.SUPPRESS, exit_on_error=False
    )
    for name in (*_RENAMED, *_NEEDLESS, *_PLACES):
        parser.add_argument(f"--{name}")
    for name in (*_SWITCHES, *_OTHER_COMMANDS):
        parser.add_argument(f"--{name}", action="store_true")
    try:
        given, rest = parser.parse_known_args(words)
    except argparse.ArgumentError as error:
        raise ConfigError(f"{error}.") from None
    return vars(given), rest


def _run_folder(given: dict[str, str]) -> list[str]:
    if earlier := given.get("restore") or given.get("resume_model_path"):
        from gdrl.training.run.folder import RunFolder

        if run := RunFolder.around(Path(earlier)):
            return [f"--run-dir={earlier if earlier.endswith('.pt') else run.path}", "--resume"]
        raise ConfigError(
            f"{earlier} is not a gdrl run, and checkpoints of Godot RL Agents cannot be resumed.\n"
            "Their .onnx exports still play, in the game and in gdrl eval."
        )
    if not given.keys() & {"experiment_dir", "experiment_name"}:
        return []
    first = Path(given.get("experiment_dir", "runs"), given.get("experiment_name", "experiment"))
    numbered = (Path(f"{first}-{number}") for number in itertools.count(2))
    free = next(path for path in itertools.chain([first], numbered) if not path.exists())
    return [f"--run-dir={free}"]
