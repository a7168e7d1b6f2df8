"""Commands that run a game."""

from __future__ import annotations

import contextlib
import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from gdrl import training
from gdrl.bridge.errors import ConfigError, WindowClosedError
from gdrl.bridge.process.screen import has_screen
from gdrl.bridge.text import one_line
from gdrl.cli import discovering, events, experiments, options, terminal
from gdrl.cli.activity import Activity

SHOWN_EPISODES = 3


def train(
    target: Annotated[
        Path | None, Argument(metavar="[GAME]", help="As --env-path. It needs no agent.")
    ] = None,
    env_path: options.EnvPath = None,
    example: options.Example = None,
    scene: options.Scene = None,
    game_arg: options.GameArgs = None,
    user_data: options.UserData = None,
    config: Annotated[Path | None, Option(help="A YAML config. Every key is optional.")] = None,
    run_dir: Annotated[Path | None, Option(help="The run folder, if not runs/GAME-N.")] = None,
    timesteps: Annotated[
        str | None, Option(metavar="N", help="Agent steps in all, such as 500_000 or 1e6.")
    ] = None,
    minutes: Annotated[str | None, Option(metavar="N", help="Minutes of training in all.")] = None,
    bot: options.Bot = None,
    score: options.Scores = None,
    stat: options.Stats = None,
    instances: options.Instances = None,
    arenas: options.Arenas = None,
    seed: options.Seed = None,
    seeds: Annotated[
        int | None, Option(min=1, max=100, help="Trains that many times, and compares the runs.")
    ] = None,
    init_from: Annotated[
        Path | None, Option(metavar="RUN", help="Starts from a run, checkpoint or .onnx file.")
    ] = None,
    reaction_delay: Annotated[
        str | None, Option(metavar="TICKS", help="Learns to play with each action this late.")
    ] = None,
    param: options.Params = None,
    sets: options.Sets = None,
    host: options.Host = None,
    port: options.Port = None,
    token: options.Token = None,
    ray_address: Annotated[
        str | None, Option(metavar="HOST:PORT", help="Runs the games on this Ray cluster.")
    ] = None,
    demos: Annotated[
        Path | None, Option(help="Starts by cloning what gdrl record has kept here.")
    ] = None,
    resume: Annotated[
        bool, Option("--resume", help="Continues --run-dir, or else the game's latest run.")
    ] = False,
    watch: options.Watch = False,
    onnx_path: Annotated[Path | None, Option("--onnx_export_path", hidden=True)] = None,
) -> None:
    """Train a policy. With no game named, it waits for Play in the Godot editor."""
    from gdrl.cli.progress import Progress

    if target and env_path:
        raise ConfigError(f"{target} and --env-path each name a game.\nKeep one.")
    game = {
        "env_path": target or env_path,
        "example": example,
        "scene": scene,
        "game_arg": game_arg,
    }
    game["user_data"] = user_data
    counts = {"instances": instances, "arenas": arenas}
    address = {"host": host, "port": port, "token": token}
    flags = options.sources(
        param,
        sets,
        timesteps=timesteps,
        minutes=minutes,
        bot=bot,
        score=score,
        stat=stat,
        seed=seed,
        ray_address=ray_address,
        demos=demos,
        init_from=init_from,
        reaction_delay=reaction_delay,
        **game,
        **counts,
        **address,
    )
    if seeds:
        from gdrl.training.experiments.seeds import train_seeds

        if watch:
            raise ConfigError("--seeds and --watch do not go together.\nKeep one.")
        folder = train_seeds(seeds, config, flags, run_dir, resume, Progress)
        terminal.say()
        experiments.compare([folder], folder / "compare.png")
        return
    display = Progress(onnx_path)
    run = training.train(
        config=config,
        run_dir=run_dir,
        resume=resume,
        watch=watch,
        _flags=flags,
        _display=display,
    )
    if display.is_described and not watch and terminal.out.is_interactive and has_screen():
        terminal.say(
            "This is the bot. Close its window, or press Ctrl+C, when you have seen enough."
        )
        with contextlib.suppress(KeyboardInterrupt, WindowClosedError):
            training.evaluate(run, episodes=SHOWN_EPISODES, watch=True)


def bench(
    env_path: options.EnvPath = None,
    example: options.Example = None,
    scene: options.Scene = None,
    game_arg: options.GameArgs = None,
    user_data: options.UserData = None,
    bot: options.Bot = None,
    seconds: Annotated[float, Option(min=0.01, max=86400, help="How long to measure.")] = 5.0,
    instances: options.Instances = None,
    arenas: options.Arenas = None,
    param: options.Params = None,
    sets: options.Sets = None,
    as_json: options.Json = False,
) -> None:
    """Measure a game's speed under random actions."""
    from gdrl.training.diagnostics.bench import bench

    game = {"env_path": env_path, "example": example, "scene": scene, "game_arg": game_arg}
    game["user_data"] = user_data
    flags = options.sources(param, sets, **game, bot=bot, instances=instances, arenas=arenas)
    config = discovering.playable(flags)
    with Activity("Measuring"):
        result = bench(config, seconds)
    events.emit("result", **result)
    if as_json:
        print(json.dumps(result))
        return
    terminal.say(
        f"{one_line(result['game'] or 'The game')}: "
        f"{result['agent_steps_per_second']:,.0f} agent steps/s",
        "bold",
    )
    pace = result["times_real_time"]
    terminal.facts(
        {
            "agents": result["agents"],
            "instances": result["instances"],
            "action repeat": result["action_repeat"] or "the scene's",
            **({"game time": f"{pace:,g} times real time"} if pace else {}),
            "first observation": f"{result['first_observation_seconds']:.2f} s after launch",
            **terminal.timing(result["time_shares"], result["advice"]),
            **_inside_the_game(result),
        }
    )


def _inside_the_game(result: dict[str, Any]) -> dict[str, str]:
    def listed(shares: dict[str, float], most: int | None = None) -> str:
        phrases = [f"{part} {share:.0%}" for part, share in shares.items() if share >= 0.005]
        return ", ".join(phrases[:most])

    if not result["game_shares"]:
        return {}
    scripts = listed(result["script_shares"], 3)
    return {
        "in the game": listed(result["game_shares"]),
        **({"slowest scripts": scripts} if scripts else {}),
        "to do less": result["game_advice"],
    }
