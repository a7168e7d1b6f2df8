"""A game with no base class. Its params choose a fault."""

import random
import struct

import numpy as np
from gymnasium import spaces

from gdrl.engine_plugin.python import serve


class Corridor:
    observation_space = spaces.Dict(place=spaces.Box(-99, 99, (2,)), steps=spaces.Discrete(20))
    action_space = spaces.Discrete(3, start=-1)

    def reset(self, *, seed, options):
        self.options = options or {}
        self.place, self.steps = self.options.get("start", random.random()), 0
        return self.obs(), {"options": self.options}

    def step(self, action):
        self.place += action + random.random() / 10
        self.steps += 1
        fault = self.options.get("fault") if self.steps == 3 else None
        if fault == "old":
            return self.obs(), 0, False, {}
        reward = 1 / (fault != "raises")
        info = {"stats": {"moved": abs(action)}, "odd": {1}}
        return self.obs(fault), reward, abs(self.place) > 3, self.steps == 12, info

    def obs(self, fault=None):
        place = {"shape": [1, 2, 3], "nan": [np.nan, 0]}.get(fault, [self.place, -self.place])
        return {"place": place, "steps": self.steps}

    def get_action(self):
        return 1

    def render(self):
        return np.full((30, 40, 3), [255, 20 * self.steps, 0], np.uint8)

    def save_state(self):
        return struct.pack("dq", self.place, self.steps)

    def load_state(self, state):
        self.place, self.steps = struct.unpack("dq", state)


serve(Corridor(), tick_rate=10)
