"""Finds the number that a game is played for, among all that it keeps."""

from __future__ import annotations

import re
import statistics
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gdrl.training.config.bot import SECONDS
from gdrl.training.config.bot_file import Line
from gdrl.training.discovery.controls import Controls
from gdrl.training.discovery.records import AT, THERE, Node, Record, is_number, words_of

_SCORES = {"score", "points", "point"}
_GAINS = {
    *("coin", "coins", "gem", "gems", "gold", "money", "star", "stars", "kills", "killed", "xp"),
    *("experience", "distance", "level", "wave", "lap", "laps", "goals", "collected", "lines"),
}
_HEALTH = {"health", "hp", "life", "lives", "hearts", "hitpoints"}
_DECOYS = {
    *("high", "highscore", "hi", "best", "max", "record", "last", "old", "previous", "target"),
    *("moves", "steps", "turns", "shots", "jumps", "ammo", "speed", "index", "id", "cooldown"),
    *("timer", "time", "left", "remaining", "elapsed", "seconds", "fps", "frame", "frames"),
}
_LOSSES = {"deaths", "misses", "missed", "fouls", "mistakes", "strokes"}
_RIVALS = {"enemy", "opponent", "rival", "cpu", "ai", "computer", "p2", "player2"}
_DONE = {"occupied", "done", "lit", "solved", "filled", "activated", "collected", "matched"}
#: A number needs this many points of evidence to be the score.
ENOUGH = 4
#: What a whole bar of health is worth at the most, where one gain of the score is 1.
HEALTH_WORTH = 5
#: How near two things have to be to touch: in pixels, and in metres.
REACH = 60, 1.5


@dataclass
class _Number:
    """A variable, or a label's number, over all rounds."""

    node: Node
    name: str
    first: float | None = None
    rises: list[float] = field(default_factory=list)
    falls: list[float] = field(default_factory=list)
    samples: int = 0
    shown_by: str = ""

    @property
    def path(self) -> str:
        return f"{self.node.path}:{self.name}"

    @property
    def words(self) -> set[str]:
        return words_of(self.node.path.rpartition("/")[2] if self.node.shows else self.name)

    @property
    def points(self) -> float:
        """How much speaks for its being the score."""
        is_clock = len(self.rises) + len(self.falls) > 0.8 * self.samples
        name = 4 * bool(self.words & _SCORES) or 2 * bool(self.words & _GAINS)
        against = 8 * bool(self.words & (_DECOYS | _HEALTH | _LOSSES | _RIVALS))
        rises = 2 * bool(self.rises) - bool(self.falls) - 3 * (len(self.falls) > len(self.rises))
        shown = (3 if self.rises else 2) * bool(self.shown_by) - 1.5 * bool(self.node.shows)
        # A count that has not yet risen stands at 0. Any other constant is a setting.
        is_setting = not self.rises and bool(self.first)
        return name + rises + shown - against - 2 * is_clock - 2 * is_setting

    @property
    def evidence(self) -> str:
        counts = {"rose": len(self.rises), "fell": len(self.falls)}
        moves = " and ".join(f"{how} {count} times" for how, count in counts.items() if count)
        shown = f", and {self.shown_by.rpartition('/')[2]} shows it" if self.shown_by else ""
        return f"in random play it {moves or 'never changed'}{shown}"


def find(records: Sequence[Record], controls: Controls, has_ending: bool) -> list[Line]:
    """Returns the main entry first, or nothing if there is none."""
    numbers = _numbers(records, controls.player)
    main = _kept_score(numbers) or [*_progress(records, controls), *_deeds(records, controls)][:2]
    if not main and has_ending:
        main = [Line(_term(SECONDS, 1), "the game keeps no score, so staying alive pays")]
    return main and [*main, *_counted_against(numbers)]


def has_lost_health(records: Sequence[Record]) -> bool:
    return any(one.words & _HEALTH and one.falls for one in _numbers(records, None))


def _term(path: str, weight: float, gains_only: bool = False) -> dict[str, Any]:
    return {
        "path": path,
        "weight": float(f"{weight:.2g}"),
        **({"gains_only": True} if gains_only else {}),
    }


