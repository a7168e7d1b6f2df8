"""Plays a finding's inputs again, and says whether it still happens."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence

from gdrl.training.playtest import leaks, oracles, routes, traps
from gdrl.training.playtest.findings import Finding
from gdrl.training.playtest.rollouts import Journal, Rollout
from gdrl.training.playtest.workers import Workers

#: Seconds with no input after a finding's own, since an edit may have put it off a little.
_AFTER = {"out_of_bounds": oracles.OUTSIDE_SECONDS + 3, "stuck": traps.SETTLING}
_USUALLY_AFTER = 1.0


def confirmed(finding: Finding, workers: Workers) -> Finding | None:
    """The proof, in a new process. Returns the finding as it happens there."""
    if finding.kind == "stuck":
        return traps.confirmed(finding, workers)
    if finding.kind == "leak":
        (journal,) = workers.play_in_new_process(leaks.soak(finding, leaks.AT_LENGTH))
        return leaks.shown_by(finding, journal)
    if finding.kind != "slow":
        return _shown_by(finding, *workers.play_in_new_process(rollout_of(finding)))
    # A first load is slow once, and a busy machine is slow at any tick.
    first, second = workers.play_in_new_process(*[rollout_of(finding)] * 2)
    ticks = {tick for tick, _ in first.timed("slow")} & {tick for tick, _ in second.timed("slow")}
    ends = set(map(finding.setup.whole_steps, ticks))
    alike = (own for own in oracles.findings_in(second) if own.is_same(finding))
    return next((own for own in alike if own.ticks in ends), None)


def likely(findings: Sequence[Finding], workers: Workers) -> list[Finding | None]:
    """A quicker look at several, in the processes that are running."""
    journals = workers.play(map(rollout_of, findings))
    return [_shown_by(*pair) for pair in zip(findings, journals, strict=True)]


def rollout_of(finding: Finding) -> Rollout:
    if finding.kind == "leak":
        return leaks.soak(finding, leaks.BRIEFLY)
    after = routes.wait(finding.setup.ticks(_AFTER.get(finding.kind, _USUALLY_AFTER)))
    rules = [finding.subject] * (finding.kind == "rule")
    options = {"surveys_end": finding.kind == "out_of_bounds", "inputs_end": finding.ticks}
    return Rollout(finding.setup, finding.seed, [], [*finding.moves, *after], rules, options)


def _shown_by(finding: Finding, journal: Journal) -> Finding | None:
    if finding.kind == "leak":
        return leaks.shown_by(finding, journal)
    if finding.kind == "stuck":
        return traps.arrival(finding, journal)
    found = next(filter(finding.is_same, oracles.findings_in(journal)), None)
    return found and dataclasses.replace(found, level=found.level or finding.level)


def doubt_about(finding: Finding, workers: Workers) -> str:
    """Says why a finding that no longer happens may not be fixed, if there is a reason."""
    after = routes.wait(finding.setup.ticks(_USUALLY_AFTER))
    (journal,) = workers.play([Rollout(finding.setup, finding.seed, [], [*finding.moves, *after])])
    if journal.cause in ("crash", "hang"):
        return f"But its inputs now lead to a {journal.cause}."
    if missed := journal.all("missed"):
        return f"But its inputs click {missed[0]}, which the game did not offer."
    distances = (
        finding.setup.places_between(own.position, finding.position) for own in journal.samples
    )
    if finding.position and min(distances, default=0) > 4:
        return "But its inputs no longer lead to that place, so playtest the game again."
    return ""
