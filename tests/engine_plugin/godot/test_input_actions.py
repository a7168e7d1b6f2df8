"""Agents that press a game's own input actions."""

import itertools
import json
import os
import subprocess
import sys

import numpy as np
import pytest
from support import GDRL, LEVEL, gdrl, need, says, wait_until

from gdrl.bridge.errors import GameError
from gdrl.bridge.options import PoolOptions
from gdrl.bridge.pool import Pool
from gdrl.bridge.process.screen import virtual_screen
from gdrl.training.rollout.collector import Collector
from gdrl.training.rollout.players import random_player
from gdrl.wrappers.gym import GameEnv, GameVectorEnv

P1 = {"input_actions": [["left", "right"], "jump"]}
P2 = {"input_actions": [["p2_left", "p2_right"], "p2_jump"], "prefix": "p2_"}
PRESS = ["input down true", "frame held down", "tick held down"]
RELEASE = ["unhandled up", "frame up", "tick up"]
HOLD = ["frame held", "tick held"]


def keyed(*actions):
    """One agent's values, or several agents', by the position of their entry in input_actions."""
    return {f"input_{index}": np.array(value) for index, value in enumerate(actions)}


def test_every_way_of_reading_input_sees_a_press_once_and_in_the_step_that_makes_it(ordinary):
    with GameEnv(ordinary("presses", Agent0=P1), action_repeat=1, **LEVEL) as env:
        env.reset()
        steps = [env.step(keyed(*action)) for action in ([1, 1], [2, 1], [0, 0], [0, 0])]
    assert [info["notes"] for *_, info in steps] == [PRESS, HOLD, RELEASE, []]
    assert [obs["axis"][0] for obs, *_ in steps] == [-1, 1, 0, 0]
    assert [obs["vector"][0] for obs, *_ in steps] == [-1, 1, 0, 0]
    assert [obs["ticks"][0] for obs, *_ in steps] == [1, 2, 3, 4]


@pytest.mark.parametrize("presser", ["Agent0", "Agent1"])
def test_an_agent_keeps_its_moment_of_decision_beside_one_of_the_other_kind(
    ordinary, tmp_path, presser
):
    from policies import export, random_policy_of

    with Pool(ordinary("moment"), PoolOptions(**LEVEL)) as pool:
        (tmp_path / "bot.onnx").write_bytes(export(random_policy_of(*pool.spec.policies)))
    agents = {
        "Agent0": {},
        "Agent1": {"control_mode": 3, "onnx_model_path": f"{tmp_path}/bot.onnx"},
    }
    agents[presser]["input_actions"] = ["jump"]
    with Pool(
        ordinary("moment", agents=2, **agents), PoolOptions(log_dir=tmp_path, **LEVEL)
    ) as pool:
        steps = Collector(
            pool, [random_player(*pool.spec.policies, np.random.default_rng(0))]
        ).play()
        list(itertools.islice(steps, 6))
    lines = [
        line for line in (tmp_path / "instance-0.log").read_text().splitlines() if "decides" in line
    ]
    assert set(lines[-6:]) == {
        f"{name} decides at the {'end' if name == presser else 'start'}" for name in agents
    }


def test_an_axis_has_its_dead_zone_and_the_mouse_moves_at_every_tick(ordinary):
    stick = {"input_actions": [{"axis": ["left", "right"]}, {"mouse": 600}]}
    with GameEnv(ordinary("presses", Agent0=stick), **LEVEL) as env:
        env.reset()
        steps = [env.step(keyed([axis], [1, -0.5]))[0] for axis in (0.5, -0.75, 0.1)]
    assert [obs["axis"][0] for obs in steps] == [0.5, -0.75, 0]
    assert [obs["turned"].tolist() for obs in steps] == [[30, -15], [60, -30], [90, -45]]


@pytest.mark.parametrize(
    ("mode", "ending"),
    [
        ("same_step", {"ends_at": 6}),
        ("same_step", {"reset_after": 6}),
        ("next_step", {"ends_at": 5}),
        ("next_step", {"ends_at": 6}),
    ],
)
def test_nothing_is_held_or_just_released_in_the_next_episode(ordinary, mode, ending):
    game = ordinary("presses", Agent0=P1 | ending)
    with GameVectorEnv(game, autoreset_mode=mode, **LEVEL) as env:
        env.reset()
        for _ in range(2 if mode == "same_step" else 3):
            obs, *_ = env.step(keyed([2], [1]))
        assert obs["axis"] == 0 and obs["ticks"] == 0
        assert env.step(keyed([0], [0]))[-1]["notes"][0] == []
        env.step(keyed([2], [1]))
        assert env.reset()[0]["axis"] == 0
        assert env.step(keyed([0], [0]))[-1]["notes"][0] == []


