"""Finds what ends a round, from how the rounds of random play ended."""

from __future__ import annotations

import statistics
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from gdrl.training.config.bot_file import Line
from gdrl.training.discovery.controls import Controls
from gdrl.training.discovery.records import AT, RUNNING, VISIBLE, Node, Record, words_of

#: Seconds that may lie between the end of play and the game's showing it.
LONGEST_DELAY = 5.0
USUAL_EPISODE, LONGEST_EPISODE = 60, 300
LOST = {"over", "dead", "died", "lost", "gameover", "defeated", "failed", "crashed"}
WON = {"won", "win", "victory", "complete", "completed", "cleared", "solved", "finished"}
_GOES_ON = {"playing", "running", "alive", "active", "started"}

#: A node's path, a field, and the value that it takes.
_Flag = tuple[str, str, Any]


def find(records: Sequence[Record], controls: Controls) -> list[Line]:
    over = [one for one in records if one.cause != "time" or _has_lost_player(one, controls.player)]
    lines, rest = [], over
    for flag, ended in _flags(records, over, controls.player):
        if len(new := [one for one in ended if one in rest]) > 0 and _is_telling(
            flag, new, controls
        ):
            evidence = f"it came before the end of {len(ended)} of {len(records)} random rounds"
            lines.append(Line(_entry(flag), evidence))
            rest = [one for one in rest if one not in new]
    for (when, scene), count in Counter(filter(None, map(_event, rest))).items():
        reward = 1 if words_of(scene) & WON else -1
        evidence = f"{count} of {len(records)} random rounds ended so{scene and f', in {scene}'}"
        if all(line.value["when"] != when for line in lines):
            lines.append(Line({"when": when, "reward": reward}, evidence))
    if not over:
        lines += _respawns(records, controls)
    lines += _by_name(records, [line.value["when"] for line in lines], bool(over))
    if controls.takes_turns:
        lines.append(
            Line({"when": "still", "reward": -1}, "a second in which no move does anything")
        )
    return lines


def is_won_by_chance(records: Sequence[Record], endings: Sequence[Line]) -> bool:
    wins = [line.value for line in endings if line.value["reward"] > 0]

    def is_won(record: Record) -> bool:
        flags = ((*one["when"].rsplit(":", 1), one) for one in wins if one["when"].startswith("/"))
        event = _event(record)
        return bool(event and words_of(event[1]) & WON) or any(
            record.value(path, name, record.in_scene - 1) == one.get("equals", True)
            for path, name, one in flags
        )

    return sum(map(is_won, records)) >= 0.9 * len(records)


def episode_seconds(records: Sequence[Record], decision_seconds: float) -> Line:
    lengths = [one.seconds for one in records if one.cause != "time"]
    if len(lengths) < len(records) / 2:
        seconds = max(USUAL_EPISODE, 2 * max(lengths, default=0), 300 * decision_seconds)
        return Line(round(min(seconds, LONGEST_EPISODE)), "random play seldom ends by itself")
    usual = statistics.median(lengths)
    seconds = min(max(5 * usual, USUAL_EPISODE, 300 * decision_seconds), LONGEST_EPISODE)
    return Line(round(seconds), f"a random round lasts about {usual:.0f} s")


def _has_lost_player(record: Record, player: Node | None) -> bool:
    if not player:
        return False
    times = (0, record.in_scene - 1 - record.time_of(LONGEST_DELAY / 2), record.in_scene - 1)
    for own in (VISIBLE, RUNNING):
        first, *last = (record.value(player.path, own, max(time, 0)) for time in times)
        kin = (n for n in record.nodes.values() if n.kind == player.kind and n.path != player.path)
        if first and not any(last) and not any(record.born[node.path] for node in kin):
            return True
    return False


