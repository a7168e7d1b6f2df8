"""`gdrl discover`, and how any command shows a discovery."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from rich.text import Text
from typer import Argument, Option

from gdrl.bridge.errors import ConfigError
from gdrl.bridge.shell import command
from gdrl.cli import events, options, terminal
from gdrl.cli.activity import Activity

if TYPE_CHECKING:
    from gdrl.settings.validation import Source
    from gdrl.training.config.bot_file import BotFile
    from gdrl.training.config.schema import Config


def discover(
    game: Annotated[Path, Argument(help="A Godot project, or one of its scenes.")],
    output: Annotated[
        Path | None, Option("--output", "-o", help="Also writes it to this file, such as bot.yaml.")
    ] = None,
    scene: options.Scene = None,
    game_arg: options.GameArgs = None,
    user_data: options.UserData = None,
    bot: options.Bot = None,
    score: options.Scores = None,
    as_json: options.Json = False,
) -> None:
    """Find out how a game is played, by playing it. The project does not change."""
    from gdrl.training.config.sources import combine
    from gdrl.training.run.files import atomic_write

    if output and (output.is_dir() or (output.exists() and not (bot and bot.samefile(output)))):
        raise ConfigError(
            f"{output} exists, and may have your corrections in it.\n"
            "Choose another file, or also give it with --bot to keep its lines."
        )
    start = {"scene": scene, "game_arg": game_arg, "user_data": user_data}
    found = found_for(
        combine(options.sources(None, None, env_path=game, bot=bot, score=score, **start))
    )
    if output:
        with atomic_write(output) as file:
            file.write(found.as_yaml().encode())
    announce(found)
    if as_json:
        print(json.dumps(found.as_json()))
        return
    show(found)
    kept: list[str | Path] = ["--bot", output] if output else []
    terminal.say(f"To train: {command('gdrl', 'train', game, *kept)}")


def found_for(config: Config) -> BotFile:
    from gdrl.engine_plugin.godot import addon, staged
    from gdrl.training.discovery import needs

    path = Path(config.env.path or "")
    project = staged.project_at(path) or addon.project_folder(path)
    if staged.has_sync(project) and config.env.bot is None:
        terminal.complain("This game has a Sync node. Its own agents take no part.", "Note", "cyan")
    with progress() as on_progress:
        return needs.found_for(config, on_progress)


def playable(flags: Sequence[Source], run: Path | None = None) -> Config:
    """The config of a run's game or of the one that the flags name, discovered if need be."""
    from gdrl.training.config.sources import combine
    from gdrl.training.discovery import needs
    from gdrl.training.evaluation.evaluate import setup

    config = setup(run, flags)[1] if run else combine(flags)
    if not needs.needs_discovery(config.env):
        return config
    return needs.with_description(config, found_for(config).description)


@contextlib.contextmanager
def progress() -> Iterator[Callable[[str, int], None]]:
    with Activity("Starting a copy of the game") as activity:
        yield lambda sought, trials: activity.rename(f"Looking for {sought} | {trials} trials")


def announce(found: BotFile) -> None:
    events.emit("discovered", description=found.as_json(), text=found.as_yaml())


def show(found: BotFile) -> None:
    for line in found.as_yaml().splitlines():
        text = Text(line)
        text.highlight_regex(r"(^|\s)# .*", "dim")
        text.highlight_regex("DOUBT: .*", "not dim yellow")
        terminal.out.print(text, soft_wrap=True)
