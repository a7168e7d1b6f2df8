"""Commands that give a verdict. They exit with 1 if it has a fault."""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, NoReturn

from rich.text import Text
from typer import Argument, Exit, Option

from gdrl.cli import discovering, events, options, terminal
from gdrl.cli.activity import Activity
from gdrl.training.diagnostics.findings import Finding

_STYLES = {"ok": "green", "warning": "bold yellow", "fault": "bold red"}


def doctor(port: options.Port = None, as_json: options.Json = False) -> None:
    """Check this machine's setup. Each problem comes with its remedy."""
    from gdrl.training.config.sources import combine
    from gdrl.training.diagnostics.doctor import diagnose

    conclude(diagnose(combine(options.sources(None, None, port=port)).env.port), as_json)


def check(
    run: Annotated[
        Path | None, Argument(metavar="[RUN]", help="Checks the game as this run plays it.")
    ] = None,
    env_path: options.EnvPath = None,
    example: options.Example = None,
    scene: options.Scene = None,
    game_arg: options.GameArgs = None,
    user_data: options.UserData = None,
    bot: options.Bot = None,
    steps: Annotated[int, Option(min=1, help="How many steps to play.")] = 200,
    save_frames: Annotated[
        Path | None, Option(metavar="DIR", help="Writes what the agents' cameras see.")
    ] = None,
    arenas: options.Arenas = None,
    seed: options.Seed = None,
    param: options.Params = None,
    sets: options.Sets = None,
    port: options.Port = None,
    as_json: options.Json = False,
) -> None:
    """Find a game's faults by playing it at random."""
    from gdrl.training.diagnostics.check.verdict import check

    game = {"env_path": env_path, "example": example, "scene": scene, "game_arg": game_arg}
    game["user_data"] = user_data
    flags = options.sources(param, sets, **game, bot=bot, arenas=arenas, seed=seed, port=port)
    config = discovering.playable(flags, run)
    with Activity("Checking"):
        verdict = check(config, steps, save_frames)
    if verdict.spec and not as_json:
        terminal.say(f"{verdict.spec.game or 'A game'}, on {verdict.spec.engine}", "bold")
        terminal.facts(terminal.spaces_of(verdict.spec))
    policies = verdict.spec.policies if verdict.spec else ()
    spaces = [
        {
            "name": policy.name,
            "observations": [*map(str, policy.observations)],
            "actions": [*map(str, policy.actions)],
        }
        for policy in policies
    ]
    conclude(verdict.findings, as_json, policies=spaces)


def conclude(findings: Sequence[Finding], as_json: bool, **more: Any) -> NoReturn:
    result = {"findings": list(map(vars, findings)), **more}
    for finding in findings:
        if level := {"warning": "warning", "fault": "error"}.get(finding.level):
            events.message(level, f"{finding.text}\n{finding.remedy}".strip())
    events.emit("result", **result)
    if as_json:
        print(json.dumps(result))
    else:
        _show(findings)
    raise Exit(int(any(finding.level == "fault" for finding in findings)))


def _show(findings: Sequence[Finding]) -> None:
    width = max(len(finding.subject) for finding in findings)
    for finding in findings:
        level = (f"{finding.level:<9}", _STYLES[finding.level])
        first, *more = terminal.printable(f"{finding.text}\n{finding.remedy}".strip()).split("\n")
        terminal.out.print(Text.assemble(level, f"{finding.subject:<{width}}  ", first))
        for line in more:
            terminal.say(" " * (width + 11) + line, "dim")
