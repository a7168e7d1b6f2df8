"""Takes what the search's journals suggest, and keeps each finding that a new process confirms."""

from __future__ import annotations

import dataclasses
import functools
from collections import Counter
from collections.abc import Callable, Hashable, Iterator

from gdrl.training.playtest import checks, leaks, oracles, routes, shortcuts, shrinking, traps
from gdrl.training.playtest.findings import Finding
from gdrl.training.playtest.rollouts import Journal, Rollout
from gdrl.training.playtest.search import Progress
from gdrl.training.playtest.workers import Workers

MOST_FINDINGS = 100
#: What has failed to happen again this many times is given up on.
MOST_ATTEMPTS = 3
#: A rollout that ends with the player outside for this many seconds is played on.
OUTSIDE_SECONDS = 1.0


@dataclasses.dataclass(eq=False)
class Case:
    confirmed: Finding
    #: The shortest way to it that the search has come across.
    shortest: Finding
    is_shrunk: bool = False


class Triage:
    def __init__(self, progress: Progress, workers: Workers) -> None:
        self.cases: list[Case] = []
        #: By name: what a rollout showed, and a new process did not.
        self.unconfirmed: dict[str, Finding] = {}
        self._progress, self._workers = progress, workers
        self._attempts: Counter[Hashable] = Counter()
        self._traps = traps.Suspects(progress.setup, progress.states)
        self._leaks = leaks.Suspects()

    def recheck(self, earlier: Finding, is_shrunk: bool) -> Case | None:
        """Keeps a finding of an earlier run, if it still happens."""
        if not (found := checks.confirmed(earlier, self._workers)):
            return None
        return self._open(found, is_shrunk)

    def examine(self, journal: Journal) -> Iterator[Case]:
        """Yields the cases that are new."""
        for suspect in self._suspects(journal):
            if case := self._case_of(suspect):
                if suspect.ticks < case.shortest.ticks and suspect.kind not in ("leak", "stuck"):
                    case.shortest = suspect
            elif len(self.cases) < MOST_FINDINGS:
                found = self._confirmed(suspect)
                if found and not self._case_of(found):
                    yield self._open(found, False)
        for own in (case.confirmed for case in self.cases):
            level = self._progress.coverage.levels.get(own.level)
            if own.kind == "out_of_bounds" and level and level.survey and not level.fence:
                self._progress.fence(own.level)

    def shrink(self, case: Case, has_time: Callable[[], bool]) -> None:
        """The finding stays as it was unless the short one is confirmed too."""
        check = functools.partial(checks.likely, workers=self._workers)
        short, is_complete = shrinking.shrunk(case.shortest, self._shortcuts, check, has_time)
        if (short.moves, short.loop) != (case.confirmed.moves, case.confirmed.loop):
            case.confirmed = checks.confirmed(short, self._workers) or case.confirmed
        case.shortest, case.is_shrunk = case.confirmed, is_complete

    def _shortcuts(self, finding: Finding) -> list[Finding]:
        # Without the step that would lose the process.
        moves = routes.until(finding.moves, finding.ticks - finding.setup.step * finding.is_fatal)
        options = self._progress.watching()
        (journal,) = self._workers.play(
            [Rollout(finding.setup, finding.seed, [], moves, (), options)]
        )
        return shortcuts.proposals(finding, journal.samples, self._progress)

    def _open(self, finding: Finding, is_shrunk: bool) -> Case:
        self.cases.append(case := Case(finding, finding, is_shrunk))
        return case

    def _case_of(self, finding: Finding) -> Case | None:
        return next((case for case in self.cases if case.confirmed.is_same(finding)), None)

    def _suspects(self, journal: Journal) -> Iterator[Finding]:
        yield from oracles.findings_in(journal)
        if journal.samples:
            yield from filter(None, [self._escape(journal), self._traps.find(journal)])
            yield from self._leaks.find(journal)

    def _escape(self, journal: Journal) -> Finding | None:
        """Suspects each way out once for each part of a level."""
        setup, samples = self._progress.setup, journal.last_level()
        last, level = samples[-1], self._progress.coverage.levels.get(samples[-1].facts.level)
        recent = [own for own in samples if own.tick >= last.tick - setup.ticks(OUTSIDE_SECONDS)]
        if journal.cause not in ("time", "round") or not level or len(recent) < 2:
            return None
        ways = [
            oracles.way_out(*pair, level.survey) for pair in zip(recent[1:], recent, strict=False)
        ]
        column = setup.place(last.position, 6)[::2] if ways[-1] == "falls" else ()
        key = last.facts.level, ways[-1], column
        self._attempts[key] += all(ways)
        # The first, the second, the fourth and so on.
        if not all(ways) or self._attempts[key].bit_count() > 1:
            return None
        return Finding.at(journal, last.tick, "out_of_bounds", "", ways[-1])

    def _confirmed(self, suspect: Finding) -> Finding | None:
        if suspect.kind == "stuck":
            return traps.confirmed(suspect, self._workers)
        if self._attempts[suspect.name] >= MOST_ATTEMPTS:
            return None
        # These are only suspected, or may be the machine's doing. Most fail the quicker look.
        is_doubtful = suspect.kind in ("leak", "out_of_bounds", "slow")
        if is_doubtful and not checks.likely([suspect], self._workers)[0]:
            return None
        self._attempts[suspect.name] += 1
        if found := checks.confirmed(suspect, self._workers):
            self.unconfirmed.pop(suspect.name, None)
        elif not is_doubtful:
            self.unconfirmed[suspect.name] = suspect
        return found
