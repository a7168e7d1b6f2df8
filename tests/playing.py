"""Runs the test game's `diary` case with policies and no trainer."""

import json
import os
import subprocess

import numpy as np
import pytest

from gdrl.training.export.policy_file import PolicyFile

HUMAN, INFERENCE = {"control_mode": 1}, {"control_mode": 3}


def play(lab, policy, sync=(), params=(), **agents):
    """Runs a build or a command. Gives its output, and each agent's heuristic and notes."""
    setup = {
        "Sync": {"control_mode": 2, "onnx_model_path": str(policy), **dict(sync)},
        "params": {"case": "diary", "agents": 2, **dict(params)},
    }
    output = subprocess.check_output(
        [*np.atleast_1d(lab), "--headless", "--fixed-fps", "60"],
        env=os.environ | {"LAB": json.dumps(setup | agents)},
        stderr=subprocess.STDOUT,
        text=True,
        timeout=100,
    )
    assert "SCRIPT ERROR" not in output and "leaked" not in output, output
    return output, json.loads(output.split("ANSWER ")[1].splitlines()[0])


def assert_played_by(path, notes):
    policy, memory = PolicyFile.load(path), None
    for note in notes:
        memory = policy.empty_memory(1) if note["n_steps"] == 0 else memory
        obs = {
            space.key: np.reshape(note["obs"][space.key], (1, *space.shape)).astype(
                np.int64 if space.choices else np.float32
            )
            for space in policy.spec.observations
        }
        expected, memory = policy.decide(obs, memory)
        assert type(note["action"]["tool"]) is int
        for key, value in note["action"].items():
            assert value == pytest.approx(expected[key][0].tolist(), abs=1e-4)
