"""The process of one instance. Its argument is a profile, or a .bk2 movie."""

import sys
from pathlib import Path

from gdrl.engine_plugin.emulators.opening import open_game
from gdrl.engine_plugin.python.session import Hosted, Setup, run


def main(path: Path) -> None:
    def host(setup: Setup) -> Hosted:
        game = open_game(path, setup.action_repeat, setup.keys)
        return Hosted(game, round(game.machine.frame_rate), game.frame_skip)

    run(path.parent.name if path.stem == "game" else path.stem, "an emulator", host)


main(Path(sys.argv[1]))
