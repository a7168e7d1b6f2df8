"""`gdrl eval`."""

from __future__ import annotations

import itertools
import json
import math
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from gdrl import training
from gdrl.bridge.errors import ConfigError
from gdrl.bridge.text import one_line
from gdrl.cli import events, options, terminal
from gdrl.cli.activity import Activity


def evaluate(
    source: Annotated[
        Path, Argument(metavar="RUN_OR_ONNX", help="A run folder, a checkpoint or an .onnx file.")
    ],
    env_path: options.EnvPath = None,
    example: options.Example = None,
    scene: options.Scene = None,
    game_arg: options.GameArgs = None,
    user_data: options.UserData = None,
    episodes: Annotated[int, Option(min=1, max=10**7, help="How many to score.")] = 100,
    max_steps: options.MaxSteps = 20_000,
    sample: options.Sample = False,
    random: Annotated[
        list[str] | None, Option(metavar="[POLICY]", help="Plays at random: all, or this policy.")
    ] = None,
    random_team: Annotated[
        int | None, Option(metavar="N", help="Plays this team at random, and scores the others.")
    ] = None,
    opponent: Annotated[
        Path | None, Option(metavar="RUN_OR_ONNX", help="Plays all teams but 0, and counts wins.")
    ] = None,
    reaction_delay: Annotated[
        str | None, Option(metavar="TICKS", help="Delays each action. 0,6,12 compares several.")
    ] = None,
    randomness: Annotated[
        str, Option(metavar="SHARE", help="Of random decisions. 0,0.2,0.5 compares several.")
    ] = "0",
    levels: Annotated[
        str | None, Option(metavar="SET", help="Scores each level of train, test, or as in 0-19.")
    ] = None,
    stat: options.Stats = None,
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
    game["user_data"] = user_data
    counts = {"instances": instances, "arenas": arenas}
    address = {"host": host, "port": port, "token": token}
    delays = [None] if reaction_delay is None else list(map(_ticks, reaction_delay.split(",")))
    flags = {
        delay: options.sources(
            param, sets, stat=stat, seed=seed, reaction_delay=delay, **game, **counts, **address
        )
        for delay in delays
    }
    settings = list(itertools.product(flags, map(_share, randomness.split(","))))
    if video and settings[1:]:
        raise ConfigError("--video films one bot.\nGive one reaction delay and one randomness.")

    def score(delay: int | None, share: float) -> dict[str, Any]:
        with Activity("Level" if levels else "Episode") as activity:
            return training.evaluate(
                source,
                episodes=episodes,
                sample=sample,
                random=random or (),
                random_team=random_team,
                opponent=opponent,
                randomness=share,
                levels=levels,
                max_steps=max_steps,
                watch=watch,
                video=video,
                video_seconds=video_seconds,
                _flags=flags[delay],
                _on_progress=activity.update,
            )

    if settings[1:]:
        _compare(score, settings, as_json)
        return
    try:
        result = score(*settings[0])
    except Interrupted as stop:
        if stop.result:
            terminal.complain("this is what was scored so far.", "Stopped early", "yellow")
            _report(stop.result | {"interrupted": True}, as_json, video, sample)
        else:
            terminal.complain("no episode had ended yet.", "Stopped early", "yellow")
        raise
    _report(result, as_json, video, sample)


def with_random_named(words: list[str]) -> list[str]:
    """Gives a value to a --random that has none, which the parser of flags cannot do without."""
    if "eval" not in words[:3]:
        return words

    def is_bare(following: str) -> bool:
        is_run = following.endswith((".onnx", ".pt")) or Path(following, "config.yaml").is_file()
        return following.startswith("-") or is_run

    pairs = itertools.pairwise([*words, "-"])
    return ["--random=*" if one == "--random" and is_bare(after) else one for one, after in pairs]


def _ticks(text: str) -> int:
    if not text.strip().isdecimal():
        raise ConfigError(f'--reaction-delay takes whole ticks, as in 0,6,12, not "{text}".')
    return int(text)


def _share(text: str) -> float:
    try:
        share = float(text)
    except ValueError:
        share = math.nan
    if not 0 <= share <= 1:
        raise ConfigError(f'--randomness takes numbers from 0 to 1, as in 0,0.25, not "{text}".')
    return share


def _compare(
    score: Callable[[int | None, float], dict[str, Any]],
    settings: list[tuple[int | None, float]],
    as_json: bool,
) -> None:
    """Prints each row as soon as it is known, so that Ctrl+C loses only one."""
    rows = []
    try:
        for delay, share in settings:
            result = score(delay, share)
            rows.append({"reaction_delay": delay, "randomness": share, **result})
            for name, own in () if as_json else result.get("policies", {"": result}).items():
                labels = ["" if delay is None else f"delay {delay:<3}", f"randomness {share:<4g}"]
                terminal.say("  ".join(filter(None, [*labels, one_line(name), _in_one_line(own)])))
    finally:
        events.emit("result", difficulties=rows)
        if as_json and rows:
            print(json.dumps({"difficulties": rows}))


def _in_one_line(result: dict[str, Any]) -> str:
    interval = result.get("return_interval")
    line = f"return {result['mean_return']:.4g}"
    line += " ({:.4g} to {:.4g})".format(*interval) if interval else ""
    line += f"  stuck in {result['stuck']}" if result.get("stuck") else ""
    return f"{line}  {_record(result)}" if "wins" in result else line


def _record(result: dict[str, Any]) -> str:
    return "{wins} won, {draws} drawn, {losses} lost".format(**result)


def _report(result: dict[str, Any], as_json: bool, video: Path | None, sample: bool) -> None:
    events.emit("result", **result)
    if as_json:
        print(json.dumps(result))
    elif "levels" in result:
        _show_levels(result)
    else:
        for name, own in result.get("policies", {"": result}).items():
            _show(f"{one_line(name)}: mean" if name else "Mean", own, video)
            if "wins" in own and not sample and own["distinct_episodes"] <= own["episodes"] / 2:
                terminal.say("Most of these games are repeats. --sample makes them differ.", "dim")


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
    terminal.facts(
        {
            "95% interval": _interval(result),
            **terminal.reward_terms(result["rewards"]),
            "mean length": f"{result['mean_length']:.1f} steps",
            "truncated": f"{result['truncated']} of {result['episodes']}",
            **({"stuck": terminal.stuck(result)} if result["stuck"] else {}),
            **{f"mean {name}": _stat(result, name) for name in result["stats"]},
            **({"video": video} if video else {}),
        }
    )
    if "wins" in result:
        _show_match(result)


def _stat(result: dict[str, Any], name: str) -> str:
    interval = result["stat_intervals"][name] if result["return_interval"] else None
    return f"{result['stats'][name]:.4g}" + (
        " ({:.4g} to {:.4g})".format(*interval) if interval else ""
    )


def _interval(result: dict[str, Any]) -> str:
    count, distinct = result["episodes"], result["distinct_episodes"]
    if result["return_interval"]:
        return "{:.4g} to {:.4g}".format(*result["return_interval"])
    if count == 1:
        return "needs 2 episodes"
    if distinct == 1:
        return f"none, since this is one episode played {count} times"
    if result["return_std"] == 0:
        return "none, since every episode had the same return"
    return f"none, since these are repeats of {distinct} episodes"


def _show_match(result: dict[str, Any]) -> None:
    terminal.say(f"Against the opponent: {_record(result)}", "bold")
    rows: dict[str, object] = {"points": f"{result['points']:.0%}, with a draw as half a win"}
    if result["points_interval"]:
        low, high = result["points_interval"]
        verdict = "stronger" if low > 0.5 else "weaker" if high < 0.5 else "not clearly different"
        rows |= {"95% interval": f"{low:.0%} to {high:.0%}", "so it is": verdict}
    terminal.facts(rows)
