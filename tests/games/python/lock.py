"""A lock with a code of nine digits. A wrong one ends the episode, and only the last one pays."""

import numpy as np
from gymnasium import spaces

from gdrl.engine_plugin.python import serve

CODE = [2, 0, 3, 1, 3, 0, 2, 1, 0]


class Lock:
    observation_space = spaces.Dict(digit=spaces.Box(0, 1, (len(CODE) + 1,)))
    action_space = spaces.Discrete(4)

    def reset(self, *, seed, options):
        self.digit = 0
        return self.obs(), {}

    def step(self, action):
        is_right = action == CODE[self.digit]
        self.digit += is_right
        is_open = self.digit == len(CODE)
        return self.obs(), float(is_open), is_open or not is_right, False, {}

    def obs(self):
        return {"digit": np.eye(len(CODE) + 1)[self.digit]}


serve(Lock())
