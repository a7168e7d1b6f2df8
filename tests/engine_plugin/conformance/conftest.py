"""The plugins under test. GDRL_PLUGIN names another: a command line, which gets no arguments."""

import json
import os
import shlex
from dataclasses import dataclass

import pytest
from support import GAMES, emulator_example

from gdrl.bridge.process.launcher import Game
from gdrl.engine_plugin.emulators import mame


@dataclass
class Plugin:
    game: Game
    #: They make its episodes short.
    params: dict


@pytest.fixture(params=["own"] if "GDRL_PLUGIN" in os.environ else ["godot", "python", "lua"])
def plugin(request, tmp_path):
    if request.param == "godot":
        params = {"case": "dice", "agents": 2, "reset_after": 80}
        return Plugin(Game.at(request.getfixturevalue("lab")), params)
    if request.param == "python":
        return Plugin(Game.at(GAMES / "python" / "corridor.py"), {})
    if request.param == "lua":
        rom = emulator_example("mame").with_name("duel.nes")
        params = {"reset_after": 60, "addresses": list(range(0x300, 0x314))}
        return Plugin(mame.command("nes", rom, tmp_path), params)
    game = Game(tuple(shlex.split(os.environ["GDRL_PLUGIN"])), is_godot=False)
    return Plugin(game, json.loads(os.environ.get("GDRL_PLUGIN_PARAMS", "{}")))
