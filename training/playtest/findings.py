"""A bug with the inputs that show it, and when two of them are the same."""

from __future__ import annotations

import hashlib
import re
from dataclasses import dataclass, field
from typing import Literal

from gdrl.training.playtest import routes
from gdrl.training.playtest.rollouts import Frame, Journal
from gdrl.training.playtest.routes import Move
from gdrl.training.playtest.setup import Position, Setup

Kind = Literal["crash", "hang", "error", "rule", "stuck", "out_of_bounds", "leak", "slow"]
#: Two traps that lie this many places apart are two findings.
TRAPS_APART = 16


@dataclass(frozen=True)
class Finding:
    kind: Kind
    message: str
    #: What tells it from others of its kind: an error's words, a rule, or the nodes that pile up.
    subject: str
    setup: Setup
    seed: int
    moves: list[Move]
    level: str = ""
    position: Position = ()
    backtrace: list[Frame] = field(default_factory=list)
    #: For a leak: what is played over and over after `moves`.
    loop: list[Move] = field(default_factory=list)

    @classmethod
    def at(cls, journal: Journal, tick: int, kind: Kind, message: str, subject: str) -> Finding:
        rollout, sample = journal.rollout, journal.sample_at(tick)
        # What ends a round has happened in its level, and not on the screen that follows.
        before = journal.sample_at(tick - 2 * rollout.setup.step)
        sample = (
            before if before and before.position and not (sample and sample.position) else sample
        )
        where = (sample.facts.level, sample.position) if sample else ("", ())
        moves = journal.moves_until(tick)
        return cls(kind, message, subject, rollout.setup, rollout.seed, moves, *where)

    @property
    def ticks(self) -> int:
        return routes.ticks_in(self.moves)

    @property
    def steps(self) -> int:
        return self.ticks // self.setup.step

    @property
    def is_fatal(self) -> bool:
        return self.kind in ("crash", "hang")

    @property
    def culprit(self) -> Frame | None:
        """A hang is caught anywhere within its loop, so it goes by its outermost frame."""
        return self.backtrace[-1 if self.kind == "hang" else 0] if self.backtrace else None

    @property
    def name(self) -> str:
        """For its file. It stays the same when lines of the script move."""
        top = self.culprit
        is_local = self.kind not in ("error", "rule", "leak") and not top
        trap = self.setup.place(self.position, TRAPS_APART) if self.kind == "stuck" else ()
        identity = self.subject, top and (top.file, top.function), is_local and self.level, trap
        digest = hashlib.sha256(repr(identity).encode()).hexdigest()[:6]
        source = (top.file if top else self.level * is_local).rpartition("/")[2].partition(".")[0]
        return "-".join(filter(None, [self.kind, re.sub(r"[^\w]", "_", source)[:30], digest]))

    def is_same(self, other: Finding) -> bool:
        """It allows for edits that move a script's lines, and for other numbers in a message."""
        if self.kind != other.kind:
            return False
        if (ours := self.culprit) and (theirs := other.culprit):
            is_alike = (ours.function, self.subject) == (theirs.function, other.subject)
            return ours.file == theirs.file and (is_alike or ours.line == theirs.line)
        if self.kind in ("error", "rule", "leak"):
            return self.subject == other.subject
        if self.kind == "stuck" and self.subject == other.subject == "trapped":
            is_near = self.setup.places_between(self.position, other.position) < TRAPS_APART
            return is_near and self.level == other.level
        return (self.level, self.subject) == (other.level, other.subject)
