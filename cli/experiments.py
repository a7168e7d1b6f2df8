"""`gdrl runs`, `gdrl compare` and `gdrl sweep`."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from rich.table import Table
from rich.text import Text
from typer import Argument, Option

from gdrl.bridge.errors import ConfigError
from gdrl.bridge.shell import command
from gdrl.cli import events, options, terminal
from gdrl.cli.activity import Activity

if TYPE_CHECKING:
    from gdrl.training.experiments.sweep import Result

MOST_STATS = 4


def list_runs(
    folder: Annotated[Path, Argument(help="The folder that holds the runs.")] = Path("runs"),
) -> None:
    """List the runs in a folder, with the latest first."""
    from gdrl.training.run.listing import runs_in

    def summary(run: dict[str, Any]) -> str:
        returns = {"shipped": run["shipped_return"], "training": run["episode_return"]}
        score = "".join(f", {key} return {at:.4g}" for key, at in returns.items() if at is not None)
        return f"step {run['step']:,} of {run['timesteps']:,}{score}"

    events.emit("result", runs=(runs := runs_in(folder)))
    if runs:
        terminal.facts({Path(run["run"]).name: summary(run) for run in runs})
    else:
        terminal.say(f"{folder.absolute()} holds no run.")


def compare(
    runs: Annotated[
        list[Path], Argument(metavar="RUN...", help="Run folders, or folders that hold runs.")
    ],
    output: Annotated[Path, Option("--output", "-o", help="The plot.")] = Path("compare.png"),
    as_json: options.Json = False,
) -> None:
    """Compare runs: their settings, their scores, and how soon they learned."""
    from gdrl.training.experiments import compare, plot
    from gdrl.training.experiments.runs import load

    if output.suffix.lower() != ".png":
        raise ConfigError(f"{output} should end in .png.")
    result = compare.compare(groups := load(runs))
    plot.draw(groups, result["common_return"], output)
    events.emit("result", **result)
    if as_json:
        print(json.dumps(result))
        return
    _show_table(result)
    verdicts = {row["verdict"] for row in result["groups"]}
    if "worse on this seed" in verdicts:
        terminal.say("One seed's interval leaves out the luck of training. Train with --seeds 3.")
    if "within the noise" in verdicts:
        terminal.say('"Within the noise" means that chance could explain the gap to the best.')
    terminal.say(f"The plot is {output}")


def _show_table(result: dict[str, Any]) -> None:
    columns = [_cells(row, result["common_return"]) for row in result["groups"]]
    table = Table(box=None, pad_edge=False)
    for title in ("", *(row["name"] for row in result["groups"])):
        table.add_column(Text(terminal.printable(title)), overflow="fold")
    for name in dict.fromkeys(name for own in columns for name in own):
        cells = (name, *(own.get(name, "") for own in columns))
        table.add_row(*(Text(terminal.printable(cell)) for cell in cells))
    terminal.out.print(table, soft_wrap=False, crop=False)


def _cells(row: dict[str, Any], goal: float) -> dict[str, Any]:
    interval, stats = row["return_interval"], list(row["stats"].items())[:MOST_STATS]
    return {
        **{
            key.removeprefix("hyperparameters."): "not set" if value is None else value
            for key, value in row["settings"].items()
        },
        "seeds": len(row["runs"]),
        "final return": f"{row['final_return']:.4g}",
        "95% interval": "{:.4g} to {:.4g}".format(*interval) if interval else "",
        **{f"mean {name}": f"{value:.4g}" for name, value in stats},
        f"steps to {goal:.3g}": f"{row['steps_to_common_return']:,.0f}",
        f"time to {goal:.3g}": terminal.duration(row["seconds_to_common_return"]),
        "verdict": row["verdict"],
    }


def sweep(
    env_path: options.EnvPath = None,
    example: options.Example = None,
    scene: options.Scene = None,
    game_arg: options.GameArgs = None,
    user_data: options.UserData = None,
    config: Annotated[Path | None, Option(help="The config that trials start from.")] = None,
    space: Annotated[Path | None, Option(help="A YAML file of the settings to vary.")] = None,
    trials: Annotated[int, Option(min=1, max=999, help="How many in all.")] = 20,
    timesteps: Annotated[str | None, Option(metavar="N", help="Of each trial.")] = None,
    metric: Annotated[
        str | None, Option(metavar="NAME", help="A stat to maximise, in place of the return.")
    ] = None,
    run_dir: Annotated[Path | None, Option(help="Its folder, if not runs/GAME-sweep-N.")] = None,
    instances: options.Instances = None,
    arenas: options.Arenas = None,
    seed: options.Seed = None,
    param: options.Params = None,
    sets: options.Sets = None,
    resume: Annotated[bool, Option("--resume", help="Continues the sweep in --run-dir.")] = False,
) -> None:
    """Try many configs, and write the best one."""
    from gdrl.training.config.sources import env_of, from_python
    from gdrl.training.experiments import search_space, sweep
    from gdrl.training.run.folder import RunFolder

    sweep.require_optuna()
    game = {"env_path": env_path, "example": example, "scene": scene, "game_arg": game_arg}
    game["user_data"] = user_data
    counts = {"instances": instances, "arenas": arenas}
    flags = options.sources(param, sets, timesteps=timesteps, seed=seed, **game, **counts)
    if resume and not run_dir:
        raise ConfigError("--resume needs the sweep's folder.\nAdd --run-dir.")
    planned = earlier = sweep.stored(run_dir) if run_dir and resume else None
    how_to_resume = "To continue it, give only --run-dir, --resume and --trials."
    if not planned or flags or config or space or metric:
        if earlier and not config and env_of(flags).waits_for_play:
            raise ConfigError(f"The sweep in {run_dir} keeps its settings.\n{how_to_resume}")
        ranges = search_space.read(space) if space else None
        planned = sweep.plan(config, flags, ranges, metric or "episode_return")
    if earlier and planned != earlier:
        raise ConfigError(f"The sweep in {run_dir} has other settings.\n{how_to_resume}")
    if run_dir and not earlier and any(run_dir.glob("*")):
        raise ConfigError(f"{run_dir} is not empty.\nChoose another, or for a sweep add --resume.")
    name = env_of([from_python(planned.settings, "The sweep")]).name
    folder = run_dir or RunFolder.new(f"{name}-sweep").path
    terminal.say(f"Sweeping {name} for the highest {planned.metric}, in {folder}", "bold")
    search = sweep.Search(planned, folder)
    try:
        with Activity("Trial") as activity:
            for result in search.run(trials, lambda at, step: activity.update(at, trials, step)):
                terminal.say(f"Trial {result.number}: {_outcome(result)}")
    except KeyboardInterrupt:
        again = ("gdrl", "sweep", "--run-dir", folder, "--resume", "--trials", str(trials))
        terminal.say(f"To go on: {command(*again)}")
        raise
    if best := search.best():
        terminal.say(f"The best is trial {best.number}: {_outcome(best)}", "bold")
        terminal.say("The best of many trials is partly luck, so confirm it:")
        check = ("gdrl", "train", "--config", search.best_config, "--seed", "1", "--seeds", "3")
        terminal.say(f"  {command(*check)}")


def _outcome(result: Result) -> str:
    varied = (f"{k.removeprefix('hyperparameters.')}={v}" for k, v in result.settings.items())
    ending = {"pruned": "pruned", "fail": "failed"}.get(result.state) or f"{result.score:.4g}"
    return f"{ending}, with {' '.join(varied) or 'the config as it is'}"
