"""Records a movie of Airstriker into the working folder, and prints what it earned."""

import numpy as np
import stable_retro

env = stable_retro.make("Airstriker-Genesis-v0", render_mode=None, record=".")
env.reset()
earned = 0
for frame in range(1200):
    held = {"B"} if frame % 8 < 4 else {"LEFT"} if frame < 40 else set()
    obs, reward, *_ = env.step(np.array([name in held for name in env.buttons]))
    earned += reward
env.stop_record()
print(earned)