def test_two_players_with_their_own_actions_share_a_policy(ordinary):
    with GameVectorEnv(ordinary("presses", agents=2, Agent0=P1, Agent1=P2), **LEVEL) as env:
        env.reset()
        obs, *_, infos = env.step(keyed([1, 2], [0, 1]))
    assert obs["axis"].ravel().tolist() == [-1, 1]
    assert list(infos["notes"]) == [[], PRESS + 2 * HOLD]


@pytest.mark.parametrize(
    ("other", "words"),
    [
        (P1, '"left" in input_actions, and so has Level/Agent1.*\n.*p1_jump.*--instances'),
        ({"input_actions": ["p2_jmup"]}, '"p2_jmup" .* Input Map.\nDid you mean "p2_jump"'),
        ({"input_actions": ["P2_Left"]}, 'Did you mean "p2_left"'),
        ({"input_actions": ["p2_left", ["p2_left"]]}, '"p2_left" in input_actions twice'),
        ({"input_actions": [[]]}, "Each entry is a name"),
        ({"input_actions": [3]}, "Each entry is a name"),
        ({"input_actions": [{"mouse": "fast"}]}, "Each entry is a name"),
    ],
)
def test_actions_that_cannot_be_pressed_are_refused(ordinary, other, words):
    with pytest.raises(GameError, match=words):
        GameEnv(ordinary("presses", agents=2, Agent0=P1, Agent1=other), **LEVEL)


@pytest.mark.skipif(sys.platform != "linux", reason="needs Xvfb")
def test_mouse_look_gets_a_display_if_the_game_asks_whether_the_mouse_is_captured(ordinary):
    need("Xvfb")
    with GameEnv(ordinary("captures", Agent0={"input_actions": [{"mouse": 9}]}), **LEVEL) as env:
        assert env.reset()[0]["is_captured"] == 1


@pytest.mark.parametrize("frames_per_second", [20, 60, 144])
def test_a_shipped_policy_presses_in_the_same_ticks_at_any_frame_rate(
    ordinary, jumping_policy, frames_per_second
):
    sync = {"control_mode": 2, "onnx_model_path": str(jumping_policy)}
    game = ordinary("presses", sync, Agent0=P1 | {"quits_at": 12}, menu_ticks=1)
    command = [game, "--headless", "--fixed-fps", str(frames_per_second)]
    output = subprocess.check_output(command, text=True, timeout=60)
    notes = json.loads(output.split("ANSWER ")[1].splitlines()[0])
    once = ["tick held down", "tick held", "tick held", "tick up"]
    assert [note for note in notes if note.startswith("tick")] == once + once
    assert notes.count("unhandled up") == 2


@pytest.fixture
def jumping_policy(ordinary, tmp_path):
    """Holds jump in every other step of three ticks."""
    import torch

    from gdrl.training import export_policy

    class Jumper(torch.nn.Module):
        def forward(self, obs):
            ticks = obs["ticks"]
            wish = 1 - ticks * ticks * (ticks - 6) * (ticks - 6)
            return {
                "input_0": torch.cat([ticks * 0 + 1, ticks * 0, ticks * 0], 1),
                "input_1": torch.cat([wish * 0, wish], 1),
            }

    with GameEnv(ordinary("presses", Agent0=P1), **LEVEL) as env:
        export_policy(Jumper(), tmp_path / "jumper.onnx", env=env)
    return tmp_path / "jumper.onnx"


@pytest.mark.skipif(sys.platform != "linux", reason="needs Xvfb")
def test_a_person_is_recorded_with_no_code_and_the_recording_replays(ordinary, spawn, tmp_path):
    need("Xvfb"), need("xdotool")
    game = ordinary("presses", Agent0=P1 | {"reset_after": 240})
    words = ["--env-path", game, "--scene", "level", "--watch", "--episodes", 1]
    with virtual_screen() as screen:
        variables = os.environ | screen

        def xdotool(*words):
            done = subprocess.run(["xdotool", *words], env=variables, capture_output=True)
            return done.stdout.split()

        recorder = spawn(*GDRL, "record", *words, env=variables)
        wait_until(lambda: (tmp_path / "recordings").exists())
        window = wait_until(lambda: xdotool("search", "--onlyvisible", "--name", "ordinary"))[0]
        xdotool("windowfocus", window, "sleep", "0.5", "keydown", "d", "sleep", "0.5", "keyup", "d")
        xdotool("sleep", "0.3", "key", "--delay", "1", "space")
        says(recorder, "Kept 1 episode")
    (file,) = (tmp_path / "recordings").glob("*.npz")
    recording = np.load(file)
    moves, jumps = recording["0/actions/input_0"], recording["0/actions/input_1"]
    assert set(moves) == {0, 2} and moves[-1] == 0 and jumps.any() and jumps[-1] == 0
    assert "replay bit for bit" in gdrl("replay", file)
