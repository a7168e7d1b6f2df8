"""Profiles, on our NES game in the quickest emulator that runs it."""

import hashlib
import shutil
import struct

import numpy as np
import pytest
from support import emulator_example

from gdrl.bridge.errors import ConfigError
from gdrl.engine_plugin.emulators import loading, roms
from gdrl.engine_plugin.emulators.conditions import Condition
from gdrl.engine_plugin.emulators.memory import Memory
from gdrl.engine_plugin.emulators.profile import Cell

IDLE, FIREBALL = {"move": 0, "attack": 0}, {"move": 1, "attack": 2}


@pytest.fixture
def edited(tmp_path):
    """Writes the example's profile for retro, with pairs of old and new text."""
    emulator_example("retro")
    profile = shutil.copytree(emulator_example("mame").parent, tmp_path / "my game") / "game.yaml"
    original = profile.read_text().replace("emulator: mame", "emulator: retro")

    def edit(*pairs, encoding="utf-8"):
        text = original
        for old, new in pairs:
            assert old in text
            text = text.replace(old, new, 1)
        profile.write_text(text, encoding=encoding)
        return profile

    return edit


@pytest.fixture
def duel(edited):
    games = []

    def start(*pairs, **how):
        games.append(loading.open_game(edited(*pairs, **how), None, set()))
        return games[0], games[0].reset(seed=0, options=None)

    yield start
    for game in games:
        game.close()


def test_a_game_is_booted_and_its_rounds_are_one_episode_with_no_pauses(duel):
    game, (first, info) = duel(encoding="utf-16")
    assert (info["mode"], info["health"]) == (1, 16) and not first["last_action"].any()
    np.testing.assert_array_equal(*first["screen"])
    steps = [game.step(IDLE)]
    while not steps[-1][2]:
        steps.append(game.step(IDLE))
    assert [info["mode"] for *_, info in steps] == [1] * (len(steps) - 1) + [3]
    # Two rounds of 16 health at 0.1, and 1 for each. The refill between them earns nothing.
    assert sum(step[1] for step in steps) == pytest.approx(-5.2)
    assert steps[-1][4]["stats"] == {"won": False} and not any(step[3] for step in steps)
    second_round = next(step[0] for step in steps if step[4]["rival_wins"])
    np.testing.assert_array_equal(*second_round["memory"])


def test_a_macro_throws_the_special_move_whatever_else_is_chosen(duel):
    game, (first, _) = duel(
        ("  x: 0x301", "  x: 0x301\n  ball: 0x30B"), ("end:", "max_steps: 2\nend:")
    )
    obs, *_, info = game.step(FIREBALL)
    assert obs["last_action"].tolist() == [[0] * 7, [0, 1, 0, 0, 0, 0, 1]]
    np.testing.assert_array_equal(obs["screen"][0], first["screen"][1])
    _, _, terminated, truncated, info = game.step(IDLE)
    assert info["ball"] and (terminated, truncated) == (False, True)


def test_a_long_macro_lengthens_its_step_and_keys_choose_actions(duel):
    game, _ = duel(("frame_skip: 6", "frame_skip: 2"))
    controls = game._controls
    assert [len(controls.frames(action)) for action in (IDLE, FIREBALL)] == [2, 6]
    assert controls.from_keyboard({"right", "x", "f1"}) == {"move": 2, "attack": 1}
    assert controls.nearest(controls.frames(FIREBALL))["attack"] == 2


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("emulator: retro", "", "not a game's profile.*\nA training config goes after --config"),
        (
            "frame_skip:",
            "frameskip:",
            r"line \d+: frameskip is not a setting. Did you mean frame_sk",
        ),
        ("rom: duel.nes", "rom: dual.nes", "line 4: .*dual.nes does not exist"),
        ("rom: duel.nes", "rom: duel.c", "line 5: .*duel.c has the SHA-1 .*\nAnother region"),
        ("x: 0x301", "x: {address: 0x301, type: u16}", "line 9: .*should be like u8, i16le"),
        ("x: 0x301", "x: 0x5000", "line 9: x is outside the memory, which is 0x0 to 0x7ff, 0x6000"),
        ("end: mode == 3", "end: mode = 3", "should be like `lives == 0`"),
        ("end: mode == 3", "end: __import__('os')", "should be like `lives == 0`"),
        ("fall: health", "fall: helth", 'there is no value "helth". Did you mean health'),
        ("fall: health", "fall: health, rise: x", "each rule needs one of"),
        ("punch: a", "punch: kick", 'there is no button "kick". Choose from: b, select'),
        ("{hold: b, frames: 2}", "{hold: b}", "each part of a macro needs `frames`"),
        ("press: start,", "press: b, frames: 99,", "within 99 frames: mode is 0"),
        ("grey: true", "crop: [200, 0, 200, 0]", "crop leaves nothing of 240x224"),
        ("idle_frames: 12", "state: duel.c", "duel.c is not a state of retro"),
    ],
)
def test_a_mistake_is_named_with_its_line(duel, old, new, words):
    with pytest.raises(ConfigError, match=words):
        duel((old, new))


def test_a_checksum_may_be_a_catalogue_s_without_header_or_byte_order(tmp_path):
    body = bytes([0x80, 0x37, 0x12, 0x40]) + bytes(range(255)) * 4
    swapped = [np.frombuffer(body, word).byteswap().tobytes() for word in ("u2", "u4")]
    profile = tmp_path / "game.yaml"
    profile.write_text(
        f"emulator: n64\nrom: .\\rom\nsha1: {hashlib.sha1(body).hexdigest().upper()}"
    )
    for content in (body, b"NES\x1a".ljust(16) + body, bytes(512) + body, *swapped):
        (tmp_path / "rom").write_bytes(content)
        assert roms.find(loading.read(profile)).name == "rom"


@pytest.mark.parametrize(
    ("kind", "raw", "number"),
    [
        ("i8", b"\xff", -1),
        ("u16le", b"\x01\x02", 513),
        ("I24BE", b"\xff\xff\xfe", -2),
        ("bcd24be", b"\xf0\x12\x34", 1234),
        ("bcd16le", b"\x50\x09", 950),
        ("f32le", struct.pack("<f", -1.5), -1.5),
    ],
)
def test_values_are_read_by_their_type(kind, raw, number):
    memory = Memory({"other": Cell(address=0), "own": Cell(address=8, type=kind)})
    assert memory.addresses == [0, *range(8, 8 + len(raw))]
    assert memory.decode(b"\x07" + raw) == {"other": 7, "own": number}


def test_conditions_compare_numbers_names_and_the_moment_before():
    now, before = {"a": 16, "b": -1}, {"a": 20, "b": -1}
    true = ["a==0x10", "a > b", "b <= -0.5", "a falls", "a changes", "a < 0 and b < 0 or a != 1"]
    false = ["a rises", "b changes", "a > 0 and b > 0", "a < 0 or b >= a"]
    holding = [text for text in true + false if Condition.parse(text).holds(now, before)]
    assert holding == true
