"""The stream of JSON events, and how another program stops a command."""

import json
import subprocess
import sys

import pytest
from support import GDRL, descendants, gdrl, guess, is_alive, metrics, says, wait_until

from gdrl.bridge import versions
from gdrl.training.run.folder import RunFolder


def events_of(*words):
    done = subprocess.run([*GDRL, "--events", *map(str, words)], capture_output=True, text=True)
    return done.returncode, [json.loads(line) for line in done.stdout.splitlines()]


def test_training_is_told_in_events_alone_and_a_line_on_stdin_stops_it(lab, spawn, tmp_path):
    run, parent = tmp_path / "runs" / "ä b", spawn(sys.executable, "-c", "input()", stdin=-1)
    words = ["--events", "--parent", parent.pid, *guess(lab, run), "--timesteps", "1e7"]
    trainer = spawn(*GDRL, *words, stdin=-1, stderr=subprocess.DEVNULL)
    says(trainer, '"metrics"', 4)
    trainer.stdin.write(b"stop\r\n"), trainer.stdin.flush()
    assert trainer.wait(60) == 130
    first, started, *rest, last = map(json.loads, trainer.log.read_text().splitlines())
    assert first == {"event": "version", "gdrl": versions.installed(), "format": 1}
    assert (started["run"], started["step"], started["timesteps"]) == (str(run), 0, 10**7)
    lines = [event["metrics"] | {"format": 1} for event in rest if event["event"] == "metrics"]
    assert lines == metrics(run) and any(event.get("total") == 10**7 for event in rest)
    step, policies = RunFolder(run).steps_done(), [str(run / "policy.onnx")]
    assert {"format": 1, "step": step, **last.pop("score")} == json.loads(
        (run / "score.json").read_text()
    )
    assert last == {
        "event": "finished",
        "run": str(run),
        "step": step,
        "complete": False,
        "policies": policies,
    }

    (broken := tmp_path / "runs" / "broken").mkdir()
    (broken / "metrics.jsonl").touch(), (broken / "checkpoints").mkdir()
    RunFolder(broken).checkpoint_at(5).touch()
    _, (_, warning, result) = events_of("runs", run.parent)
    assert "broken is left out" in warning["text"]
    assert [(own["run"], own["step"]) for own in result["runs"]] == [(str(run), step)]
    assert result["runs"][0]["episode_return"] == lines[-1]["episode_return"]
    assert "holds no run" in gdrl("runs", tmp_path / "none")


@pytest.mark.slow
def test_the_end_of_the_parent_saves_the_run_and_leaves_no_process(lab, spawn, tmp_path):
    run, parent = tmp_path / "run", spawn(sys.executable, "-c", "input()", stdin=-1)
    words = ["--parent", parent.pid, *guess(lab, run), "--timesteps", "1e7"]
    trainer = spawn(*GDRL, *words, stdin=subprocess.DEVNULL)
    says(trainer, "steps/s")
    children = descendants(trainer.pid)
    parent.kill()
    assert trainer.wait(60) == 130 and (run / "policy.onnx").is_file()
    wait_until(lambda: not any(map(is_alive, children)))


def test_an_error_names_its_scripts_line(project):
    (project / "main.gd").write_text("extends Node\n\nvar = 1\n")
    (project / ".godot" / "gdrl_imported").write_text("")
    code, events = events_of("bench", "--env-path", project)
    assert code == 1 and events[-1]["level"] == "error"
    assert events[-1]["locations"][0] == {"file": "res://main.gd", "line": 3}
