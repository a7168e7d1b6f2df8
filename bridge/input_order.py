"""Matches the input actions that a policy or a recording knows with a game's, by their names.

The keys and choices of input actions go by position, so they move when a game reorders its
`input_actions`. The addon's input/input_order.gd follows the same rules.
"""

from __future__ import annotations

import dataclasses
import itertools
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from gdrl.bridge.batch import Arrays
from gdrl.bridge.errors import ConfigError
from gdrl.bridge.spec import PolicySpec, Space
from gdrl.bridge.text import one_line

_KEY = "input_{}"
#: The addon's name for mouse look, which is the same for every player.
_MOUSE = "mouse motion"
_WORD = re.compile(r"[A-Z]?[^A-Z0-9_ ./-]+|[A-Z]+|[0-9]+")

#: What one player presses, by key.
_Names = dict[str, tuple[str, ...]]


class InputsChangedError(ConfigError):
    """The game's input actions cannot be matched. The text is a phrase."""


@dataclass(frozen=True)
class _Entry:
    """One entry of `input_actions`."""

    key: str
    game_key: str
    #: For each of its names in the stored order, that name's place in the game's entry.
    places: tuple[int, ...]

    @property
    def is_in_order(self) -> bool:
        return list(self.places) == sorted(self.places)

    @property
    def choices(self) -> np.ndarray:
        """The game's choice for each stored one. Choice 0 presses nothing."""
        return np.array([0, *(place + 1 for place in self.places)], np.int32)


class InputOrder:
    """Translates between a game's actions and those of a policy or a recording that was stored.

    If either side has no names, they are matched by position, and nothing is translated.
    """

    def __init__(self, stored: PolicySpec, game: PolicySpec) -> None:
        """Raises InputsChangedError if the game lacks an input action, or has regrouped it."""
        self._spaces = {space.key: space for space in game.actions}
        known = _players_of(stored)
        matches = {_match(stored, game, known, own) for own in _players_of(game) if known}
        if len(matches) > 1:
            raise InputsChangedError("its players have reordered their input_actions differently")
        entries = next(iter(matches), ())
        self._moved = [own for own in entries if own.key != own.game_key or not own.is_in_order]
        inputs = {own.game_key: self._as_stored(own) for own in entries}
        rest = (space for space in game.actions if space.key not in inputs)
        #: The game's policy with its input actions in the stored order, and any new ones last.
        self.spec = dataclasses.replace(game, actions=(*inputs.values(), *rest))

    @property
    def has_changed(self) -> bool:
        return bool(self._moved)

    def to_game(self, actions: Mapping[str, Any]) -> Arrays:
        moved = {own.game_key: self._translated(own, actions[own.key]) for own in self._moved}
        return self._unmoved(actions) | moved

    def masks_from_game(self, masks: Arrays) -> Arrays:
        masked = (own for own in self._moved if own.game_key in masks)
        moved = {own.key: masks[own.game_key][..., own.choices] for own in masked}
        gone = {own.game_key for own in self._moved}
        both = {key: values for key, values in masks.items() if key not in gone} | moved
        return {space.key: both[space.key] for space in self.spec.actions if space.key in both}

    def choices_to_game(self, rows: Mapping[str, np.ndarray]) -> Arrays:
        """For masks and scores, which have a value for each choice."""
        given = (own for own in self._moved if own.key in rows)
        moved = {own.game_key: rows[own.key][..., np.argsort(own.choices)] for own in given}
        return self._unmoved(rows) | moved

    def _translated(self, entry: _Entry, values: np.ndarray) -> np.ndarray:
        if entry.is_in_order:
            return values
        is_axis = not self._spaces[entry.game_key].choices
        return -values if is_axis else entry.choices[np.asarray(values, int)]

    def _unmoved(self, stored: Mapping[str, Any]) -> Arrays:
        moved = {own.key for own in self._moved}
        return {key: values for key, values in stored.items() if key not in moved}

    def _as_stored(self, entry: _Entry) -> Space:
        space = self._spaces[entry.game_key]
        inputs = tuple(tuple(names[at] for at in entry.places) for names in space.inputs)
        return dataclasses.replace(space, key=entry.key, inputs=inputs)


def _players_of(policy: PolicySpec) -> list[_Names]:
    spaces = [space for space in policy.actions if space.inputs]
    by_player = zip(*(space.inputs for space in spaces), strict=False)
    return [dict(zip((space.key for space in spaces), own, strict=True)) for own in by_player]


def _match(
    stored: PolicySpec, game: PolicySpec, known: Sequence[_Names], names: _Names
) -> tuple[_Entry, ...]:
    """Finds each stored entry among one player's, and then gives keys to the new ones."""
    former, renamed = _closest(known, _flat(names))
    if missing := [name for name in _flat(former) if name not in renamed]:
        raise InputsChangedError(f"input_actions lacks {_quoted(missing)}")
    spaces = [{space.key: space for space in side.actions} for side in (stored, game)]
    entries: dict[str, _Entry] = {}
    for key, before in former.items():
        wanted = [renamed[name] for name in before]
        game_key, now = next(pair for pair in names.items() if wanted[0] in pair[1])
        is_choice, was_choice = bool(spaces[1][game_key].choices), bool(spaces[0][key].choices)
        fits = is_choice == was_choice and (is_choice or len(now) == len(wanted))
        if not fits or game_key in entries or not set(wanted) <= set(now):
            raise InputsChangedError(f"input_actions has {_quoted(wanted)} in another form")
        added = (name for name in now if name not in wanted)
        entries[game_key] = _Entry(key, game_key, tuple(map(now.index, [*wanted, *added])))
    free = (key for key in map(_KEY.format, itertools.count()) if key not in former)
    for game_key in [key for key in names if key not in entries]:
        entries[game_key] = _Entry(next(free), game_key, tuple(range(len(names[game_key]))))
    return tuple(entries.values())


def _closest(known: Sequence[_Names], names: Sequence[str]) -> tuple[_Names, dict[str, str]]:
    """The stored player that is most like this one, and what its names are called here."""
    if same := [own for own in known if (set(_flat(own)) & set(names)) - {_MOUSE}]:
        options = [(own, {name: name for name in _flat(own) if name in names}) for own in same]
    else:
        options = [(own, _of_another_player(_flat(own), names)) for own in known]
    return max(options, key=lambda option: len(option[1]))


def _of_another_player(before: Sequence[str], now: Sequence[str]) -> dict[str, str]:
    """Pairs names such as "p1_jump" and "p2_jump", which differ by each side's common words."""
    sides = [
        {name: [word.lower() for word in _WORD.findall(name)] for name in side if name != _MOUSE}
        for side in (before, now)
    ]
    common = [set.intersection(*map(set, side.values())) if side else set() for side in sides]
    for side, tags in zip(sides, (common[0] - common[1], common[1] - common[0]), strict=True):
        for words, tag in itertools.product(side.values(), tags):
            words.remove(tag)
    by_words = {tuple(sorted(words)): name for name, words in sides[1].items() if words}
    found = {name: by_words.get(tuple(sorted(words))) for name, words in sides[0].items()}
    found[_MOUSE] = _MOUSE if _MOUSE in before and _MOUSE in now else None
    return {name: other for name, other in found.items() if other}


def _flat(names: _Names) -> list[str]:
    return [name for entry in names.values() for name in entry]


def _quoted(names: Sequence[str]) -> str:
    return ", ".join(f'"{one_line(name)}"' for name in names)
