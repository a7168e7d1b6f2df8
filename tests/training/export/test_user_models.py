"""`export_policy` on models and modules from a user's own script."""

import re

import numpy as np
import pytest
import torch
from gymnasium.wrappers import FlattenObservation, NormalizeObservation
from sb3_contrib import QRDQN, MaskablePPO, RecurrentPPO
from stable_baselines3 import A2C, DQN, PPO, SAC, TD3
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import VecFrameStack, VecMonitor, VecNormalize
from support import gdrl, slow
from torch import nn

from gdrl.bridge.errors import ConfigError, GdrlError
from gdrl.engine_plugin.godot import addon
from gdrl.training import evaluate, export_policy
from gdrl.training.export.policy_file import PolicyFile
from gdrl.training.export.tracing import OPERATORS
from gdrl.wrappers.gym import GameEnv
from gdrl.wrappers.pettingzoo import GameParallelEnv
from gdrl.wrappers.sb3 import GameVecEnv, HybridPolicy


def guess(*keys, case="guess"):
    return {"case": case, "agents": 16, "keys": keys}


def scrambled(model):
    """Untrained networks choose much the same everywhere, which would hide a wrong export."""
    torch.manual_seed(0)
    for weights in getattr(model, "policy", model).parameters():
        nn.init.normal_(weights, std=1 / np.sqrt(np.prod(weights.shape[1:] or 9)))
    return model


@pytest.fixture
def assert_plays(assert_godot_agrees):
    """Compares the addon with onnxruntime. The export has compared that with the model."""

    def compare(files):
        rng, feed, policy = np.random.default_rng(1), {}, PolicyFile.load(*files)
        for key in policy.spec.observations:
            kind = np.int64 if key.choices else key.dtype
            feed[key.key] = rng.uniform(0, key.choices or 3, (6, *key.shape)).astype(kind)
        if (memory := policy.empty_memory(6)).size:
            feed["memory"] = memory + 0.3
        assert_godot_agrees(files[0].read_bytes(), feed)

    return compare


