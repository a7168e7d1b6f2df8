"""Configs as people write them."""

import inspect
import itertools

import pytest
from support import gdrl

from gdrl.bridge.errors import ConfigError
from gdrl.cli.options import sources
from gdrl.envs import catalog
from gdrl.training import plan
from gdrl.training.config import memory
from gdrl.training.config.defaults import ALGORITHMS
from gdrl.training.config.sources import combine, from_file
from gdrl.training.learners.sb3.model import CLASSES


@pytest.fixture
def load(tmp_path):
    def read(text, *flags, encoding="utf-8"):
        (tmp_path / "ppo.yaml").write_bytes(text.encode(encoding))
        return combine([from_file(tmp_path / "ppo.yaml"), *flags])

    return read


@pytest.mark.parametrize("text", ["1e6", "1.0e6", "1_000_000", "!!float 1e6", "'1e6'", "1000000"])
def test_a_count_may_be_written_in_any_usual_way(load, text):
    assert load(f"timesteps: {text}").timesteps == 1_000_000
    if "!" not in text:
        assert combine(sources(None, None, timesteps=text.strip("'"))).timesteps == 1_000_000


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(load, tmp_path, encoding):
    text = "algorithm: PPO\nenv:\n  path: builds\\größe.exe\nhyperparameters:\n  gamma: &g 9e-1\n"
    config = load((text + "  gae_lambda: *g\n").replace("\n", "\r\n"), encoding=encoding)
    assert config.env.path == str(tmp_path / "builds" / "größe.exe")
    assert config.hyperparameters == {"gamma": 0.9, "gae_lambda": 0.9}


def test_empty_files_and_headings_mean_the_defaults(load):
    assert load("") == load("# nothing\n") == load("env:\n  params:\nhyperparameters:\n")
    assert load("algorithm:\nseed:  # none yet\n") == load("")


def test_a_tilde_means_home_in_configs_and_flags(load, tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    assert load("env: {path: ~/game}").env.path == str(tmp_path / "game")
    assert load("env: {path: ~nobody here}").env.path == str(tmp_path / "~nobody here")
    assert str(tmp_path / "game") in gdrl(
        "train", "--config=~/ppo.yaml", "--run-dir", "~/run", "--env-path", "~/game", code=1
    )


def test_flags_win_over_the_file_key_by_key(load):
    flags = sources(
        ["a.b=[1, 2]", "name=x=y"], ["hyperparameters.learning_rate=lin_2.5e-4"], example="chase"
    )
    config = load("env: {path: game, params: {kept: 1}}\nhyperparameters: {gamma: 0.5}", *flags)
    assert (config.env.path, config.env.example) == (None, "chase")
    assert config.env.params == {"kept": 1, "a.b": [1, 2], "name": "x=y"}
    assert config.hyperparameters == {"learning_rate": "lin_2.5e-4", "gamma": 0.5}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("seed: 1\ntimestep: 5", "line 2: timestep is not a setting. Did you mean timesteps?"),
        ("env:\n  instance: 2", "line 2: env.instance is not a setting. Did you mean instances?"),
        ("learning_rate: 1", "Did you mean hyperparameters.learning_rate?"),
        ("hyperparameters:\n  gamma: 1\n  batchsize: 8", "line 3: hyperparameters.batchsize is"),
        ("hyperparameters: {policy_kwargs: {net_ark: [8]}}", "Did you mean net_arch?"),
        ("hyperparameters: {policy_kwargs: {net_arch: {pi: [8]}}}", "also needs vf"),
        ("hyperparameters: {gamma: '0,9'}", "gamma is '0,9', but should be a valid number"),
        ("timesteps: 1.5", "line 1: timesteps is 1.5, but should be a valid integer"),
        ("timesteps: true", "should be a number"),
        ("seed: 1\nseed: 2", 'line 2: while constructing a mapping, found duplicate key "seed"'),
        ("algorithm: trpo", "should be one of ppo, a2c, sac, td3, dqn"),
        ("env:\n\tinstances: 2", "Indent with spaces"),
        ('env: {path: "C:\\Users\\me"}', "single quotes"),
        ('env: {path: "new\\table.exe"}', "line 1: the path 'new\\table.exe' has a control"),
        ("seed: !!python/object/apply:os.getpid []", "could not determine a constructor"),
        ("algorithm:\xa0ppo\nseed: 1", "no-break space"),
        ("timesteps:5", "space included"),
        ("hyperparameters: {exploration_step: 1}", "Did you mean exploration_steps?"),
        ("algorithm: dqn\nhyperparameters: {n_epochs: 1}", "line 2: hyperparameters.n_epochs is"),
        ("env: &a {params: *a}", "nested too deeply"),
    ],
)
def test_a_mistake_is_named_with_its_line(load, text, words):
    with pytest.raises(ConfigError) as caught:
        load(text)
    assert words in str(caught.value)