def _numbers(records: Sequence[Record], player: Node | None) -> list[_Number]:
    numbers: dict[tuple[str, str], _Number] = {}
    matches: Counter[tuple[tuple[str, str], bool, str]] = Counter()
    rounds: Counter[tuple[tuple[str, str], bool]] = Counter()
    for record in records:
        nodes = record.in_first_scene()
        kinds = Counter(node.kind for node in nodes)
        labels = {n.path: _shown(record, n) for n in nodes if n.shows and n.is_stable}
        for node in (one for one in nodes if one.is_stable):
            is_single = kinds[node.kind] <= 2 and not record.born[node.path]
            own = node.variables if is_single or (player and node.path == player.path) else []
            for name in [*own, *[node.shows] * bool(node.shows)]:
                key = node.path, str(name)
                values = record.series(*key)
                if name == node.shows:
                    values = [shown[0] if len(shown) == 1 else None for shown in labels[node.path]]
                if any(map(is_number, values)):
                    _follow(numbers.setdefault(key, _Number(node, key[1])), values)
                    changes = len(set(filter(is_number, values))) > 1
                    rounds[key, changes] += 1
                    matches.update(
                        (key, changes, at) for at in labels if _shows(labels[at], values)
                    )
    for (key, changes, label), count in matches.items():
        number = numbers[key]
        # All that stays at 0 looks alike, so only a name can tie it to a label.
        is_told = changes or (not rounds[key, True] and number.words & words_of(label))
        if count >= 0.75 * rounds[key, changes] and is_told and not number.shown_by:
            number.shown_by = label
    return list(numbers.values())


def _follow(number: _Number, values: Sequence[Any]) -> None:
    known = [value for value in values if is_number(value)]
    number.first = known[0] if number.first is None else number.first
    number.samples += len(known)
    steps = np.diff(known)
    number.rises += steps[steps > 0].tolist()
    number.falls += (-steps[steps < 0]).tolist()


def _shown(record: Record, label: Node) -> list[list[float]]:
    """The numbers on it, at each sample."""
    texts = record.series(label.path, str(label.shows))
    read = {
        text: [
            float(own.replace(",", "")) for own in re.findall(r"-?\d[\d,]*(?:\.\d+)?", str(text))
        ]
        for text in set(texts)
    }
    return [read[text] for text in texts]


def _shows(shown: Sequence[list[float]], values: Sequence[Any]) -> bool:
    largest = max(map(abs, filter(is_number, values)))
    units = (unit for unit in (1, 10, 100) if unit == 1 or largest > 10 * unit)
    return any(_shows_in(unit, shown, values) for unit in units)


def _shows_in(unit: int, shown: Sequence[list[float]], values: Sequence[Any]) -> bool:
    """A label may lag by a second, round its number, and be blank until that first changes."""
    first = next(filter(is_number, values))
    times = [at for at, value in enumerate(values) if is_number(value) and value != first]
    times = times or [len(values) - 1] * is_number(values[-1])
    hits = sum(
        any(abs(own - values[at] / unit) < 1 for later in shown[at : at + 6] for own in later)
        for at in times
    )
    return bool(times) and hits >= 0.8 * len(times)


def _kept_score(numbers: Sequence[_Number]) -> list[Line]:
    shown = {number.shown_by for number in numbers if not number.node.shows}
    # A label that counts up to a variable never quite matches it, so their names tie them too.
    kept = [one.words for one in numbers if one.rises and not one.node.shows]
    numbers = [
        one
        for one in numbers
        if not one.node.shows or not (one.node.path in shown or one.words - {"label"} in kept)
    ]
    ranked = sorted(numbers, key=lambda one: (-one.points, -len(one.rises)))
    if not ranked or ranked[0].points < ENOUGH:
        return []
    best, others = ranked[0], [one for one in ranked[1:] if one.points >= ENOUGH - 1]
    rivals = [one.path for one in others if one.points >= best.points - 1][:3]
    doubts = ["random play never raised it"] * (not best.rises)
    doubts += [f"it could also be {', '.join(rivals)}"] * bool(rivals)
    lines = [Line(_gain(best, 1), best.evidence, ", and ".join(doubts))]
    # A score that seldom rises is hard to learn from, so what leads up to it pays a little.
    for one in others:
        if one.words & _GAINS and not one.node.shows and len(one.rises) > 2 * len(best.rises):
            return [*lines, Line(_gain(one, 0.25), one.evidence)]
    return lines


def _gain(number: _Number, worth: float) -> dict[str, Any]:
    usual = statistics.median(number.rises or [1])
    # What rises all the time is worth that much for five samples' rises.
    usual *= 5 if len(number.rises) > 0.8 * number.samples else 1
    return _term(number.path, worth / usual, gains_only=bool(number.falls))