@pytest.mark.slow
def test_a_model_trained_under_vec_normalize_plays_as_it_learned(lab, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with GameVecEnv(lab, params=guess("pick", "aim"), seed=0, action_repeat=2) as game:
        env = VecNormalize(VecMonitor(game), norm_obs_keys=["numbers"], clip_obs=5)
        model = PPO(HybridPolicy, env, 3e-3, n_steps=32, batch_size=128, seed=0).learn(6000)
    model.save("model"), env.save("stats.pkl")
    (file,) = export_policy(model)
    # Its numbers are about 1,250, so they mean nothing without the normaliser.
    assert evaluate(file, lab, params=guess("pick", "aim"))["mean_return"] > 0.75
    assert PolicyFile.load(file).action_repeat == 2
    loaded = PPO.load("model")
    with pytest.raises(ConfigError, match="learned under VecNormalize"):
        export_policy(loaded, env=game)
    with pytest.raises(ConfigError, match="needs the game's spaces"):
        export_policy(loaded, vec_normalize="stats.pkl")
    (again,) = export_policy(loaded, "again.onnx", env=game, vec_normalize="stats.pkl")
    assert again.read_bytes() == file.read_bytes()
    assert "gdrl.training.export_policy()" in gdrl("export", "model.zip", code=1)
    with pytest.raises(ConfigError, match=r"The model observes .* the game place"):
        export_policy(model, env=lab)


class Gated(BaseFeaturesExtractor):
    def __init__(self, space):
        super().__init__(space, 4)
        self.gate, self.dense = nn.Linear(3, 4, bias=False), nn.Linear(2, 4)

    def forward(self, obs):
        return self.gate(obs["card"].flatten(1)).sigmoid() * self.dense(obs["numbers"])


MULTI = "MultiInputPolicy"
MODELS = {
    "ppo, bounds": (PPO, MULTI, ["aim"], {}),
    "ppo, rounded choices": (PPO, MULTI, ["pick", "aim", "flip"], {}),
    "a2c, silu": (A2C, MULTI, ["pick", "flip"], {"policy_kwargs": {"activation_fn": nn.SiLU}}),
    "ppo, squashed": (
        PPO,
        MULTI,
        ["aim"],
        {"use_sde": True, "policy_kwargs": {"squash_output": 1}},
    ),
    "ppo, extractor": (PPO, MULTI, ["aim"], {"policy_kwargs": {"features_extractor_class": Gated}}),
    "maskable": (MaskablePPO, MULTI, ["pick"], {}),
    "recurrent": (RecurrentPPO, "MultiInputLstmPolicy", ["aim"], {}),
    "sac, rounded choices": (SAC, MULTI, ["pick", "aim"], {"buffer_size": 99}),
    "td3": (TD3, MULTI, ["aim"], {"buffer_size": 99, "policy_kwargs": {"net_arch": [8]}}),
    "dqn": (DQN, MULTI, ["pick"], {"buffer_size": 99}),
}


#: A quicker case has the same layers.
REPEATS = {"ppo, bounds", "a2c, silu", "td3"}


@pytest.mark.parametrize("kind", [slow(kind) if kind in REPEATS else kind for kind in MODELS])
def test_each_kind_of_model_plays_in_the_game(lab, tmp_path, assert_plays, kind):
    algorithm, policy, keys, options = MODELS[kind]
    with GameVecEnv(lab, params=guess(*keys)) as env:
        assert_plays(export_policy(scrambled(algorithm(policy, env, **options)), tmp_path))


def test_drawn_actions_keep_their_spread_in_the_games_units(lab, tmp_path):
    with GameVecEnv(lab, params=guess("pick", "aim")) as env:
        model, obs = PPO(HybridPolicy, env), env.reset()
    model.policy.action_net.bias.data[0], model.policy.log_std.data[:] = 6, np.log(0.5)
    many = {key: values.repeat(500, 0) for key, values in obs.items()}
    policy = PolicyFile.load(*export_policy(model, tmp_path))
    aims = policy.decide(many, np.empty(0), np.random.default_rng(0))[0]["aim"]
    assert (aims.mean(), aims.std()) == pytest.approx((6, 0.5), abs=0.05)


def test_flattened_observations_and_pictures_play_in_the_game(lab, tmp_path, assert_plays):
    with GameEnv(lab, params=guess("aim")) as game:
        model = PPO("MlpPolicy", FlattenObservation(game))
        model.set_env(env := VecNormalize(model.get_env()))
        env.reset(), [env.step(np.ones((1, 1))) for _ in range(20)]
        assert_plays(export_policy(scrambled(model), tmp_path))
    with GameVecEnv(lab, params={**guess("pick", case="cards"), "size": 36}) as env:
        model = scrambled(PPO(MULTI, env, policy_kwargs={"net_arch": []}))
        assert model.observation_space["card"].shape == (3, 36, 36)
        assert_plays(export_policy(model, tmp_path))


def test_what_the_game_could_not_do_is_named_and_writes_nothing(lab, tmp_path):
    with GameEnv(lab, params=guess("pick")) as game, GameVecEnv(lab) as vector:
        models = {
            "cannot run: Elu": PPO(MULTI, game, policy_kwargs={"activation_fn": nn.ELU}),
            "NormalizeObservation changes": A2C(
                "MlpPolicy", NormalizeObservation(FlattenObservation(game))
            ),
            "VecFrameStack changes": A2C(MULTI, VecFrameStack(boxes_only(vector), 2)),
            "how a MultiInputPolicy chooses": QRDQN(MULTI, game, buffer_size=9),
        }
    for words, model in models.items():
        with pytest.raises(ConfigError, match=words):
            export_policy(model, tmp_path)
    assert not any(tmp_path.iterdir())


def boxes_only(env):
    for key, space in list(env.observation_space.items()):
        if not space.shape:
            del env.observation_space.spaces[key]
    return env


class ByKey(nn.Module):
    def __init__(self):
        super().__init__()
        self.eye = nn.Sequential(nn.Conv2d(3, 2, 3, 2, 1), nn.BatchNorm2d(2), nn.Dropout())
        self.pick, self.aim = nn.Linear(81, 3), nn.Linear(81, 1)

    def forward(self, obs):
        seen = self.eye(obs["card"].permute(0, 3, 1, 2).float() / 255).relu()
        features = torch.cat([seen.reshape(seen.size(0), -1), obs["numbers"]], 1)
        return {"aim": 5 + 5 * self.aim(features).tanh(), "pick": self.pick(features)}


class Calling(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, rows):
        return self.function(rows)


def test_a_torch_module_plays_from_flat_rows_or_from_a_dict(lab, tmp_path, assert_plays):
    with GameEnv(lab, params=guess("pick", "aim")) as env:
        # By hand, the best play: the card's one-hot, and the target that the first number hides.
        expert = nn.Linear(5, 4)
        expert.weight.data, expert.bias.data = (
            torch.diag(torch.tensor([1, 1, 1, 0.02, 0]))[:4],
            (torch.tensor([0.0, 0, 0, -20])),
        )
        assert_plays(files := export_policy(expert, tmp_path, env=env))
    assert evaluate(*files, lab, params=guess("pick", "aim"))["mean_return"] > 0.999
    with GameEnv(lab, params=guess("pick", "aim", case="cards")) as env:
        assert_plays(export_policy(module := ByKey(), tmp_path, env=env))
    assert module.training


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (
            nn.Sequential(nn.LayerNorm(5), nn.Linear(5, 3), nn.Softmax(1)),
            "LayerNormalization, Soft",
        ),
        (lambda rows: rows.flip(1)[:, :3], "Slice with a backward step"),
        (lambda rows: torch.eye(3)[rows[:, :3].argmax(1)], "Gather with indices"),
        (lambda rows: rows[:, :3].diag_embed()[:, 0], "aten::diag_embed"),
        (nn.Linear(5, 2), r"into 3 values a row, for pick.*\n.*returned \(2, 2\)"),
        (lambda rows: rows[:, :3] * (1 if rows[:, 3].sum() == 0 else -1), "branch on values"),
    ],
)
def test_a_module_that_cannot_play_is_refused_with_the_cause(lab, tmp_path, function, words):
    with GameEnv(lab, params=guess("pick")) as env, pytest.raises(GdrlError, match=words):
        export_policy(Calling(function), tmp_path, env=env)
    assert not any(tmp_path.iterdir())


