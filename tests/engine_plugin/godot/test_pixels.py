"""Cameras."""

import json
import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from gymnasium.wrappers import RenderCollection
from PIL import Image
from support import GAMES, descendants, free_port, gdrl, need, param_flags

from gdrl.bridge.errors import GameError, LaunchError
from gdrl.bridge.options import PoolOptions
from gdrl.bridge.pool import Pool
from gdrl.bridge.process.screen import virtual_screen
from gdrl.training import export_policy
from gdrl.wrappers.gym import GameEnv
from gdrl.wrappers.sb3 import GameVecEnv

PAINTER = {"case": "painter"}


@pytest.fixture(autouse=True)
def no_display(monkeypatch):
    if sys.platform == "linux":
        need("Xvfb")
        for name in ("DISPLAY", "WAYLAND_DISPLAY"):
            monkeypatch.delenv(name, raising=False)


def numbers_shown(pictures):
    return np.round((pictures[..., 20, 30, 1] - 40.0) / 12).tolist()


@pytest.mark.parametrize(("flat", "repeat"), [(False, 1), (True, 3)])
def test_every_frame_shows_its_own_step(lab, flat, repeat):
    before, params = (
        descendants(),
        {**PAINTER, "agents": 2, "flat": flat, "end_at": 16 * repeat - 1},
    )
    with GameVecEnv(lab, instances=2, params=params, action_repeat=repeat) as env:
        assert numbers_shown(env.reset()["Eye"]) == [0] * 4
        for step in range(1, 40):
            obs, _, dones, infos = env.step(np.zeros(4))
            assert numbers_shown(obs["Eye"]) == [step % 16 % 14] * 4
            assert obs["Eye"][:, 20, 30, 2] == pytest.approx([80, 120] * 2, abs=2)
            assert (obs["Eye"][:, 0, 0] == [255, 0, 0]).all()
            if dones.any():
                assert numbers_shown(infos[0]["terminal_observation"]["Eye"]) == 15
    assert descendants() == before


@pytest.mark.parametrize(
    ("flat", "params", "red"),
    [
        (False, {}, [255, 0, 0]),
        (False, {"transparent": True}, [255, 0, 0, 255]),
        (True, {"transparent": True}, [255, 0, 0, 255]),
        (True, {"gray": True}, [54]),
    ],
)
def test_shape_orientation_and_colour_match_the_declared_space(lab, flat, params, red):
    with GameEnv(lab, params={**PAINTER, "flat": flat, **params}) as env:
        obs = env.reset()[0]
        assert obs in env.observation_space and obs["Eye"].dtype == np.uint8
    expected = np.zeros((32, 48), bool)
    expected[:8, :12] = True
    assert obs["Eye"].shape == (32, 48, len(red))
    assert ((obs["Eye"] == red).all(axis=2) == expected).all()


