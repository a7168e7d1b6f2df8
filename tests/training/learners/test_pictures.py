"""Learning from pictures."""

import json
import math

import numpy as np
import pytest
import torch
from support import gdrl, in_game_feed, param_flags, slow

from gdrl.bridge.spec import PolicySpec, Space
from gdrl.training.learners.networks.encoders import FEATURES, ImageEncoder, RowEncoder
from gdrl.training.rollout.normalizer import Normalizer
from gdrl.training.rollout.observations import Preprocessor


@pytest.mark.parametrize("numbers", [0, 1, 5])
@pytest.mark.parametrize("rows", [1, 3])
def test_pictures_stay_bytes_until_the_network_and_numbers_stay_exact(numbers, rows):
    rng, keys = np.random.default_rng(0), [Space("eye", (5, 7, 3), "uint8")]
    keys += [Space("speed", (numbers,))] if numbers else []
    speed = rng.normal(size=(rows, numbers)).astype(np.float32)
    obs = {"eye": rng.integers(256, size=(rows, 5, 7, 3), dtype=np.uint8), "speed": speed}
    normalizer = Normalizer(np.ones(numbers), np.ones(numbers))
    preprocessor = Preprocessor(PolicySpec("p", keys, [Space("push", (1,))]), normalizer)
    inputs, encoder = preprocessor.inputs(obs, {}), RowEncoder(preprocessor.layout)
    assert inputs.dtype == np.uint8 and inputs.nbytes == obs["eye"].nbytes + speed.nbytes
    picture = encoder.eyes[0](torch.from_numpy(obs["eye"]))
    expected = torch.cat([torch.from_numpy(normalizer.normalize(speed)), picture], 1)
    for given in (torch.from_numpy(inputs), torch.from_numpy(inputs).float()):
        assert torch.equal(encoder(given), expected)


@pytest.mark.parametrize(
    "shape", [(1, 1, 1), (3, 200, 3), (84, 84, 1), (4, 36, 36, 4), (360, 640, 3)]
)
def test_a_picture_of_any_size_gets_a_small_network(shape):
    eye = ImageEncoder(shape)
    assert eye(torch.zeros(2, math.prod(shape))).shape == (2, FEATURES)
    assert sum(weights.numel() for weights in eye.parameters()) < 700_000


@pytest.mark.parametrize(
    ("trainer", "algorithm", "keys", "steps"),
    [
        ("sb3", "ppo", ["pick", "aim"], 12_000),
        slow("sb3", "dqn", ["pick"], 3500),
        slow("rllib", "ppo", ["pick"], 6000),
        slow("rllib", "dqn", ["pick"], 3000),
        slow("rllib", "sac", ["aim"], 2200),
    ],
)
def test_pictures_beside_numbers_are_learned_and_play_the_same_in_the_game(
    lab, tmp_path, assert_godot_agrees, trainer, algorithm, keys, steps
):
    sets = ["--set", f"trainer={trainer}", "--set", f"algorithm={algorithm}"]
    params, run = param_flags(case="cards", agents=16, keys=keys), tmp_path / "run"
    gdrl("train", "--env-path", lab, "--run-dir", run, "--timesteps", steps, *sets, *params)
    if "pick" in keys:
        assert json.loads(gdrl("eval", run, "--json"))["mean_return"] > 0.8
    assert_godot_agrees((run / "policy.onnx").read_bytes(), in_game_feed(run))
