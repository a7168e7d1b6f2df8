"""Reads stable-retro's .bk2 movies, so that they can be played as demonstrations."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from gdrl.bridge.errors import ConfigError
from gdrl.engine_plugin.emulators.machine import Machine, Pad, import_emulator
from gdrl.engine_plugin.emulators.profile import Profile

#: Enough for any macro to be recognised.
_LOOKAHEAD_FRAMES = 600


@dataclass(frozen=True)
class Movie:
    """Holds a recording: a saved state, and the buttons of each frame after it."""

    path: str
    state: bytes
    frames: list[Pad]

    @classmethod
    def read(cls, path: str, profile: Profile, machine: Machine) -> Movie:
        if profile.emulator != "retro":
            raise ConfigError(f"{path} is a movie for retro, not for {profile.emulator}.")
        movie = _open(path)
        if profile.game and _title(movie.get_game()) != _title(profile.game):
            raise ConfigError(f"{path} is a movie of {movie.get_game()}, not of {profile.game}.")
        movie.step()  # Its first frame is the reset's.
        frames: list[Pad] = []
        while movie.step():
            buttons = enumerate(machine.buttons)
            frames.append({name: 1 for at, name in buttons if name and movie.get_key(at, 0)})
        if movie.players != 1 or not movie.get_state() or not frames:
            raise ConfigError(f"{path} needs one player, a state to start from, and some frames.")
        return cls(path, movie.get_state(), frames)

    def upcoming(self, at: int) -> Sequence[Pad]:
        return self.frames[at : at + _LOOKAHEAD_FRAMES] or [{}]

    def require(self, frames: Sequence[Pad], at: int) -> None:
        own = self.frames[at : at + len(frames)]
        for number, (played, recorded) in enumerate(zip(frames, own, strict=False), at):
            if played != recorded:
                raise ConfigError(
                    f"In frame {number:,}, {self.path} holds {'+'.join(recorded) or 'no button'}, "
                    "which the profile's actions cannot do there.\nAdd --set env.action_repeat=1 "
                    "if its buttons change within a step, or leave out the profile."
                )


def game_of(path: str) -> str:
    return str(_open(path).get_game())


def _title(game: str) -> str:
    """Movies of Gym Retro name games without a version."""
    return game.lower().removesuffix("-v0")


def _open(path: str) -> Any:
    retro = import_emulator("stable_retro", "retro")
    try:
        return retro.Movie(path)
    except RuntimeError:
        raise ConfigError(f"{path} is missing, damaged, or not a .bk2 movie.") from None
