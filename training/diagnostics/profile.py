"""Finds what inside a Godot game takes the time, by the addon's profiler."""

from __future__ import annotations

import contextlib
import dataclasses
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gdrl.bridge.errors import GameError
from gdrl.bridge.pool import Pool
from gdrl.bridge.process.launcher import Game
from gdrl.bridge.wire import godot_json
from gdrl.training.config.schema import Config
from gdrl.training.rollout.collector import Collector
from gdrl.training.rollout.players import random_player

_ADVICE = {
    "physics": "Fewer bodies, simpler shapes, narrower collision masks, or a lower tick rate.",
    "scripts": "Do less in _process() and _physics_process(), first in the scripts above.",
    "animation": "In the training scene, turn off the animations and particles that are only seen.",
    "sensors": "Fewer or shorter rays, smaller grids and cameras, or a higher action repeat.",
    "reloads": "Longer episodes, a lighter scene, or on_episode_begin() in place of a reload.",
    "addon": "A higher action repeat, or less work in set_action() and on_episode_begin().",
    "engine": "In the training scene, turn off the interface, tweens, sounds and unused nodes.",
}


@dataclass(frozen=True)
class GameProfile:
    #: Of the game's time, largest first. They add up to 1.
    parts: dict[str, float]
    #: How the share of "scripts" divides among their files.
    scripts: dict[str, float]

    @property
    def advice(self) -> str:
        return _ADVICE[next(iter(self.parts))]


def profile(config: Config, target: Path, seconds: float) -> GameProfile | None:
    """Plays one instance at random. Returns None if its addon is too old to be profiled."""
    rng = np.random.default_rng(config.seed)
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "profile.json")
        game = dataclasses.replace(Game.at(target), variables={"GDRL_PROFILE": str(file)})
        options = config.pool_options(instances=1, max_restarts=0)
        # The profiler changes the order of nodes, which a game may not survive.
        with contextlib.suppress(GameError), Pool(game, options) as pool:
            play = Collector(pool, [random_player(one, rng) for one in pool.spec.policies]).play()
            next(play)
            deadline = time.monotonic() + seconds
            while next(play) and time.monotonic() < deadline:
                pass
        return _shares(godot_json.loads(file.read_text("utf-8"))) if file.exists() else None


def _shares(times: dict[str, float]) -> GameProfile:
    total, parts, scripts = sum(times.values()) or 1, dict.fromkeys(_ADVICE, 0.0), {}
    for name, own in Counter(times).most_common():
        part = "addon" if name.startswith("res://addons/gdrl/") else name
        if part not in parts:
            part, scripts[name] = "scripts", own / total
        parts[part] += own / total
    return GameProfile(dict(Counter(parts).most_common()), scripts)