def test_whole_numbers_are_divided_as_in_onnx(lab, tmp_path, assert_plays):
    def halved(rows):
        return torch.div((7 * rows[:, :3]).long(), 2, rounding_mode="trunc").float()

    with GameEnv(lab, params=guess("pick")) as env:
        assert_plays(export_policy(Calling(halved), tmp_path, env=env))


def test_a_game_of_several_policies_needs_the_name_of_one(lab, tmp_path):
    with GameParallelEnv(lab, params={"agents": 2, "policies": True}) as env:
        width = sum(
            np.prod(own.shape, dtype=int) for own in env.observation_space("team1_0").values()
        )
    with pytest.raises(ConfigError, match="policies: team1, team2"):
        export_policy(nn.Linear(width, 1), tmp_path, env=env)
    files = export_policy(nn.Linear(width, 1), tmp_path, env=env, policy_name="team2")
    assert PolicyFile.load(*files).spec.name == "team2"


def test_the_operators_that_may_be_exported_are_the_addons():
    sources = "".join(file.read_text() for file in addon.SOURCE.glob("inference/op_*.gd"))
    listed = re.findall(r'"(\w+)"', "".join(re.findall(r"const OPS.*", sources)))
    # Those two run only in the forms that gdrl's own sets of things have.
    assert {*listed, "Constant"} - {"MatMul", "ReduceSum"} == OPERATORS
