"""Loads a game from a file: reads the profile, starts its emulator, and checks its names."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path

from gdrl.bridge.errors import ConfigError
from gdrl.bridge.process.launcher import is_movie
from gdrl.engine_plugin.emulators import movie
from gdrl.engine_plugin.emulators.coinrun import CoinRun
from gdrl.engine_plugin.emulators.conditions import Condition
from gdrl.engine_plugin.emulators.game import ProfiledGame
from gdrl.engine_plugin.emulators.machine import Machine, ProfileFile
from gdrl.engine_plugin.emulators.mame import Mame
from gdrl.engine_plugin.emulators.memory import Memory
from gdrl.engine_plugin.emulators.n64.machine import Nintendo64
from gdrl.engine_plugin.emulators.profile import Profile, Wait
from gdrl.engine_plugin.emulators.retro import Retro
from gdrl.settings import yaml_file
from gdrl.settings.validation import Keys, Source, suggestion, validated

_MACHINES: dict[str, Callable[[ProfileFile, Sequence[int]], Machine]] = {
    "retro": Retro,
    "coinrun": CoinRun,
    "mame": Mame,
    "n64": Nintendo64,
}


def read(path: Path) -> ProfileFile:
    if is_movie(path):
        values = {"emulator": "retro", "game": movie.game_of(str(path)), "frame_skip": 1}
        source = Source(values, lambda _: str(path))
    else:
        source = yaml_file.read(path, "profile", "emulator: retro")
    if "emulator" not in source.values:
        raise ConfigError(
            f"{path} is not a game's profile, which has a line such as `emulator: retro`.\n"
            "A training config goes after --config."
        )
    return ProfileFile(validated(Profile, source.values, (), [source]), source, path.parent)


def open_game(path: Path, frame_skip: int | None, keys: set[str]) -> ProfiledGame:
    file = read(path)
    machine = _MACHINES[file.profile.emulator](file, Memory(file.profile.memory).addresses)
    try:
        given = {key: value for key, value in file.source.values.items() if value is not None}
        if is_movie(path):
            given["actions"] = {name: {"up": [], "down": name} for name in machine.buttons if name}
        profile = Profile.model_validate({**machine.defaults, **given})
        file = dataclasses.replace(file, profile=profile)
        _check_names(file, machine)
        return ProfiledGame(file, machine, frame_skip or profile.frame_skip, keys)
    except BaseException:
        machine.close()
        raise


def _check_names(file: ProfileFile, machine: Machine) -> None:
    profile = file.profile
    buttons = [name for name in machine.buttons if name]
    if not profile.actions and not profile.axes:
        raise file.mistake(f"it needs `actions`. Its buttons are: {', '.join(buttons)}.")
    for key in profile.actions.keys() & profile.axes.keys():
        raise file.mistake(f"{key} is among both actions and axes.", "axes", key)
    kinds: list[tuple[str, Collection[str], Iterator[tuple[Keys, Sequence[str]]]]] = [
        ("value", [*profile.memory, *machine.values()], _values_used(profile)),
        ("button", buttons, _buttons_used(profile)),
        ("axis", machine.axes, ((("axes", key), [axis]) for key, axis in profile.axes.items())),
    ]
    for noun, known, used in kinds:
        for keys, names in used:
            for name in (name for name in names if name not in known):
                raise file.mistake(f'there is no {noun} "{name}". {suggestion(name, known)}', *keys)


def _waits(profile: Profile) -> Iterator[tuple[Keys, Wait]]:
    for index, wait in enumerate(profile.start.boot):
        yield ("start", "boot", index), wait
    for index, wait in enumerate(profile.rounds.next if profile.rounds else ()):
        yield ("rounds", "next", index), wait


def _buttons_used(profile: Profile) -> Iterator[tuple[Keys, Sequence[str]]]:
    for keys, wait in _waits(profile):
        yield keys, wait.hold + wait.press
    for key, group in profile.actions.items():
        for name, parts in group.items():
            yield ("actions", key, name), [button for part in parts for button in part.hold]


def _values_used(profile: Profile) -> Iterator[tuple[Keys, Sequence[str]]]:
    uses: dict[Keys, Condition | str | None] = {
        ("end",): profile.end,
        ("truncate",): profile.truncate,
        ("rounds", "over"): profile.rounds.over if profile.rounds else None,
    }
    uses |= {keys: wait.until for keys, wait in _waits(profile)}
    uses |= {("stats", name): stat for name, stat in profile.stats.items()}
    uses |= {("observations", "memory", name): name for name in profile.observations.memory}
    for index, rule in enumerate(profile.rewards):
        uses["rewards", index] = rule.when or rule.value or rule.change or rule.rise or rule.fall
    for keys, use in uses.items():
        if use is not None:
            yield keys, [use] if isinstance(use, str) else use.names
