"""`gdrl doctor`."""

import json
import os
import socket

import pytest
from support import gdrl

from gdrl.bridge.process import godot
from gdrl.bridge.process.locations import usual_editors


def findings(*flags, code=0, **variables):
    answer = gdrl("doctor", "--json", *flags, code=code, env=os.environ | variables)
    return {finding["subject"]: finding for finding in json.loads(answer)["findings"]}


def test_a_machine_that_exports_and_trains_has_no_fault(lab, editor):
    found = findings()
    assert {found[name]["level"] for name in ("Godot", "templates", "sb3", "rllib")} == {"ok"}
    assert godot.version_of(editor) in found["Godot"]["text"] and "command" not in found


@pytest.mark.skipif(any(usual_editors()), reason="gdrl would find the Godot that is installed")
def test_each_problem_has_its_remedy(tmp_path):
    (tmp_path / "godot_rl-0.8.2.dist-info").mkdir()
    (tmp_path / "godot_rl-0.8.2.dist-info" / "METADATA").write_text("Version: 0.8.2\n")
    (tmp_path / "sb3_contrib.py").write_text("raise OSError('DLL load failed')")
    bare = {"GODOT": "", "PATH": "", "GDRL_CACHE": str(tmp_path), "PYTHONPATH": str(tmp_path)}
    with socket.create_server(("127.0.0.1", 0)) as taken:
        found = findings("--port", taken.getsockname()[1], code=1, **bare)
    remedies = {"Godot": "gdrl godot install", "port": "--port", "command": "uninstall godot-rl"}
    assert all(words in found[name]["remedy"] for name, words in remedies.items())
    assert "DLL load failed" in found["sb3"]["text"]
