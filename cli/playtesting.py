"""`gdrl playtest`, and the replay of what it finds."""

from __future__ import annotations

import contextlib
import json
import math
import sys
import traceback
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

from rich.text import Text
from typer import Argument, Exit, Option

from gdrl.bridge.errors import ConfigError, GdrlError, WindowClosedError
from gdrl.cli import events, options, terminal, verdicts
from gdrl.cli.activity import Activity

if TYPE_CHECKING:
    from gdrl.settings.validation import Source
    from gdrl.training.playtest.outcome import Outcome, Reported
    from gdrl.training.playtest.search import Progress

FOUND, COULD_NOT_TEST, INTERRUPTED = 1, 2, 130

Rules = Annotated[
    list[str] | None,
    Option("--never", metavar="EXPRESSION", help="A rule that must never come true. Repeat it."),
]


def playtest(
    target: Annotated[
        Path | None, Argument(metavar="[GAME]", help="A Godot project, scene or debug build.")
    ] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", help="The folder to write, if not playtests/GAME.")
    ] = None,
    minutes: Annotated[float | None, Option(help="How long it takes, if not five minutes.")] = None,
    steps: Annotated[
        int | None, Option(min=1, help="Stops after this many, with the same result each time.")
    ] = None,
    never: Rules = None,
    accept: Annotated[
        list[Path] | None,
        Option(metavar="FILE_OR_DIR", help="Known findings, which do not fail it."),
    ] = None,
    policy: Annotated[
        Path | None, Option(metavar="RUN_OR_ONNX", help="A trained bot that guides the search.")
    ] = None,
    clips: Annotated[bool, Option(help="Films each finding for the report.")] = True,
    env_path: options.EnvPath = None,
    example: options.Example = None,
    scene: options.Scene = None,
    game_arg: options.GameArgs = None,
    user_data: options.UserData = None,
    bot: options.Bot = None,
    instances: options.Instances = None,
    seed: options.Seed = None,
    sets: options.Sets = None,
    as_json: options.Json = False,
) -> None:
    """Search a game for bugs. Exits with 1 if it finds one, and 2 if it cannot test."""
    from gdrl.training.config.sources import combine
    from gdrl.training.playtest import playtest as job

    with _failing_as_untested():
        if sum(own is not None for own in (target, env_path, example)) != 1:
            raise ConfigError("Name one game, as in: gdrl playtest my_game")
        if minutes is not None and not 0 < minutes < math.inf:
            raise ConfigError(f"--minutes is {minutes:g}, but should be a number above 0.")
        game = {"env_path": target or env_path, "example": example, "scene": scene}
        start = {"game_arg": game_arg, "user_data": user_data, "bot": bot, "seed": seed}
        config = combine(options.sources(None, sets, **game, **start, instances=instances))
        rules = list(dict.fromkeys(never or ()))
        request = job.Request(config, output, minutes, steps, rules, accept or (), policy, clips)
        with Activity("") as activity:
            outcome = job.playtest(request, _Display(activity))
    _conclude(outcome, as_json)


def replay(
    files: Sequence[Path],
    flags: Sequence[Source],
    rules: Sequence[str],
    watch: bool,
    video: Path | None,
    as_json: bool,
) -> NoReturn:
    from gdrl.training.config.sources import combine
    from gdrl.training.playtest.replay import replay

    found = []
    with _failing_as_untested(), Activity("Finding") as activity:
        if video and len(files) > 1:
            raise ConfigError(f"A video shows one finding.\nName its file, such as {files[0]}.")
        for done, file in enumerate(files):
            activity.update(done, len(files))
            found.append(replay(file, combine(flags), rules, watch, video))
    verdicts.conclude(found, as_json)


@contextlib.contextmanager
def _failing_as_untested() -> Iterator[None]:
    """The usual code of a failure says here that the game has a bug."""
    try:
        yield
    except WindowClosedError:
        raise
    except (GdrlError, OSError, MemoryError) as error:
        if "--debug" in sys.argv:
            raise
        terminal.complain(error)
        raise Exit(COULD_NOT_TEST) from None
    except Exception:
        traceback.print_exc()
        raise Exit(COULD_NOT_TEST) from None


class _Display:
    def __init__(self, activity: Activity) -> None:
        self._activity = activity

    def working(self, activity: str) -> None:
        self._activity.rename(activity)
        events.emit("activity", text=activity)

    def searched(self, progress: Progress, findings: int, seconds: float, total: float) -> None:
        counts = f"{len(progress.archive):,} states | {progress.coverage.places:,} places"
        text = f"Searching | {counts} | {findings} found | {progress.steps:,} steps"
        self._activity.rename(text)
        if events.is_progress_due():
            events.emit("activity", text=text)
            if total < math.inf:
                events.emit("progress", done=min(round(seconds), round(total)), total=round(total))

    def found(self, reported: Reported) -> None:
        events.emit("finding", **reported.as_json())
        first_line = terminal.printable(reported.finding.message).partition("\n")[0]
        terminal.err.print(Text.assemble((f"Found ({reported.finding.kind}): ", "dim"), first_line))


def _conclude(outcome: Outcome, as_json: bool) -> NoReturn:
    for rule in outcome.unevaluated:
        terminal.complain(
            f"The rule {rule} never had a value, so it was not tested.\n"
            "Check its path and its names, in the Remote tab of Godot's Scene dock."
        )
    events.emit("result", **outcome.as_json())
    if as_json:
        print(json.dumps(outcome.as_json()))
    else:
        _show(outcome)
    if outcome.was_interrupted:
        raise Exit(INTERRUPTED)
    raise Exit(FOUND if outcome.has_new_findings else COULD_NOT_TEST * bool(outcome.unevaluated))


def _show(outcome: Outcome) -> None:
    for own in outcome.findings:
        finding = own.finding
        terminal.say()
        label = f"{finding.kind}, accepted" if own.is_accepted else finding.kind
        terminal.say(f"{label}: {finding.message}", "dim" if own.is_accepted else "bold")
        lines = [*map(str, finding.backtrace[:3]), own.place, own.command]
        terminal.say("  " + "\n".join(filter(None, lines)), "dim")
    terminal.say()
    for file in outcome.fixed:
        terminal.say(f"No longer happens: {file}", "green")
    progress, count = outcome.progress, sum(not own.is_accepted for own in outcome.findings)
    terminal.say(
        f"{count or 'No'} finding{'s' * (count != 1)} in {progress.steps:,} steps, which reached "
        f"{len(progress.archive):,} states in {progress.coverage.places:,} places.",
        "bold red" if count else "green",
    )
    terminal.say(f"The report is {outcome.folder.report}. The same command searches on from here.")
