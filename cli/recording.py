"""Commands that keep episodes, and get them back."""

from __future__ import annotations

import contextlib
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from gdrl.bridge.errors import ConfigError
from gdrl.cli import discovering, options, playtesting, terminal, verdicts
from gdrl.cli.activity import Activity


def record(
    policy: Annotated[
        Path | None,
        Argument(
            metavar="[RUN_OR_ONNX]",
            help="Or a .bk2 movie. Without it, the game's get_action() plays.",
        ),
    ] = None,
    output: Annotated[Path, Option("--output", "-o", help="The folder to add to.")] = Path(
        "recordings"
    ),
    env_path: options.EnvPath = None,
    example: options.Example = None,
    scene: options.Scene = None,
    game_arg: options.GameArgs = None,
    user_data: options.UserData = None,
    bot: options.Bot = None,
    episodes: Annotated[int, Option(min=1, help="How many to keep.")] = 10,
    random: Annotated[bool, Option("--random", help="Plays at random.")] = False,
    sample: options.Sample = False,
    max_steps: options.MaxSteps = 20_000,
    seed: options.Seed = None,
    param: options.Params = None,
    sets: options.Sets = None,
    port: options.Port = None,
    watch: options.Watch = False,
) -> None:
    """Keep episodes that a policy plays, or with --watch, that you play."""
    from gdrl.bridge.process.launcher import is_movie
    from gdrl.training.demos import record
    from gdrl.training.evaluation.evaluate import setup

    if policy and random:
        raise ConfigError("A policy and --random each name a player.\nKeep one.")
    game = {"env_path": env_path, "example": example, "scene": scene, "game_arg": game_arg}
    game["user_data"] = user_data
    flags = options.sources(param, sets, **game, bot=bot, seed=seed, port=port)
    if policy and is_movie(policy):
        flags = [*record.movie_settings(policy), *flags]
        policy, episodes, max_steps = None, 1, record.LONGEST_MOVIE
    elif not (policy or random or watch):
        terminal.say("The game's get_action() plays, at full speed. To play yourself, add --watch.")
    files, config = setup(policy, flags) if policy else ([], discovering.playable(flags))
    player = policy.name if policy else (record.RANDOM if random else record.GAME_PLAYS)
    returns: list[float] = []
    recordings = record.record(
        config, player, files, output, sample=sample, watch=watch, max_steps=max_steps
    )
    try:
        with contextlib.closing(recordings), Activity("Episode") as activity:
            activity.update(0, episodes)
            for more in recordings:
                returns += more
                activity.update(len(returns), episodes)
                if watch:
                    terminal.say(f"Kept {len(returns)} of {episodes}")
                if len(returns) >= episodes:
                    break
    finally:
        if returns:
            mean = sum(returns) / len(returns)
            terminal.say(
                f"Kept {len(returns)} episode(s) in {output}, with a mean return of {mean:.4g}."
            )


def replay(
    recording: Annotated[
        Path, Argument(help="The file of an episode or a finding, a folder of them, or a .bk2.")
    ],
    env_path: options.EnvPath = None,
    example: options.Example = None,
    scene: options.Scene = None,
    game_arg: options.GameArgs = None,
    user_data: options.UserData = None,
    watch: options.Watch = False,
    video: Annotated[Path | None, Option(help="Films it, as .mp4 or .gif.")] = None,
    never: playtesting.Rules = None,
    as_json: options.Json = False,
) -> None:
    """Play recorded episodes again, or findings. Exits with 1 if one differs, or still happens."""
    from gdrl.training.demos.recordings import PATTERN, files_at
    from gdrl.training.demos.replay import replay
    from gdrl.training.playtest import finding_file

    game = {"env_path": env_path, "example": example, "scene": scene, "game_arg": game_arg}
    game["user_data"] = user_data
    flags = options.sources(None, None, **game)
    has_episodes = recording.is_dir() and any(recording.glob(PATTERN))
    if not has_episodes and (found := finding_file.files_at(recording)):
        playtesting.replay(found, flags, never or (), watch, video, as_json)
    files = files_at(recording)
    if video and len(files) > 1:
        raise ConfigError(f"A video shows one episode.\nName its file, such as {files[0]}.")
    findings = []
    with Activity("Recording") as activity:
        for done, file in enumerate(files):
            activity.update(done, len(files))
            findings.append(replay(file, flags, watch, video))
    verdicts.conclude(findings, as_json)
