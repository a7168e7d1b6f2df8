"""What `gdrl bench` says of a game's inside."""

import json

import pytest
from support import gdrl, slow


@pytest.mark.parametrize(
    ("slow_in", "part"),
    [
        slow("_process", "scripts"),
        ("_physics_process", "scripts"),
        ("get_obs", "sensors"),
        ("_ready", "reloads"),
    ],
)
def test_the_part_that_wastes_time_comes_first(ordinary, slow_in, part):
    game = ordinary("dawdles", {"reload_on_reset": True}, Agent0={"slow_in": slow_in})
    flags = ["--env-path", game, "--scene", "res://level.tscn", "--seconds", 0.25, "--json"]
    result = json.loads(gdrl("bench", *flags))
    shares = result["game_shares"]
    assert next(iter(shares)) == part and sum(shares.values()) == pytest.approx(1, abs=0.01)
    assert result["script_shares"] == {"res://cases/dawdles.gd": shares["scripts"]}
