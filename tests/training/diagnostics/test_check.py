"""`gdrl check`, on games with each fault planted."""

import json
import os
import re

import pytest
from support import gdrl, need, param_flags, slow

from gdrl.envs import catalog


def complaints(*game, code=0, draws=False):
    """Drawing in software takes long, so the check has no way to draw unless it `draws`."""
    blind = {} if draws else {"PATH": "", "DISPLAY": "", "WAYLAND_DISPLAY": ""}
    answer = gdrl("check", *game, "--steps", 60, "--json", code=code, env=os.environ | blind)
    findings = json.loads(answer)["findings"]
    assert all(finding["remedy"] for finding in findings if finding["level"] != "ok")
    assert not (code and "release" in [finding["subject"] for finding in findings])
    found = {one["subject"]: one["text"] for one in findings if one["level"] != "ok"}
    if not draws and "display" in found:
        assert "could not be played with a display" in found.pop("display")
    return found


@pytest.mark.parametrize(
    ("flaw", "subject", "words"),
    [
        ("unseeded", "repeat", 'At step 3, agent Main/Agent0 had .* for observation "place"'),
        slow("history", "reset", 'At step 0, agent Main/Agent0 had .* "second" at index 1'),
        slow("clock", "speed", 'At step 4, agent Main/Agent0 had .* "place"'),
        ("forgetful", "snapshot", 'At step 21, agent Main/Agent0 had .* "place"'),
    ],
)
def test_a_planted_fault_is_found_with_its_step_agent_and_key(lab, flaw, subject, words):
    found = complaints("--env-path", lab, *param_flags(case="saving", flaw=flaw), code=1)
    assert list(found) == [subject] and re.search(words, found[subject])


@pytest.mark.parametrize(
    ("flaws", "subjects"),
    [
        ("constant scale idle", {"constant", "scale", "actions"}),
        ("unpaid endless", {"rewards", "endings"}),
    ],
)
def test_what_would_hinder_learning_is_a_warning_and_nothing_else_is(lab, flaws, subjects):
    assert set(complaints("--env-path", lab, *param_flags(case="flawed", flaw=flaws))) == subjects


@pytest.mark.slow
def test_blank_frames_and_a_frozen_game_are_found(lab):
    assert "pictures" in complaints("--env-path", lab, *param_flags(case="cards", blank=True))
    frozen = [*param_flags(case="values", fault="freeze"), "--set", "env.timeout=2"]
    assert "has not answered for 2 s" in complaints("--env-path", lab, *frozen, code=1)["game"]


@pytest.mark.parametrize(
    "example", [one.name for one in catalog.examples() if isinstance(one, catalog.GodotExample)]
)
@pytest.mark.slow
def test_every_example_passes(editor, example):
    need("Xvfb")
    assert (
        "warning" not in gdrl("check", "--example", example, "--arenas", 4, "--steps", 60).lower()
    )


@pytest.mark.parametrize("engine", [slow("GodotPhysics3D"), slow("Jolt Physics")])
def test_own_worlds_make_rigid_bodies_repeat_with_no_reset_code(configure, engine):
    game = ["--env-path", configure(f'[physics]\n3d/physics_engine="{engine}"')]
    assert not complaints(*game, *param_flags(case="crates", own_worlds=True), draws=True)
    assert "reset" in complaints(
        *game, *param_flags(case="crates", own_worlds=False), code=1, draws=True
    )


@pytest.mark.parametrize(
    ("through", "code", "words"),
    [
        ("autoload", 1, "Level/Courts/Court acts on Level/Courts/Court2. .* at step"),
        slow("input", 1, "Level/Courts/Court2 acts on Level/Courts/Court. .* at step"),
        slow("static", 0, "Level/Courts/Court2 acts on Level/Courts/Court. When that is the only"),
    ],
)
def test_arenas_that_act_on_each_other_are_named(ordinary, through, code, words):
    game = ordinary("sharing", through=through, arenas=2, Court={"reset_after": 30})
    found = complaints("--env-path", game, "--scene", "level", code=code)
    assert list(found) == ["arenas"] and re.search(words, found["arenas"])


@pytest.mark.slow
def test_a_game_that_differs_with_a_display_is_found_and_separate_arenas_pass(ordinary):
    need("Xvfb")
    game = ordinary("sharing", through="display", arenas=2, Court={"reset_after": 30})
    found = complaints("--env-path", game, "--scene", "level", code=1, draws=True)
    assert list(found) == ["display"] and re.search('At step 3, .* "place"', found["display"])