def _flags(
    records: Sequence[Record], over: Sequence[Record], player: Node | None
) -> list[tuple[_Flag, list[Record]]]:
    """Each flag that changes only as a round ends, with those rounds. The best comes first."""
    leads: dict[_Flag, dict[Record, float]] = {}
    spoilt = set()
    for record in records:
        for flag, time in _flips(record, player):
            lead = (record.in_scene - time) * record.trial.sample_seconds
            lasts = record.value(*flag[:2], record.in_scene - 1) == flag[2]
            is_late = lead <= LONGEST_DELAY or (record in over and record.cause == "time")
            if not lasts or not is_late or record.value(*flag[:2], 0) == flag[2]:
                spoilt.add(flag)
            elif record in over:
                leads.setdefault(flag, {})[record] = lead

    def rank(flag: _Flag) -> tuple[int, int, bool]:
        is_named = bool(words_of(flag[1]) & (LOST | WON | _GOES_ON))
        lead = statistics.mean(leads[flag].values())
        return -len(leads[flag]), -round(lead + 0.6 * is_named), not words_of(flag[1]) & LOST

    return [(flag, list(leads[flag])) for flag in sorted(leads, key=rank) if flag not in spoilt]


def _flips(record: Record, player: Node | None) -> Iterator[tuple[_Flag, int]]:
    nodes = record.in_first_scene()
    kinds = Counter(node.kind for node in nodes)
    for node in (one for one in nodes if one.is_stable):
        is_player = player is not None and node.path == player.path
        fields = node.variables if is_player or kinds[node.kind] == 1 else []
        fields = [
            *fields,
            *([VISIBLE, RUNNING] if is_player else [VISIBLE] * (not node.dimensions)),
        ]
        for own in fields:
            for time, _, new in record.steps_of(node.path, own):
                if type(new) is bool:
                    yield (node.path, own, new), time
        if is_player and record.gone.get(node.path, len(record)) < record.in_scene:
            yield (node.path, VISIBLE, None), record.gone[node.path]


def _is_telling(flag: _Flag, ended: Sequence[Record], controls: Controls) -> bool:
    """A reload or a pause needs no flag, unless one says sooner that play is over."""
    is_players = controls.player is not None and flag[0] == controls.player.path
    if words_of(flag[1]) & (LOST | WON | _GOES_ON) or (
        is_players and flag[1] in (VISIBLE, RUNNING)
    ):
        return True
    return all(one.cause == "button" for one in ended)


def _entry(flag: _Flag) -> dict[str, Any]:
    path, own, value = flag
    reward = 1 if words_of(f"{path.rpartition('/')[2]} {own}") & WON else -1
    if value is None or own == RUNNING:
        return {"when": "player_gone" if value is None else "player_stopped", "reward": reward}
    return {"when": f"{path}:{own}", "equals": value, "reward": reward}


def _event(record: Record) -> tuple[str, str] | None:
    if record.cause == "scene":
        is_reload = record.scenes[-1] == record.scenes[0]
        return ("reload", "") if is_reload else ("scene", record.scenes[-1])
    return ("pause", "") if record.cause == "pause" else None


def _respawns(records: Sequence[Record], controls: Controls) -> Iterator[Line]:
    """For a game that puts its player or its ball back, and just goes on."""
    counts: Counter[str] = Counter()
    for record in records if not controls.takes_turns else ():
        nodes = [n for n in record.in_first_scene() if n.is_body and n.is_stable and n.is_owned]
        for node in (one for one in nodes if record.moves(one)):
            places = np.array([at for at in record.series(node.path, AT) if at is not None])
            leaps = np.linalg.norm(np.diff(places, axis=0), axis=1)
            usual = np.quantile(leaps[leaps > 0], 0.8)
            is_back = np.linalg.norm(places[1:] - places[0], axis=1) < 2 * usual
            counts[node.path] += int(np.sum((leaps > 5 * usual) & is_back))
    for path, count in counts.most_common(1):
        if count >= 2:
            entry = {"when": "respawn", "of": path, "reward": -1}
            yield Line(entry, f"it leapt back to its start {count} times, and nothing else ends")


def _by_name(records: Sequence[Record], known: Sequence[str], has_ended: bool) -> Iterator[Line]:
    """Random play seldom wins, and may never lose."""
    record = records[0]
    for node in (one for one in record.nodes.values() if one.path.count("/") == 2):
        for name in node.variables:
            is_ending = words_of(name) & (WON if has_ended else WON | LOST)
            is_off = all(value is False for one in records for value in one.series(node.path, name))
            if is_ending and is_off and f"{node.path}:{name}" not in known:
                yield Line(_entry((node.path, name, True)), "by its name", "it never came true")
