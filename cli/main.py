"""The `gdrl` command. Commands import what they need when they run, so --help is instant."""

from __future__ import annotations

import contextlib
import gc
import itertools
import logging
import os
import sys
from typing import Annotated

import typer
from typer import Option

from gdrl.bridge import versions
from gdrl.bridge.errors import GdrlError, WindowClosedError
from gdrl.bridge.process.godot import cache_folder
from gdrl.cli import (
    discovering,
    evaluating,
    events,
    experiments,
    exporting,
    old_flags,
    playtesting,
    projects,
    recording,
    running,
    streams,
    terminal,
    verdicts,
)
from gdrl.training.interrupts import Interrupts

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
addon = typer.Typer(no_args_is_help=True, help="The Godot addon.")
godot = typer.Typer(no_args_is_help=True, help="The Godot that gdrl uses.")

app.command()(running.train)
app.command()(discovering.discover)
app.command()(playtesting.playtest)
app.command("eval")(evaluating.evaluate)
app.command()(exporting.export)
app.command("runs")(experiments.list_runs)
app.command()(experiments.compare)
app.command()(experiments.sweep)
app.command()(verdicts.check)
app.command()(running.bench)
app.command()(recording.record)
app.command()(recording.replay)
app.command()(projects.new)
app.command()(projects.build)
app.command()(projects.examples)
app.command()(verdicts.doctor)
addon.command("install")(projects.install_addon)
addon.command("zip")(projects.zip_addon)
godot.command("install")(projects.install_godot)
app.add_typer(addon, name="addon")
app.add_typer(godot, name="godot")


def _print_version(asked: bool) -> None:
    if asked:
        print(f"gdrl {versions.installed()}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool,
        Option("--version", callback=_print_version, is_eager=True, help="Print the version."),
    ] = False,
    debug: Annotated[
        bool, Option("--debug", help="Shows Python's traceback. Goes with any command.")
    ] = False,
    with_events: Annotated[
        bool, Option("--events", help="Prints lines of JSON for programs. Goes with any command.")
    ] = False,
    parent: Annotated[
        int | None,
        Option(min=1, metavar="PID", help='Stops when that process ends, or at "stop" on stdin.'),
    ] = None,
) -> None:
    """Train reinforcement learning agents in Godot 4 games."""
    if parent:
        from gdrl.cli.parent import follow

        follow(parent)


def _gather_caches() -> None:
    """Keeps the libraries' caches in gdrl's own. A container may have no home to write to."""
    with contextlib.suppress(OSError):
        for variable, name in (
            ("MPLCONFIGDIR", "matplotlib"),
            ("TORCHINDUCTOR_CACHE_DIR", "torch"),
        ):
            (folder := cache_folder() / name).mkdir(parents=True, exist_ok=True)
            os.environ.setdefault(variable, str(folder))


def main() -> None:
    streams.guard()
    words, switches = _read_arguments()
    if "--events" in switches:
        events.begin()
    _gather_caches()
    gc.set_threshold(50_000)  # Loading torch would otherwise set off many full collections.
    log = logging.getLogger("gdrl")
    log.addHandler(terminal.LogHandler())
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        with Interrupts().installed():
            app(evaluating.with_random_named(old_flags.translate(words)), prog_name="gdrl")
    except KeyboardInterrupt:
        sys.exit(130)
    except WindowClosedError as closed:
        log.info("%s", closed)
        sys.exit(130)
    except (GdrlError, OSError, MemoryError) as error:
        if "--debug" in switches:
            raise
        terminal.complain(f"Out of memory. {error}" if isinstance(error, MemoryError) else error)
        sys.exit(1)


def _read_arguments() -> tuple[list[str], list[str]]:
    """Returns the command's words, and apart from them the flags that go with any command."""
    words: list[str] = []
    switches: list[str] = []
    for before, word in itertools.pairwise(sys.argv):
        is_switch = word in ("--debug", "--events") and before != "--game-arg"
        (switches if is_switch else words).append(_with_home(word))
    return words, switches


def _with_home(word: str) -> str:
    """Windows' shells leave ~ to the program, and so do all after an equals sign."""
    flag, equals, value = word.partition("=") if word.startswith("-") else ("", "", word)
    return flag + equals + os.path.expanduser(value)
