"""Applies a profile's rules to an emulator, which makes it an environment."""

from __future__ import annotations

import random
from collections.abc import Mapping, Sequence
from typing import Any

import msgpack
import numpy as np

from gdrl.bridge.batch import Arrays
from gdrl.engine_plugin.emulators.conditions import Condition, Values
from gdrl.engine_plugin.emulators.controls import Action, Controls
from gdrl.engine_plugin.emulators.machine import Machine, Pad, ProfileFile
from gdrl.engine_plugin.emulators.memory import Memory
from gdrl.engine_plugin.emulators.movie import Movie
from gdrl.engine_plugin.emulators.observations import ObservationBuilder
from gdrl.engine_plugin.emulators.profile import Reward, Wait

DEFAULT_WAIT_FRAMES = 3600
#: `press` holds its buttons for this many frames, and lets go for as many.
TAP_FRAMES = 4


class ProfiledGame:
    """Gives an emulator Gymnasium's interface, with the profile's rewards and endings."""

    def __init__(
        self, file: ProfileFile, machine: Machine, frame_skip: int, keys: set[str]
    ) -> None:
        self.machine, self.frame_skip = machine, frame_skip
        self._file, self._profile, self._keys = file, file.profile, keys
        self._memory = Memory(file.profile.memory)
        self._controls = Controls(file.profile, frame_skip)
        action_width = self._controls.width
        self._observations = ObservationBuilder(file.profile.observations, machine, action_width)
        self.observation_space, self.action_space = self._observations.space, self._controls.space
        self._no_action = np.zeros(action_width, np.float32)
        self._movie: Movie | None = None
        self._steps = self._frame = 0
        self._obs: Arrays = {}
        self._values = self._read()
        self._wait(file.profile.start.boot, ("start", "boot"))
        self._start = machine.save()

    def reset(self, *, seed: int, options: Mapping[str, Any] | None) -> tuple[Arrays, Values]:
        params, rng = options or {}, random.Random(seed)
        self._use_movie(params.get("movie"))
        self.machine.begin(self._movie.state if self._movie else self._start, params, rng)
        if not self._movie and (idle := rng.randint(0, self._profile.start.idle_frames)):
            self.machine.run([{}] * idle)
        self._steps, self._frame, self._values = 0, 0, self._read()
        self._obs = self._observations.observe(self._values, self._no_action, None)
        return self._obs, self._values

    def step(self, action: Action) -> tuple[Arrays, float, bool, bool, Mapping[str, Any]]:
        profile, before = self._profile, self._values
        self._run(self._controls.frames(action))
        paid = [(rule, _reward_for(rule, self._values, before)) for rule in profile.rewards]
        ended, past = self._holds(profile.end, before), self._obs
        if profile.rounds and not ended and self._holds(profile.rounds.over, before):
            # Health is refilled between rounds, which must not count. A win may be noted then.
            over, past = self._values, {}
            ended = self._wait(profile.rounds.next, ("rounds", "next"), profile.end)
            event_rules = (rule for rule in profile.rewards if rule.when)
            paid += [(rule, _reward_for(rule, self._values, over)) for rule in event_rules]
        self._steps += 1
        truncated = self._steps == profile.max_steps or self._holds(profile.truncate, before)
        truncated = truncated or bool(self._movie and self._frame >= len(self._movie.frames))
        shows_action = profile.observations.last_action
        last = self._controls.encode(action) if shows_action else self._no_action
        self._obs = self._observations.observe(self._values, last, past or None)
        stats = {"stats": self._stats(before)} if ended or truncated else {}
        info = {**self._values, **stats, **_terms(paid)}
        return self._obs, sum(value for _, value in paid), ended, truncated, info

    def get_action(self) -> Action:
        if self._movie:
            return self._controls.nearest(self._movie.upcoming(self._frame))
        return self._controls.from_keyboard(self._keys)

    def render(self) -> np.ndarray:
        return np.asarray(self.machine.screen())

    def save_state(self) -> bytes:
        obs = {key: values.tobytes() for key, values in self._obs.items()}
        own = [self._steps, self._frame, self._values, obs, self._movie and self._movie.path]
        return bytes(msgpack.packb([self.machine.save(), *own]))

    def load_state(self, state: bytes) -> None:
        saved, self._steps, self._frame, self._values, obs, movie = msgpack.unpackb(state)
        self.machine.load(saved)
        self._use_movie(movie)
        self._obs = {
            key: np.frombuffer(obs[key], space.dtype).reshape(space.shape or ())
            for key, space in self.observation_space.items()
        }

    def close(self) -> None:
        self.machine.close()

    def _use_movie(self, path: str | None) -> None:
        if path != (self._movie and self._movie.path):
            self._movie = Movie.read(path, self._profile, self.machine) if path else None

    def _read(self) -> Values:
        return self.machine.values() | self._memory.decode(self.machine.peek())

    def _run(self, frames: Sequence[Pad]) -> None:
        if self._movie:
            self._movie.require(frames, self._frame)
        self.machine.run(frames)
        self._frame, self._values = self._frame + len(frames), self._read()

    def _holds(self, condition: Condition | None, before: Values) -> bool:
        return condition is not None and condition.holds(self._values, before)

    def _wait(
        self, waits: Sequence[Wait], at: tuple[str, str], end: Condition | None = None
    ) -> bool:
        """Plays a profile's scripted waits. Returns True if `end` came true meanwhile."""
        for index, wait in enumerate(waits):
            before = self._values
            for frame in range(limit := wait.frames or DEFAULT_WAIT_FRAMES):
                if self._holds(wait.until, before):
                    break
                before, tapped = self._values, wait.press * (frame // TAP_FRAMES % 2 == 0)
                self._run([dict.fromkeys(wait.hold + tapped, 1)])
                if self._holds(end, before):
                    return True
            if wait.until and not self._holds(wait.until, before):
                now = ", ".join(f"{name} is {self._values[name]}" for name in wait.until.names)
                raise self._file.mistake(
                    f"`{wait.until.text}` did not come true within {limit:,} frames: {now}.\n"
                    "Check the address and the buttons, or raise `frames`.",
                    *(*at, index),
                )
        return False

    def _stats(self, before: Values) -> Values:
        return {
            name: self._values[stat] if isinstance(stat, str) else self._holds(stat, before)
            for name, stat in self._profile.stats.items()
        }


def _terms(paid: list[tuple[Reward, float]]) -> dict[str, Values]:
    terms: dict[str, float] = {}
    for rule, value in paid:
        if rule.name:
            terms[rule.name] = terms.get(rule.name, 0.0) + value
    return {"reward_terms": terms} if terms else {}


def _reward_for(rule: Reward, now: Values, before: Values) -> float:
    if rule.when:
        return rule.times * rule.when.holds(now, before)
    if rule.value:
        return rule.times * now[rule.value]
    name = rule.change or rule.rise or rule.fall or ""
    change = (now[name] - before[name]) * (-1 if rule.fall else 1)
    return rule.times * (change if rule.change else max(change, 0))
