"""Flags that several commands share, and the settings that they stand for."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

from typer import Option

from gdrl.bridge.errors import ConfigError

if TYPE_CHECKING:
    from gdrl.settings.validation import Source

EnvPath = Annotated[
    Path | None,
    Option(help="A Godot build, project or scene, a Python game, or an emulator's profile."),
]
Scene = Annotated[
    str | None, Option(metavar="PATH", help="The scene to start in, such as res://train.tscn.")
]
GameArgs = Annotated[
    list[str] | None,
    Option("--game-arg", metavar="TEXT", help="Reaches OS.get_cmdline_user_args(). Repeat it."),
]
UserData = Annotated[
    Path | None,
    Option(metavar="DIR", help="What user:// holds when an episode begins. It is only read."),
]
Example = Annotated[str | None, Option(metavar="NAME", help="A game from `gdrl examples`.")]
Instances = Annotated[str | None, Option(metavar="N", help="Copies of the game to run at once.")]
Arenas = Annotated[
    int | None, Option(min=1, max=65536, help="Copies that the game's Arenas node makes.")
]
MaxSteps = Annotated[int, Option(min=1, help="Gives up on a longer episode.")]
Sample = Annotated[
    bool, Option("--sample", help="Draws actions as in training, not the best ones.")
]
Seed = Annotated[str | None, Option(metavar="N", help="Seeds the game and the policy.")]
Port = Annotated[str | None, Option(metavar="N", help="Where to wait for Play, if not on 11008.")]
Host = Annotated[
    str | None, Option(metavar="ADDRESS", help="Waits for a game on another machine: 0.0.0.0.")
]
Token = Annotated[
    str | None, Option(metavar="TEXT", help="What that game must show. Or set GDRL_TOKEN.")
]
Params = Annotated[
    list[str] | None, Option("--param", metavar="K=V", help="Sets one of the game's `params`.")
]
Sets = Annotated[
    list[str] | None,
    Option("--set", metavar="K=V", help="Sets a config key, as in env.action_repeat=4."),
]
Bot = Annotated[
    Path | None, Option(metavar="FILE", help="A bot.yaml, which says how the game is played.")
]
Scores = Annotated[
    list[str] | None,
    Option(metavar="PATH[=WEIGHT]", help="Pays for changes of this, as in /root/Main:score."),
]
Stats = Annotated[
    list[str] | None,
    Option(metavar="NAME=PATH", help="Records this property's last value in each episode."),
]
Watch = Annotated[bool, Option("--watch", help="Shows the game, in real time.")]
Json = Annotated[bool, Option("--json", help="Prints JSON alone.")]

_KEYS = {
    "arenas": "env.params.arenas",
    "bot": "env.bot",
    "demos": "demos.path",
    "env_path": "env.path",
    "example": "env.example",
    "game_arg": "env.args",
    "host": "env.host",
    "init_from": "init_from",
    "instances": "env.instances",
    "minutes": "minutes",
    "port": "env.port",
    "ray_address": "ray_address",
    "reaction_delay": "env.reaction_delay",
    "scene": "env.scene",
    "seed": "seed",
    "timesteps": "timesteps",
    "user_data": "env.user_data",
}


def sources(params: list[str] | None, sets: list[str] | None, **flags: object) -> list[Source]:
    from gdrl.training.config.sources import from_assignment, from_flag

    if flags.get("env_path") and flags.get("example"):
        raise ConfigError("--env-path and --example each name a game.\nKeep one.")
    if token := flags.pop("token", None):
        os.environ["GDRL_TOKEN"] = str(token)  # Not a config key, since runs store their config.
    scores, stats = (cast("list[str]", flags.pop(name, None) or []) for name in ("score", "stat"))
    given = {
        name: value if isinstance(value, int | list) else str(value)
        for name, value in flags.items()
        if value not in (None, [])
    }
    return [
        *(from_assignment("--set", text) for text in sets or ()),
        *(from_assignment("--param", text, "env.params.") for text in params or ()),
        *(from_flag(f"--{n.replace('_', '-')}", _KEYS[n], value) for n, value in given.items()),
        *([from_flag("--score", "env.bot.score", list(map(_term, scores)))] if scores else []),
        *(from_flag(f"--stat {text}", *_stat(text)) for text in stats),
    ]


def _term(text: str) -> dict[str, str]:
    path, equals, weight = text.partition("=")
    return {"path": path.strip(), **({"weight": weight} if equals else {})}


def _stat(text: str) -> tuple[str, str]:
    name, equals, path = text.partition("=")
    if not equals or not name.strip():
        raise ConfigError(f"--stat needs NAME=PATH, as in coins=/root/Main:coins, not {text}.")
    return f"env.stats.{name.strip()}", path.strip()