@pytest.mark.parametrize(
    ("text", "ending"),
    [
        ("".join(f"key{at}: 1\n" for at in range(300)), "There are 292 more mistakes."),
        ("".join(f"key{at}: 1\n" for at in range(20_000)), "more than 10,000 keys and values."),
        (f"seed: [{'1,' * 480_000}]", "more than 10,000 keys and values."),
        (f"env: {'x' * 50_000}", "xxx...."),
    ],
    ids=["300 keys", "20,000 keys", "long list", "long text"],
)
def test_a_huge_config_gets_a_short_refusal(load, text, ending):
    with pytest.raises(ConfigError) as caught:
        load(text)
    assert str(caught.value).endswith(ending) and len(str(caught.value)) < 4000


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("hyperparameters.policy_kwargs.net_arch=[64000, 64000]", "8,192,512,002 weights"),
        ("hyperparameters.policy_kwargs.net_arch={pi: [8], vf: [64000, 64000]}", "163 GB"),
        ("hyperparameters.policy_kwargs.lstm_hidden_size=64000", "this machine has 16.0 GB"),
        ("policies.p.hyperparameters.model.fcnet_hiddens=[1e9]", "this machine has 16.0 GB"),
        ("hyperparameters.policy_kwargs.net_arch=[5000, 5000]", "a policy may have 16,777,216"),
    ],
)
def test_a_huge_network_is_refused_before_a_game_starts(monkeypatch, tmp_path, setting, words):
    monkeypatch.setattr(memory, "total", lambda: 16 * 10**9)
    with pytest.raises(ConfigError, match=words):
        plan.make(None, sources(None, ["algorithm=recurrent_ppo", setting]), tmp_path)


def test_a_mistake_in_a_flag_names_the_flag(load):
    with pytest.raises(ConfigError, match=r"^--set env.instances=0: "):
        load("env: {instances: 2}", *sources(None, ["env.instances=0"]))


@pytest.mark.parametrize("name", sorted(ALGORITHMS["sb3"].keys() - {"q_lambda"}))
def test_every_hyperparameter_has_sb3s_own_name(name):
    theirs = inspect.signature(CLASSES[name][0]).parameters
    assert set(ALGORITHMS["sb3"][name].settings.model_fields) <= set(theirs)
    assert set(ALGORITHMS["sb3"][name].resolve(16, {})) <= set(
        ALGORITHMS["sb3"][name].settings.model_fields
    )


def test_one_line_moves_an_sb3_config_to_rllib(load):
    text = (
        "hyperparameters: {learning_rate: lin_1e-3, batch_size: 64, policy_kwargs: {net_arch: [8]}}"
    )
    moved = load(f"trainer: rllib\n{text}").hyperparameters
    assert moved == {"lr": "lin_1e-3", "minibatch_size": 64, "model": {"fcnet_hiddens": [8]}}
    flag = sources(None, ["hyperparameters.lr=0.5"])
    assert load(f"trainer: rllib\n{text}", *flag).hyperparameters["lr"] == 0.5
    with pytest.raises(ConfigError, match="appo needs trainer: rllib"):
        load("algorithm: appo")


@pytest.mark.parametrize("example", ["tag", "tictactoe"])
def test_an_examples_two_configs_load_under_either_trainer(load, example):
    for name, trainer in itertools.product(["ppo.yaml", "rllib.yaml"], ["sb3", "rllib"]):
        text = (catalog.example(example).folder / name).read_text()
        config = load(text, *sources(None, [f"trainer={trainer}"]))
        entropy = {"sb3": "ent_coef", "rllib": "entropy_coeff"}[trainer]
        assert config.hyperparameters_of("runner")[entropy] >= 0.01


def test_a_resumed_run_keeps_its_settings_and_gains_no_newer_default():
    ppo, earlier = ALGORITHMS["sb3"]["ppo"], {"learning_rate": 1e-3, "n_steps": 64, "n_epochs": 6}
    assert ppo.resume(earlier, 16, 16, 0) == ppo.resume(earlier, 0, 4, 0) == earlier
    assert ppo.resume(earlier, 16, 32, 0) == earlier | {"n_steps": 32}