def test_stacked_pictures_are_oldest_first(lab):
    with GameEnv(lab, params={**PAINTER, "frames": 3}) as env:
        env.reset()
        assert [numbers_shown(env.step(0)[0]["Eye"]) for _ in range(3)][1:] == [
            [0, 1, 2],
            [1, 2, 3],
        ]
        assert numbers_shown(env.reset()[0]["Eye"]) == [0, 0, 0]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_with_no_way_to_draw_it_says_what_to_install(lab, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(LaunchError, match="apt-get install xvfb"):
        GameEnv(lab, params=PAINTER)


@pytest.mark.skipif(sys.platform != "linux", reason="hides Vulkan as Linux does it")
def test_a_forward_plus_scene_is_not_black_without_vulkan_and_says_so(
    configure, monkeypatch, caplog
):
    monkeypatch.setenv("VK_DRIVER_FILES", "none"), monkeypatch.setenv("VK_ICD_FILENAMES", "none")
    game = configure('[rendering]\nrenderer/rendering_method="forward_plus"')
    with GameEnv(game, params={**PAINTER, "shaded": True}) as env:
        assert env.reset()[0]["Eye"][0, 0].tolist() == pytest.approx([76, 0, 0], abs=8)
    assert caplog.text.count("This machine lacks Vulkan") == 1


@pytest.mark.skipif(sys.platform != "linux", reason="hides Vulkan as Linux does it")
def test_a_policy_is_not_shipped_onto_another_renderer_in_silence(
    editor, configure, monkeypatch, caplog, tmp_path
):
    from policies import random_policy_of

    monkeypatch.setenv("VK_DRIVER_FILES", "none"), monkeypatch.setenv("VK_ICD_FILENAMES", "none")
    game = configure('[rendering]\nrenderer/rendering_method="forward_plus"')
    with Pool(game, PoolOptions(params=PAINTER)) as pool:
        (policy,) = pool.spec.policies

    def exported(name, spec):
        random_policy_of(spec).write(tmp_path / "step.pt")
        caplog.clear()
        return export_policy(tmp_path / "step.pt", tmp_path / name)[0]

    same = exported("same.onnx", policy)
    assert "of the Compatibility renderer, and its project uses Forward+" in caplog.text
    with_vulkan = [replace(space, renderer=space.project_renderer) for space in policy.observations]
    other = exported("other.onnx", replace(policy, observations=tuple(with_vulkan)))
    assert not caplog.text
    setup = {
        "Sync": {"control_mode": 2, "onnx_model_path": str(same)},
        "Agent1": {"onnx_model_path": str(other)},
        "params": PAINTER | {"agents": 2},
    }
    with virtual_screen() as screen:
        output = subprocess.check_output(
            [editor, "--path", game, "--audio-driver", "Dummy", "--quit-after", "5"],
            env=os.environ | screen | {"LAB": json.dumps(setup)},
            stderr=subprocess.STDOUT,
            text=True,
            timeout=100,
        )
    said = (
        "other.onnx learned from pictures of the Forward+ renderer, and this game draws with Comp"
    )
    assert said in output and output.count("learned from pictures") == 1


def test_a_headless_game_that_a_person_started_sends_no_black_frames(lab, spawn):
    setup = {"Sync": {"port": (port := free_port())}, "params": PAINTER}
    spawn(lab, "--headless", env=os.environ | {"LAB": json.dumps(setup)})
    with pytest.raises(GameError, match="Eye cannot draw without a display"):
        GameEnv(None, port=port)


@pytest.mark.slow
def test_check_prints_the_spaces_and_saves_frames(lab, tmp_path):
    job = ["check", "--env-path", lab, "--steps", 3]
    output = gdrl(*job, *param_flags(frames=2, **PAINTER), "--save-frames", tmp_path)
    assert "Eye (2x32x48x3 picture)" in output and f"4 are in {tmp_path}" in output
    saved = np.array(Image.open(tmp_path / "agent0-camera0-Eye-step02.png"))
    assert numbers_shown(np.array(np.hsplit(saved, 2))) == [1, 2]
    answer = gdrl(*job, *param_flags(case="values", fault="nan"), "--json", code=1)
    (finding,) = json.loads(answer)["findings"]
    assert finding["level"] == "fault" and 'nan for observation "stick"' in finding["text"]


def test_render_shows_the_window_at_each_step(lab):
    with GameEnv(lab, params={**PAINTER, "flat": True}, render_mode="rgb_array") as game:
        env = RenderCollection(game)
        env.reset()
        for _ in range(3):
            env.step(0)
        frames = np.array(env.render())
    assert frames.shape == (4, 648, 1152, 3) and game.metadata["render_fps"] == 20
    assert np.round((frames[:, 8, 1000, 1] - 40.0) / 12).tolist() == [0, 1, 2, 3]
    with GameVecEnv(GAMES / "python" / "corridor.py", instances=2, render_mode="rgb_array") as env:
        env.reset(), env.step([1, 1])
        assert [image[0, 0].tolist() for image in env.get_images()] == [[255, 20, 0]] * 2
