"""Searches the clicks, presses and waits that lead from a game's launch to its play."""

from __future__ import annotations

import dataclasses
import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from gdrl.training.config.bot_file import Line
from gdrl.training.discovery import effects
from gdrl.training.discovery.effects import Effect
from gdrl.training.discovery.errors import UndiscoveredError
from gdrl.training.discovery.records import LOOK, POINTER, THERE, Node, Record, Trial, words_of
from gdrl.training.discovery.trials import Trials

#: Seconds that a screen is watched for, to see where it goes by itself.
WATCHED = 6.0
MOST_SCREENS, MOST_BUTTONS, MOST_STEPS = 24, 6, 12
_STARTS = re.compile(r"(?i)\b(start|play|new game|begin|single ?player|1 player|go)\b")
_NEVER = {
    *("quit", "exit", "close", "leave", "delete", "erase", "reset", "back", "again", "restart"),
    *("options", "settings", "credits", "about", "help", "online", "host", "join", "multiplayer"),
}
_EXAMPLE = "start:\n  - click: /root/Menu/PlayButton\n  - wait: 1\n  - press: ui_accept"


@dataclass(frozen=True)
class Play:
    """A moment at which inputs change the game."""

    lines: Sequence[Line]
    idle: Record
    effects: list[Effect]

    @property
    def start(self) -> list[dict[str, object]]:
        return [line.value for line in self.lines]


def find(trials: Trials, names: Sequence[str], given: Sequence[Line] | None) -> Iterator[Play]:
    """Yields the first way in, and then those to the later levels of its menu."""
    if given is not None:
        play = _measured(trials, names, given)
        if play.idle.cause == "no_way_in" or not any(one.is_play for one in play.effects):
            raise UndiscoveredError("No input changes the game after its `start`.", _EXAMPLE)
        yield play
        return
    search = _Search(trials, names)
    if not (found := search.beyond([])):
        tried = ", ".join(dict.fromkeys(search.clicked)) or "none, since it offers none"
        raise UndiscoveredError(
            "gdrl found no way into the game: on no screen did an input move, add or remove "
            f"anything in its world. The buttons that it tried: {tried}.",
            _EXAMPLE,
        )
    for play in itertools.chain([found], search.later_levels(found)):
        yield _set_going(trials, names, play)


class _Search:
    def __init__(self, trials: Trials, names: Sequence[str]) -> None:
        self._trials, self._names = trials, names
        self._seen: set[object] = set()
        #: By a button's path: those that follow it on its screen.
        self._later: dict[object, list[Node]] = {}
        self.clicked: list[str] = []

    def beyond(self, lines: Sequence[Line]) -> Play | None:
        """Goes depth first, and takes a button that says Start before all else."""
        if len(lines) > MOST_STEPS:
            return None
        watched = self._trials.play_one(Trial([line.value for line in lines], WATCHED))
        detours: list[list[Line]] = []
        for time in self._new_screens(watched):
            wait = Line({"wait": round((time + 1) * watched.trial.sample_seconds, 2)})
            here = [*lines, wait] if time else [*lines]
            buttons = [one for one in watched.buttons(time) if not words_of(one.caption) & _NEVER]
            starts = [one for one in buttons if _STARTS.search(one.caption)]
            for button in starts[:2]:
                if play := self.beyond([*lines, self._click(button)]):
                    return play
            play = _measured(self._trials, self._names, here)
            if any(effect.is_play for effect in play.effects):
                return play
            others = [one for one in buttons if one not in starts]
            self._later |= {one.path: others[at + 1 :] for at, one in enumerate(others)}
            detours += [[*lines, self._click(one)] for one in others[:MOST_BUTTONS]]
            detours += [[*here, _press(one)] for one in play.effects if _leads_on(one, play.idle)]
        return next(filter(None, map(self.beyond, detours)), None)

    def later_levels(self, first: Play) -> Iterator[Play]:
        """Tries the other buttons in place of the last choice."""
        choices = [at for at, step in enumerate(first.start) if step.get("click") in self._later]
        seen = [first.idle.changes]
        for at in choices[-1:]:
            for button in self._later[first.start[at]["click"]][: 2 * MOST_BUTTONS]:
                evidence = "the first level that random play does not always win"
                lines = [*first.lines]
                lines[at] = Line({"click": button.path}, evidence)
                start = [line.value for line in lines]
                idle = self._trials.play_one(dataclasses.replace(first.idle.trial, start=start))
                if idle.changes not in seen:
                    seen.append(idle.changes)
                    play = _measured(self._trials, self._names, lines)
                    yield from [play] * any(effect.is_play for effect in play.effects)

    def _new_screens(self, record: Record) -> Iterator[int]:
        """The times at which it comes to show what no screen has shown before."""
        for time in range(len(record)):
            screen = _screen_at(record, time)
            lasts = screen == _screen_at(record, min(time + 2, len(record) - 1))
            if lasts and screen not in self._seen and len(self._seen) < MOST_SCREENS:
                self._seen.add(screen)
                yield time

    def _click(self, button: Node) -> Line:
        self.clicked.append(button.caption)
        return Line({"click": button.path}, f'a button, "{button.caption}"')


def _screen_at(record: Record, time: int) -> object:
    parts = (node.path for node in record.nodes.values() if node.caption or node.shows)
    shown = frozenset(path for path in parts if "@" not in path and record.value(path, THERE, time))
    return record.scenes[time], record.is_paused[time], shown


def _measured(trials: Trials, names: Sequence[str], lines: Sequence[Line]) -> Play:
    return Play(lines, *effects.measure_all(trials, [line.value for line in lines], names))


def _leads_on(effect: Effect, idle: Record) -> bool:
    last = min(len(effect.record), len(idle)) - 1
    if effect.name in (LOOK, POINTER) or words_of(effect.name) & _NEVER or last < 0:
        return False
    return _screen_at(effect.record, last) != _screen_at(idle, last)


def _press(effect: Effect) -> Line:
    return Line({"press": effect.name}, "it leads to another screen")


def _set_going(trials: Trials, names: Sequence[str], play: Play) -> Play:
    """Adds the press that starts a world which stands still. A bot could learn never to make it."""
    things = [node for node in play.idle.nodes.values() if node.dimensions and node.kind]
    things = [node for node in things if node.is_touchable] or things
    if play.idle.ends_moving(things):
        return play
    for effect in (one for one in play.effects if one.is_play and one.name not in (LOOK, POINTER)):
        record, last = effect.record, len(effect.record) - 1
        flags = [
            f"{path}:{name}"
            for path, name in effect.variables
            if type(record.value(path, name, last)) is bool and path.count("/") == 2
            if record.value(path, name, last) != play.idle.value(path, name, last)
        ]
        if flags and record.ends_moving(things):
            line = Line({"press": effect.name}, f"nothing moves until it sets {flags[0]}")
            started = _measured(trials, names, [*play.lines, line])
            return started if any(one.is_play for one in started.effects) else play
    return play
