"""The game that a playtest or a finding's replay starts, and how."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from pathlib import Path

from gdrl.bridge.errors import ConfigError
from gdrl.bridge.options import PoolOptions
from gdrl.bridge.process.launcher import Game, runs_in_godot
from gdrl.bridge.shell import command
from gdrl.engine_plugin.godot import staged
from gdrl.training.config.schema import Config
from gdrl.training.playtest.finding_file import Launch


@dataclass(frozen=True)
class Target:
    #: As the user named it, and its copy that has the addon.
    path: Path
    staged: Path
    game: Game
    options: PoolOptions

    @classmethod
    def of(cls, config: Config, instances: int) -> Target:
        path = Path(config.env.path) if config.env.path else config.env.target()
        if path is None:
            raise ConfigError("A finding's file names no game.\nGive yours with --env-path.")
        if not runs_in_godot(path):
            raise ConfigError(f"{path} is no Godot game, and only those can be playtested.")
        # One arena is enough, and all others would only be slower to replay.
        own = {"params": {"arenas": 1, **config.params()}, "stats": {}, "reaction_delays": ()}
        options = config.pool_options(instances=instances, **own)
        copy = staged.with_addon(path) if config.env.path else path
        return cls(path, copy, Game.at(copy), options)

    @property
    def launch(self) -> Launch:
        game = self.game.starting_with(self.options.scene, self.options.args)
        return Launch(game.scene, game.args, self.options.user_data is not None)

    def starting_in(self, scene: str | None) -> Target:
        return dataclasses.replace(self, options=dataclasses.replace(self.options, scene=scene))

    def replay_command(self, file: Path) -> str:
        words: list[str | Path] = ["gdrl", "replay", _short(file), "--env-path", _short(self.path)]
        words += [f"--game-arg={own}" for own in self.options.args]
        words += (
            ["--user-data", _short(Path(self.options.user_data))] if self.options.user_data else []
        )
        return command(*words, "--watch")


def _short(path: Path) -> Path:
    path = path.absolute()
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
