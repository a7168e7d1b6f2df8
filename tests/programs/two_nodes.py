"""Trains on two Ray nodes, and kills one midway. Run it in a namespace that has only loopback.

two_nodes.py FOLDER TRAIN_FLAG...
"""

import contextlib
import os
import subprocess
import sys
from pathlib import Path

import psutil

sys.path.insert(0, str(Path(__file__).parents[1]))
from support import GDRL, descendants, gdrl, metrics, wait_until

# Ray would swap 127.0.0.1 for an address that it finds by routing.
folder, address = Path(sys.argv[1]), "127.0.0.2:6399"
(folder / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
os.environ.update(HOME=str(folder), RAY_USAGE_STATS_ENABLED="0")
os.environ.update(RAY_health_check_period_ms="500", RAY_health_check_initial_delay_ms="0")
ray = Path(sys.executable).with_name("ray")
subprocess.run([ray, "get-auth-token", "--generate"], check=True, capture_output=True)


def start_node(name, *flags):
    common = ["--block", "--node-ip-address=127.0.0.2", f"--object-store-memory={1 << 29}"]
    variables = os.environ | {"GDRL_CACHE": str(folder / name), "PYTHONUNBUFFERED": "1"}
    with (log := folder / f"{name}.log").open("w") as output:
        node = subprocess.Popen(
            [ray, "start", *common, *flags], env=variables, stdout=output, stderr=output
        )
    wait_until(lambda: "Ray runtime started" in log.read_text() or node.poll(), 120)
    assert node.poll() is None, log.read_text()
    return node


def kill(processes):
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()


def seeds_on(node):
    seeds = []
    for process in descendants(node.pid):
        with contextlib.suppress(psutil.Error):
            seeds += filter(None, [process.environ().get("GDRL_SEED")])
    return seeds


try:
    head = start_node("head", "--head", "--port=6399", "--num-cpus=2", "--include-dashboard=false")
    worker = start_node("worker", f"--address={address}", "--num-cpus=1")
    job = ["train", "--ray-address", address, "--set", "trainer=rllib", *sys.argv[2:]]
    assert "has 3 free" in gdrl(*job, "--instances", 4, "--run-dir", folder / "greedy", code=1)
    run = folder / "run"
    trainer = subprocess.Popen([*GDRL, *job, "--instances=3", "--timesteps=1e8", "--run-dir", run])
    wait_until(lambda: (run / "metrics.jsonl").exists() and metrics(run), 180)
    assert len(seeds_on(worker)) == 1 and len({*seeds_on(head), *seeds_on(worker)}) == 3
    assert all(any(folder.glob(f"{name}/builds/*/*.pck")) for name in ("head", "worker"))

    kill([*descendants(worker.pid), psutil.Process(worker.pid)])
    wait_until(lambda: [line["runners"] for line in metrics(run)[-2:]] == [2, 2], 180)
    spare = start_node("spare", f"--address={address}", "--num-cpus=1")
    wait_until(lambda: metrics(run)[-1]["runners"] == 3 and seeds_on(spare), 180)
    wait_until(lambda: metrics(run)[-1]["episode_return"] > 0.65, 120)
    trainer.terminate()
    assert trainer.wait(90) == 130 and (run / "policy.onnx").exists()
    wait_until(lambda: not seeds_on(head) and not seeds_on(spare), 30)
finally:
    kill(descendants())
