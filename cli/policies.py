"""Commands that take a trained policy."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from gdrl import training
from gdrl.cli import options, terminal
from gdrl.cli.activity import Activity


def export(
    run: Annotated[Path, Argument(help="A run folder, or one of its checkpoints.")],
    output: Annotated[
        Path | None, Option("--output", "-o", help="The file to write, if not the run's own.")
    ] = None,
    minari: Annotated[
        str | None, Option(metavar="ID", help="Makes a Minari dataset of a folder of recordings.")
    ] = None,
) -> None:
    """Export a policy to ONNX, to play inside the game. Or export recordings to Minari."""
    if minari:
        from gdrl.training.demos.datasets import to_minari

        for name in to_minari(run, minari):
            terminal.say(f'Wrote the dataset. Open it with minari.load_dataset("{name}")')
        return
    for file in training.export_policy(run, output):
        terminal.say(f"Wrote {file}, which matches the trained policy.")
    terminal.say(
        "To use it, set Sync's Onnx Model Path to it, and its Control Mode to Onnx Inference."
    )


def evaluate(
    source: Annotated[
        Path, Argument(metavar="RUN_OR_ONNX", help="A run folder, a checkpoint or an .onnx file.")
    ],
    env_path: options.EnvPath = None,
    example: options.Example = None,
    scene: options.Scene = None,
    game_arg: options.GameArgs = None,
    episodes: Annotated[int, Option(min=1, max=10**7, help="How many to score.")] = 100,
    max_steps: options.MaxSteps = 20_000,
    sample: options.Sample = False,
    random: Annotated[
        list[str] | None, Option(metavar="POLICY", help="Plays this policy's agents at random.")
    ] = None,
    random_team: Annotated[
        int | None, Option(metavar="N", help="Plays this team at random, and scores the others.")
    ] = None,
    levels: Annotated[
        str | None, Option(metavar="SET", help="Scores each level of train, test, or as in 0-19.")
    ] = None,
    instances: options.Instances = None,
    arenas: options.Arenas = None,
    seed: options.Seed = None,
    param: options.Params = None,
    sets: options.Sets = None,
    host: options.Host = None,
    port: options.Port = None,
    token: options.Token = None,
    watch: options.Watch = False,
    video: Annotated[Path | None, Option(help="Also films the game, as .mp4 or .gif.")] = None,
    video_seconds: Annotated[float, Option(min=0.2, max=600, help="The video's length.")] = 12.0,
    as_json: options.Json = False,
) -> None:
    """Score a policy. A run is scored in the game that it trained in."""
    from gdrl.training.evaluation.evaluate import Interrupted

    game = {"env_path": env_path, "example": example, "scene": scene, "game_arg": game_arg}
    counts = {"instances": instances, "arenas": arenas}
    address = {"host": host, "port": port, "token": token}
    flags = options.sources(param, sets, seed=seed, **game, **counts, **address)
    try:
        with Activity("Level" if levels else "Episode") as activity:
            result = training.evaluate(
                source,
                episodes=episodes,
                sample=sample,
                random=random or (),
                random_team=random_team,
                levels=levels,
                max_steps=max_steps,
                watch=watch,
                video=video,
                video_seconds=video_seconds,
                _flags=flags,
                _on_progress=activity.update,
            )
    except Interrupted as stop:
        if stop.result:
            terminal.complain("this is what was scored so far.", "Stopped early", "yellow")
            _report(stop.result | {"interrupted": True}, as_json, video)
        else:
            terminal.complain("no episode had ended yet.", "Stopped early", "yellow")
        raise
    _report(result, as_json, video)


def _report(result: dict[str, Any], as_json: bool, video: Path | None) -> None:
    if as_json:
        print(json.dumps(result))
    elif "levels" in result:
        _show_levels(result)
    else:
        for name, own in result.get("policies", {"": result}).items():
            _show(f"{name}: mean" if name else "Mean", own, video)


def _show_levels(result: dict[str, Any]) -> None:
    def summary(own: dict[str, Any]) -> str:
        values = {"return": own["mean_return"], "length": own["mean_length"], **own["stats"]}
        return "  ".join(
            f"{name} {value:<7.4g}" for name, value in values.items() if value is not None
        ).rstrip()

    terminal.facts({f"level {own['level']}": summary(own) for own in result["levels"]})
    terminal.say(f"Mean of {len(result['levels'])} level(s): {summary(result)}", "bold")


def _show(opening: str, result: dict[str, Any], video: Path | None) -> None:
    terminal.say(
        f"{opening} return {result['mean_return']:.4g} over {result['episodes']} episode(s)", "bold"
    )
    interval = result["return_interval"]
    terminal.facts(
        {
            "95% interval": "{:.4g} to {:.4g}".format(*interval)
            if interval
            else "needs 2 episodes",
            "mean length": f"{result['mean_length']:.1f} steps",
            "truncated": f"{result['truncated']} of {result['episodes']}",
            **{f"mean {name}": f"{value:.4g}" for name, value in result["stats"].items()},
            **({"video": video} if video else {}),
        }
    )
