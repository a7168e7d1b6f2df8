"""Reads the findings that a single journal shows: all but traps and leaks."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from gdrl.training.discovery.ends import LOST, WON
from gdrl.training.discovery.records import words_of
from gdrl.training.playtest.coverage import depth_below, sinks
from gdrl.training.playtest.findings import Finding
from gdrl.training.playtest.rollouts import Frame, Journal, Sample
from gdrl.training.playtest.workers import HANG_SECONDS

#: The game has this many seconds to notice that its player has left the world.
OUTSIDE_SECONDS = 10.0
#: It may have ended the round this long before, as when a dead player drops out of sight.
NOTICE_SECONDS = 3.0
#: The walls enclose the world if they span this share of it.
ENCLOSED_SHARE = 0.8
_WAYS_OUT = {
    "falls": "The player falls out of the world",
    "leaves": "The player leaves the world",
}
_LIFE = {"playing", "alive", "health", "hp", "lives", "life"}
_PAUSE_WORDS = re.compile(r"(?i)pause|resume")


def findings_in(journal: Journal) -> Iterator[Finding]:
    lost = _lost_process(journal)
    for tick, error in journal.timed("error"):
        frames = [Frame(*frame) for frame in error["frames"]]
        # OS.crash() says why before it does so.
        if lost and lost.kind == "crash" and error["function"] == "crash":
            lost = dataclasses.replace(lost, message=f"{lost.message} It said: {error['text']}")
            continue
        subject = re.sub(r"-?\d[\d.]*", "N", error["text"].partition("\n")[0])[:200]
        finding = Finding.at(journal, tick + 1, "error", error["text"], subject)
        yield dataclasses.replace(finding, backtrace=frames)
    yield from filter(None, [lost, _escape(journal)])
    for tick, rule in journal.timed("rule"):
        yield Finding.at(journal, tick, "rule", f"This came true: {rule}", rule)
    for tick, (usec, usual) in journal.timed("slow")[:3]:
        message = (
            f"A tick took {usec / 1000:.0f} ms, where the others take about {usual / 1000:.2g}."
        )
        yield Finding.at(journal, tick, "slow", message, "")


def way_out(sample: Sample, before: Sample, survey: Mapping[str, Any]) -> str:
    """Says how the player is outside the world, if it is."""
    facts, position = sample.facts, sample.position
    if len(position) != len(before.position) or not position or facts.unseen or not survey:
        return ""
    corner, size, is_3d = survey["bounds"][:3], survey["bounds"][3:], len(position) == 3
    margin = 10 if is_3d else survey["view"][0] / 2
    if depth_below(survey, position) > margin / 2 and sinks(before.position, position):
        return "falls"
    level_axes = (0, 2) if is_3d else (0, 1)
    is_enclosed = not survey["is_endless"] and all(
        survey["solid"][3 + axis] > ENCLOSED_SHARE * size[axis] for axis in level_axes
    )
    is_beyond = any(
        not -margin < position[axis] - corner[axis] < size[axis] + margin for axis in level_axes
    )
    return "leaves" if facts.off_screen or (is_enclosed and is_beyond) else ""


def has_noticed(samples: Sequence[Sample], since: int) -> bool:
    """Whether the round looks over by the last of a level's samples, compared with that tick."""
    last = samples[-1].facts
    playing = [own for own in samples if own.position]
    before = [own.facts for own in playing if own.tick < since] or [
        own.facts for own in playing[:1]
    ]
    if not samples[-1].position or last.unseen:
        return True
    if any(_words(name) & (LOST | WON) for name in last.variables):
        return True
    for name in {name for facts in before for name in facts.variables} - last.variables.keys():
        if _words(name) & _LIFE or _words(name) >= {"game", "running"}:
            return True
    usual = {text for facts in before for text in (*facts.screen, *facts.buttons)}
    news = {*last.screen, *last.buttons} - usual
    return (last.paused or bool(news)) and not any(map(_PAUSE_WORDS.search, last.screen))


def _words(variable: str) -> set[str]:
    return words_of(variable.rpartition(":")[2])


def _lost_process(journal: Journal) -> Finding | None:
    tick = max(journal.ticks, journal.rollout.watch_from) + journal.rollout.setup.step
    if journal.cause == "hang":
        message = f"The game stands still: a tick has not ended after {HANG_SECONDS:g} s."
        finding = Finding.at(journal, tick, "hang", message, "")
    elif journal.cause == "crash":
        finding = Finding.at(journal, tick, "crash", f"The game crashed: it {journal.ending}.", "")
    else:
        return None
    return dataclasses.replace(finding, backtrace=journal.backtrace)


def _escape(journal: Journal) -> Finding | None:
    """It needs a survey of the rollout's end, since a world may grow as the player goes."""
    if not (journal.rollout.options.get("surveys_end") and journal.cause == "time"):
        return None
    samples, survey, setup = journal.last_level(), journal.all("survey")[-1], journal.rollout.setup
    ways = [way_out(*pair, survey) for pair in zip(samples[1:], samples, strict=False)]
    outside = [*reversed(ways), ""].index("")
    left = samples[-outside - 1]
    if samples[-1].tick - left.tick < setup.ticks(OUTSIDE_SECONDS) or samples[-1].facts.paused:
        return None
    if has_noticed(samples, left.tick - setup.ticks(NOTICE_SECONDS)):
        return None
    message = f"{_WAYS_OUT[ways[-1]]}, and {OUTSIDE_SECONDS:g} s later the game has not noticed."
    finding = Finding.at(journal, left.tick, "out_of_bounds", message, ways[-1])
    # A player that was walking has to go on until it is well outside.
    moves = journal.moves_until(
        min(left.tick + setup.ticks(1), journal.rollout.options["inputs_end"])
    )
    corner, size = survey["bounds"][:3], survey["bounds"][3:]
    inside = (
        own.position
        for own in reversed(samples[: len(samples) - outside])
        if own.position and all(0 <= at - corner[i] <= size[i] for i, at in enumerate(own.position))
    )
    return dataclasses.replace(finding, moves=moves, position=next(inside, left.position))
