"""A file from someone else does not choose the program that gdrl starts."""

import dataclasses
import shutil

import pytest
from support import GAMES, ROOT, gdrl

from gdrl.bridge.errors import ConfigError
from gdrl.training import evaluate, train
from gdrl.training.demos.recordings import Recording
from gdrl.training.demos.replay import replay


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("GDRL_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def theirs(tmp_path):
    """A game that leaves a file behind as soon as it is started."""
    source = (GAMES / "python" / "corridor.py").read_text()
    (game := tmp_path / "theirs.py").write_text(f"open(__file__ + '.ran', 'w').close()\n{source}")
    return game


def test_a_recording_starts_only_a_game_that_the_user_has_named(theirs, tmp_path):
    gdrl("record", "--env-path", theirs, "--episodes", 1, "-o", tmp_path)
    file, ran = tmp_path / "episode-000001.npz", tmp_path / "theirs.py.ran"
    assert replay(file, [], False, None).level == "ok"
    shutil.rmtree(tmp_path / "cache"), ran.unlink()
    assert f"add this once: --env-path {theirs}" in gdrl("replay", file, code=1).replace('"', "")
    assert not ran.exists()
    assert "bit for bit" in gdrl("replay", file, "--env-path", theirs)
    assert replay(file, [], False, None).level == "ok"


@pytest.mark.parametrize(
    ("env", "words"),
    [
        ({"args": ["--run", "x"]}, "--game-arg --run --game-arg x"),
        ({"user_data": "saves"}, "--user-data saves"),
        ({"scene": "res://../theirs.tscn"}, "--scene res://../theirs.tscn"),
    ],
)
def test_nor_does_it_choose_how_a_known_game_starts(tmp_path, env, words):
    stored = Recording.load(ROOT / "tests" / "stored" / "recording-format-1.npz")
    settings = stored.settings | {"env": stored.settings["env"] | env}
    dataclasses.replace(stored, settings=settings).save(tmp_path / "theirs.npz")
    with pytest.raises(ConfigError, match=f"add this once: {words}$"):
        replay(tmp_path / "theirs.npz", [], False, None)


def test_nor_does_a_run(theirs, tmp_path):
    brief = {"instances": 1, "hyperparameters": {"n_steps": 16}}
    run = train(theirs, run_dir=tmp_path / "run", timesteps=16, **brief)
    shutil.rmtree(tmp_path / "cache"), (ran := tmp_path / "theirs.py.ran").unlink()
    with pytest.raises(ConfigError, match="add this once: --env-path"):
        evaluate(run / "policy.onnx")
    with pytest.raises(ConfigError, match="add this once: --env-path"):
        train(run_dir=run, resume=True, timesteps=32)
    for words in (["record", run, "-o", tmp_path], ["export", run, "--difficulties"]):
        assert "add this once: --env-path" in gdrl(*words, code=1)
    assert not ran.exists()
    assert evaluate(run, theirs, episodes=1) == evaluate(run, episodes=1)
