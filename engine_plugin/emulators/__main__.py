"""Runs one emulator instance as a process. Its argument is a profile, or a .bk2 movie."""

import sys
from pathlib import Path

from gdrl.engine_plugin.emulators.loading import open_game
from gdrl.engine_plugin.python.session import EnvSettings, ServedEnv, run


def main(path: Path) -> None:
    def make_env(settings: EnvSettings) -> ServedEnv:
        game = open_game(path, settings.action_repeat, settings.keys)
        return ServedEnv(game, round(game.machine.frame_rate), game.frame_skip)

    run(path.parent.name if path.stem == "game" else path.stem, "an emulator", make_env)


main(Path(sys.argv[1]))
