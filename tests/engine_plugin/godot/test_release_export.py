"""Orchard and its bot, as a player gets them."""

import json
import os
import re
import shutil
import socket
import subprocess

import pytest
from support import GAMES, gdrl

from gdrl.bridge.errors import LaunchError
from gdrl.bridge.process import godot
from gdrl.envs import catalog
from gdrl.wrappers.gym import GameEnv


def has_scripts(build, folder):
    script = rf"addons/gdrl/{folder}/[\w/]+\.gdc".encode()
    return re.search(script, build.with_suffix(".pck").read_bytes()) is not None


def test_the_bot_has_strengths_pauses_and_hands_over_and_no_trainer_gets_in(editor, tmp_path):
    project = catalog.example("orchard").copy_to(tmp_path / "orchard")
    trainable, shipped = tmp_path / "ours.x86_64", tmp_path / "shipped.x86_64"
    godot.skip_import(project)
    assert "To train it" in gdrl("build", project, "-o", trainable, "--release", "--for-training")
    with GameEnv(trainable, scene="res://train.tscn") as env:
        assert env.reset()[0]["position"][0] == 0.5
    shutil.copy(GAMES / "visitor.gd", project)
    with (project / "project.godot").open("a") as settings:
        settings.write('\n[autoload]\nVisitor="*res://visitor.gd"\n')
    godot.skip_import(project)
    assert "It takes no trainer" in gdrl("build", project, "-o", shipped, "--release")
    for part, is_for_training in {"runtime": False, "link": True, "sandbox": True}.items():
        assert has_scripts(trainable, part) and has_scripts(shipped, part) != is_for_training
    assert not has_scripts(shipped, "inspector") and not has_scripts(trainable, "editor")
    with socket.create_server(("127.0.0.1", 0)) as trainer:
        address = {"GDRL_HOST": "127.0.0.1", "GDRL_PORT": str(trainer.getsockname()[1])}
        output = subprocess.check_output(
            [shipped, "--headless", "--fixed-fps", "60"],
            env=os.environ | address | {"GDRL_SEED": "1", "GDRL_SCENE": "res://train.tscn"},
            stderr=subprocess.STDOUT,
            text=True,
            timeout=200,
        )
        trainer.setblocking(False)
        with pytest.raises(BlockingIOError):
            trainer.accept()
    assert "ERROR: gdrl" not in output and "WARNING: gdrl" not in output, output
    found = json.loads(output.split("ANSWER ")[1].splitlines()[0])
    assert found.pop("Easy") < found.pop("Medium") < found.pop("Hard")
    assert found == {
        "held": ["human", 60],
        "idle": ["human", 60],
        "handed_back": ["model", True],
        "paused": [True, True],
        "resumed": [True, True],
    }
    with pytest.raises(LaunchError, match=r"takes no trainer(?s:.*)--release --for-training"):
        GameEnv(shipped)