def _counted_against(numbers: Sequence[_Number]) -> Iterator[Line]:
    own = [one for one in numbers if not one.node.shows and not one.words & _DECOYS]
    health = [one for one in own if one.words & _HEALTH and (one.first or 0) > 0]
    health = [one for one in health if one.falls or one.shown_by]
    health = [one for one in health if not (one.words | words_of(one.node.path)) & _RIVALS]
    if best := max(health, key=lambda one: (bool(one.shown_by), len(one.falls)), default=None):
        weight = min(1 / statistics.median(best.falls or [1]), HEALTH_WORTH / (best.first or 1))
        yield Line(_term(best.path, weight), f"losing it counts against: {best.evidence}")
    shown = {one.shown_by for one in own}
    for one in [*own, *(n for n in numbers if n.node.shows and n.node.path not in shown)]:
        if one.rises and (one.words & _LOSSES or (one.words & _RIVALS and one.words & _SCORES)):
            weight = -1 / statistics.median(one.rises)
            yield Line(_term(one.path, weight, True), f"less is better: {one.evidence}")


def _progress(records: Sequence[Record], controls: Controls) -> Iterator[Line]:
    """For a player that is carried along one way, whatever is pressed."""
    if not (player := controls.player):
        return
    steps = [np.subtract(new, old) for r in records for _, old, new in r.steps_of(player.path, AT)]
    for axis, name in enumerate("xyz" if len(steps) > 20 else ""):
        own = np.array(steps)[:, axis]
        if abs(np.sign(own).mean()) > 0.9:
            speed = np.median(own) / records[0].trial.sample_seconds
            evidence = "the game keeps no score, and the player always moves this way"
            yield Line(_term(f"{player.path}:global_position:{name}", 1 / speed), evidence)


def _deeds(records: Sequence[Record], controls: Controls) -> Iterator[Line]:
    """For things that play uses up, wears down or sets."""
    gone: Counter[str] = Counter()
    variables: dict[str, Line] = {}
    for record in records:
        nodes = [node for node in record.in_first_scene() if node.dimensions and node.kind]
        counts = Counter(node.kind for node in nodes)
        for node in nodes:
            if controls.player and node.kind == controls.player.kind:
                continue
            if node.kind in controls.spawned and not controls.takes_turns:
                continue
            gone[node.kind] += _was_taken(record, node, controls)
            for name in node.variables:
                first, path = (
                    record.value(node.path, name, record.born[node.path]),
                    f"{node.kind}:{name}",
                )
                if words_of(name) & _HEALTH and is_number(first) and first > 0:
                    variables[path] = Line(
                        _term(path, -HEALTH_WORTH / first), "damage to them pays"
                    )
                elif words_of(name) & _DONE and type(first) is bool and counts[node.kind]:
                    variables[path] = Line(_term(path, 1), "each that is set pays")
    doubt = "the game keeps no score, so this is a guess at its aim"
    for line in variables.values():
        yield Line(line.value, line.evidence, doubt)
    for kind, count in gone.most_common(1):
        if count:
            yield Line(_term(f"{kind}:gone", 1), f"random play took away {count} of them", doubt)


def _was_taken(record: Record, node: Node, controls: Controls) -> bool:
    hidden = [time for time, _, is_there in record.steps_of(node.path, THERE) if not is_there]
    time = min([*hidden, record.gone.get(node.path, record.in_scene)])
    if time >= record.in_scene - 1 or (node.is_owned and not node.is_touchable):
        return False
    if not controls.player:
        return not node.is_owned
    shots = (one for one in record.nodes.values() if one.kind in controls.spawned)
    takers = [controls.player, *(one for one in shots if record.born[one.path] < time)]
    there = record.value(node.path, AT, time - 1)
    if not node.is_touchable or there is None:
        return False
    return any(_reaches(record, one, there, time - 1) for one in takers)


def _reaches(record: Record, node: Node, place: Sequence[float], time: int) -> bool:
    before, now = (record.value(node.path, AT, max(at, 0)) for at in (time - 1, time))
    if now is None:
        return False
    reach = np.linalg.norm(np.subtract(now, before or now)) + REACH[node.dimensions == 3]
    return bool(np.linalg.norm(np.subtract(now, place)) < reach)
