"""Steps a Godot RL Agents build through its own SB3 wrapper, forced to --fixed-fps.

speed.py runs this with that tool's Python: incumbent.py BUILD SECONDS
"""

import socket
import subprocess
import sys
import threading
import time

import numpy as np
from godot_rl.wrappers.stable_baselines_wrapper import StableBaselinesGodotEnv


def main(build: str, seconds: float) -> None:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    flags = ["--headless", "--disable-render-loop", "--fixed-fps", "60", "--speedup=1"]
    games: list[subprocess.Popen[bytes]] = []
    # The game dials once, so it must start after the wrapper has begun to listen.
    command = [build, *flags, f"--port={port}"]
    threading.Timer(1, lambda: games.append(subprocess.Popen(command))).start()
    try:
        env = StableBaselinesGodotEnv(port=port)
        env.reset()
        actions = np.random.default_rng(0).uniform(-1, 1, (1000, env.num_envs, 2))
        steps, began = 0, time.perf_counter()
        while (elapsed := time.perf_counter() - began) < seconds:
            env.step(actions[steps % 1000])
            steps += 1
        print("agent_steps_per_second", steps * env.num_envs / elapsed, flush=True)
        env.close()
    finally:
        for game in games:
            game.kill()
            game.wait()


if __name__ == "__main__":
    main(sys.argv[1], float(sys.argv[2]))
