import os
import sys

import gymnasium
import imageio_ffmpeg
import numpy as np
import pytest
from gymnasium import spaces
from support import GAMES, free_port, gdrl, says

from gdrl.bridge.errors import ConfigError, GameError, LaunchError
from gdrl.engine_plugin.python.spaces import Actions, Observations
from gdrl.training.demos.recordings import Recording
from gdrl.wrappers.gym import GameEnv, GameVectorEnv

CORRIDOR, CART_POLE = (GAMES / "python" / f"{name}.py" for name in ("corridor", "cart_pole"))


def test_a_gymnasium_env_plays_as_it_does_by_itself_and_is_restored_by_replay():
    own = gymnasium.make("CartPole-v1")
    with GameEnv(CART_POLE) as env:
        np.testing.assert_array_equal(env.reset(seed=3)[0]["obs"], own.reset(seed=3)[0])
        state, outcomes = env.get_state(), []
        while not (outcomes and outcomes[-1][2]):
            outcomes.append(own.step(1))
        for _ in range(2):
            for obs, *rest, _ in outcomes:
                ours, *our_rest, _ = env.step(1)
                assert (ours["obs"].tolist(), our_rest) == (obs.tolist(), rest)
            env.set_state(state)


def test_repeats_stop_at_an_ending_and_params_are_drawn_for_each_episode():
    params = {"start": 0, "size": {"integers": [1, 1000]}}
    with GameEnv(CORRIDOR, seed=0, action_repeat=2, params=params) as env:
        assert env.action_space == spaces.Discrete(3)
        sizes = {env.reset()[1]["options"]["size"] for _ in range(5)}
        assert len(sizes) == 5
        _, reward, *flags, info = env.step(2)
        assert (reward, flags, info) == (2, [False, False], {"stats": {"moved": 1}, "odd": "{1}"})
        obs, reward, *flags, _ = env.step(2)
        assert (obs["steps"], reward, flags) == (3, 1, [True, False])


def test_instances_play_episodes_of_their_own():
    with GameVectorEnv(CORRIDOR, instances=3) as env:
        starts = [env.reset(seed=0)[0]["place"][:, 0], env.reset()[0]["place"][:, 0]]
    assert len(np.unique(starts)) == 6


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("raises", r"ZeroDivisionError: division by zero\n  at .*corridor.py:\d+, in step$"),
        ("shape", r'shape \(3,\) for observation "place", but declared \(2,\)'),
        ("nan", r'nan for observation "place" at index 0, at step 3'),
        ("old", r"step\(\) must return Gymnasium's obs, reward, terminated, truncated, info"),
    ],
)
def test_a_game_s_fault_is_named(fault, words):
    with GameEnv(CORRIDOR, params={"fault": fault}) as env, pytest.raises(GameError, match=words):
        env.reset()
        for _ in range(3):
            env.step(1)


def test_a_script_that_fails_before_it_serves_shows_why(tmp_path):
    (script := tmp_path / "my game.py").write_text("import no_such_library")
    with pytest.raises(LaunchError, match="No module named 'no_such_library'"):
        GameEnv(script)


def test_a_script_started_by_hand_waits_for_its_trainer(spawn):
    port = free_port()
    game = spawn(sys.executable, CORRIDOR, env={**os.environ, "GDRL_PORT": str(port)})
    says(game, "Waiting for a trainer")
    with GameEnv(port=port) as env:
        assert env.reset()[0]["steps"] == 0
    assert game.wait(30) == 0


def test_nested_spaces_become_keys_and_come_back_whole():
    inner = spaces.Tuple([spaces.MultiDiscrete([3, 4], start=[-1, 5]), spaces.MultiBinary(2)])
    whole = spaces.Dict(a=inner, b=spaces.Box(0, 9, (2, 2), np.int16), seed=0)
    actions = Actions(whole)
    assert [key.key for key in actions.keys] == ["a_0_0", "a_0_1", "a_1_0", "a_1_1", "b"]
    assert [key.key for key in Observations(whole).keys] == ["a_0_0", "a_0_1", "a_1", "b"]
    for action in (whole.sample() for _ in range(20)):
        keyed = actions.by_key(action)
        again = actions.unpack([keyed[key.key].astype(key.dtype).tobytes() for key in actions.keys])
        assert again in whole
        np.testing.assert_equal(again, action)
    for space, words in ((spaces.Text(3), "Text space"), (spaces.Box(0, np.inf), "no bounds")):
        with pytest.raises(ConfigError, match=words):
            Actions(space)


def test_its_own_play_is_recorded_replayed_and_filmed(tmp_path):
    gdrl("record", "--env-path", CORRIDOR, "--param=start=0", "--episodes", 1, "-o", tmp_path)
    (file,) = tmp_path.glob("*.npz")
    assert [step[0]["action"].item() for step in Recording.load(file).actions] == [2, 2, 2]
    assert "bit for bit" in gdrl("replay", file, "--video", tmp_path / "film.mp4")
    about, *frames = imageio_ffmpeg.read_frames(str(tmp_path / "film.mp4"))
    assert (about["size"], about["fps"]) == ((800, 600), 10)
    np.testing.assert_allclose(list(frames[-1][:3]), [255, 60, 0], atol=6)
