"""Drives a build through Godot RL Agents' own SB3 wrapper. versus.py runs it with that Python.

incumbent.py step BUILD SECONDS
incumbent.py documented|tuned BUILD SEED RETURN
"""

import socket
import sys
import time

import numpy as np
from godot_rl.wrappers.stable_baselines_wrapper import StableBaselinesGodotEnv
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecMonitor

FIXED_FPS = {"framerate": 60, "speedup": 1}
#: The arguments of its wrapper, and PPO's batch size.
WAYS = {"documented": ({"speedup": 8}, 64), "tuned": ({**FIXED_FPS, "n_parallel": 2}, 512)}


def launch(build: str, **options: int) -> StableBaselinesGodotEnv:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    return StableBaselinesGodotEnv(build, port=port, **options)


def step(build: str, seconds: float) -> None:
    env = launch(build, **FIXED_FPS)
    env.reset()
    actions = np.random.default_rng(0).uniform(-1, 1, (100, env.num_envs, *env.action_space.shape))
    steps, began = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - began) < seconds:
        env.step(actions[steps % 100])
        steps += 1
    print("agent_steps_per_second", steps * env.num_envs / elapsed, flush=True)
    env.close()


def train(way: str, build: str, seed: int, goal: float) -> None:
    """With the settings of its SB3 script, until the last 100 episodes have that mean return."""
    options, batch = WAYS[way]
    env = VecMonitor(launch(build, seed=seed, **options))
    model = PPO("MultiInputPolicy", env, n_steps=32, batch_size=batch, ent_coef=1e-4)

    def go_on(*_: object) -> bool:
        returns = [episode["r"] for episode in model.ep_info_buffer]
        return not returns or sum(returns) < goal * len(returns)

    model.learn(1_000_000, go_on)
    print("reached_at", time.time(), "\nsteps", model.num_timesteps, flush=True)
    env.close()


if __name__ == "__main__":
    job, path, *numbers = sys.argv[1:]
    if job == "step":
        step(path, float(numbers[0]))
    else:
        train(job, path, int(numbers[0]), float(numbers[1]))
