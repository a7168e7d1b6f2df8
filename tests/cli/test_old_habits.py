"""Flags and configs from Godot RL Agents and rl-baselines3-zoo."""

from pathlib import Path

import pytest

from gdrl.bridge.errors import ConfigError
from gdrl.cli.old_flags import translate
from gdrl.cli.options import sources
from gdrl.training.config.sources import combine, from_file

RLLIB = """
algorithm: PPO
env_is_multiagent: true
stop: {timesteps_total: 5e5, time_total_s: 60}
config:
  env: godot
  env_config: {env_path: game.x86_64, action_repeat: null, speedup: 30}
  lambda: 0.9
  vf_clip_param: .inf
  entropy_coeff_schedule: null
  sgd_minibatch_size: 64
  num_sgd_iter: 3
  num_workers: 2
  model: {fcnet_hiddens: [32], use_lstm: false}
"""
ZOO = """
Walker-v1: &walker
  policy: MlpPolicy
  n_envs: 4
  n_timesteps: !!float 2e5
  normalize: "{'norm_obs': True, 'norm_reward': False}"
  clip_range: lin_0.3
  policy_kwargs: "dict(log_std_init=-2, activation_fn=nn.ReLU,
                       net_arch=[dict(pi=[32], vf=[16])], optimizer_class=optim.Adam)"
Runner-v1:
  <<: *walker
  gamma: 2
"""


def load(folder, name, text, *sets):
    (folder / name.partition("#")[0]).write_text(text)
    return combine([from_file(folder / name), *sources(None, list(sets))])


def test_an_rllib_file_is_translated_and_what_is_dropped_is_named(tmp_path, caplog):
    config = load(tmp_path, "rllib.yaml", RLLIB)
    assert (config.trainer, config.algorithm, config.timesteps) == ("rllib", "ppo", 500_000)
    assert (config.env.path, config.env.instances) == (str(Path("game.x86_64").resolve()), 2)
    renamed = {"lambda_": 0.9, "minibatch_size": 64, "num_epochs": 3, "vf_clip_param": 1e30}
    assert config.hyperparameters == {**renamed, "model": {"fcnet_hiddens": [32]}}
    (message,) = caplog.messages
    assert all(name in message for name in ("time_total_s", "speedup", "model.use_lstm"))


def test_a_zoo_entry_is_chosen_by_name_and_its_dicts_are_read(tmp_path, caplog):
    config = load(tmp_path, "ppo.yml#Walker-v1", ZOO)
    network = {"log_std_init": -2, "activation_fn": "relu", "net_arch": {"pi": [32], "vf": [16]}}
    assert config.hyperparameters == {"clip_range": "lin_0.3", "policy_kwargs": network}
    assert config.timesteps == 200_000 and config.normalize
    assert "policy_kwargs.optimizer_class, n_envs" in caplog.text
    bare = "policy: MlpPolicy\nn_timesteps: 9\nnoise_std: 0.3\ntrain_freq: [1, episode]"
    config = load(tmp_path, "td3.yml", bare)
    assert (config.algorithm, config.normalize) == ("td3", False)
    assert config.hyperparameters == {"action_noise": 0.3}


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("ppo.yml", ZOO, "It has: Walker-v1, Runner-v1."),
        ("ppo.yml#Runner-v1", ZOO, "line 12: hyperparameters.gamma is 2"),
        ("ppo.yml#Walker-v1", ZOO.replace("-2", "open('made', 'w')"), "Nothing in a config is run"),
        ("rllib.yaml", RLLIB.replace("iter: 3", "iter: 0"), "line 12: hyperparameters.num_epochs"),
    ],
)
def test_their_mistakes_are_still_refused(tmp_path, monkeypatch, name, text, words):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ConfigError) as caught:
        load(tmp_path, name, text)
    assert words in str(caught.value) and not (tmp_path / "made").exists()


def test_a_misspelt_flag_is_not_dropped_with_the_files_leftovers(tmp_path):
    with pytest.raises(ConfigError, match="Did you mean gamma"):
        load(tmp_path, "ppo.yml#Walker-v1", ZOO, "hyperparameters.gama=0.5")


def test_old_flags_become_ours_and_never_reuse_a_folder(tmp_path):
    (tmp_path / "test").mkdir()
    old = "--trainer rllib --config_file=a.yaml --viz --seed 3 --experiment_dir"
    assert translate([*old.split(), str(tmp_path), "--experiment_name=test"]) == [
        *("train", "--config=a.yaml", "--set=trainer=rllib", "--watch"),
        *(f"--run-dir={tmp_path / 'test-2'}", "--seed", "3"),
    ]
    for flags, words in (("--inference", "gdrl eval"), ("--restore=a.zip", "cannot be resumed")):
        with pytest.raises(ConfigError, match=words):
            translate(["train", flags])
