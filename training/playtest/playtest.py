"""A playtest from top to bottom: prepare, recheck, search, shrink, film and report."""

from __future__ import annotations

import contextlib
import json
import logging
import math
import tempfile
import time
import typing
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from gdrl.bridge.errors import ConfigError
from gdrl.bridge.fleet import usable_cores
from gdrl.training.config.bot import Description
from gdrl.training.config.schema import Config
from gdrl.training.export.policy_file import PolicyFile
from gdrl.training.export.runs import policies_of
from gdrl.training.playtest import archive_file, clips, finding_file, preparation, report, routes
from gdrl.training.playtest.archive import farthest
from gdrl.training.playtest.finding_file import Stored
from gdrl.training.playtest.findings import Finding, Kind
from gdrl.training.playtest.folder import HOME, PlaytestFolder
from gdrl.training.playtest.outcome import Outcome, Reported
from gdrl.training.playtest.replay import missing_for
from gdrl.training.playtest.rollouts import Rollout
from gdrl.training.playtest.search import Progress, Search
from gdrl.training.playtest.setup import Setup
from gdrl.training.playtest.target import Target
from gdrl.training.playtest.triage import Case, Triage
from gdrl.training.playtest.workers import Workers
from gdrl.training.run import game_version
from gdrl.training.run.files import atomic_write

USUAL_MINUTES = 5.0
MOST_DEFAULT_INSTANCES = 32
SAVE_SECONDS = 60.0
#: The time that is set aside for each finding to be shrunk and filmed, and its most as a share.
SECONDS_A_FINDING, MOST_SET_ASIDE = 12.0, 0.3
CLIP_SECONDS = 2.0
#: A long search stops to shrink its findings this often, so that Ctrl+C leaves short ones.
SHRINK_SECONDS = 600.0
#: After a change to the game, the routes to this many states are played again.
MOST_INHERITED = 400

log = logging.getLogger("gdrl")


@dataclass(frozen=True)
class Request:
    config: Config
    output: Path | None = None
    minutes: float | None = None
    steps: int | None = None
    rules: Sequence[str] = ()
    #: Files of findings, or folders of them.
    accepted: Sequence[Path] = ()
    policy: Path | None = None
    has_clips: bool = True


class Display(typing.Protocol):
    def working(self, activity: str) -> None: ...

    def searched(self, progress: Progress, findings: int, seconds: float, total: float) -> None: ...

    def found(self, reported: Reported) -> None: ...


def playtest(request: Request, display: Display) -> Outcome:
    config, began = request.config, time.monotonic()
    accepted = _accepted(request.accepted)
    display.working("Starting a copy of the game")
    target = Target.of(config, config.env.instances or min(usable_cores(), MOST_DEFAULT_INSTANCES))
    name = config.env.name or target.path.resolve().name
    folder = PlaytestFolder(request.output or HOME / name)
    with contextlib.ExitStack() as stack:
        guide, given = _guide(request.policy, stack) if request.policy else ("", None)
        workers = stack.enter_context(contextlib.closing(Workers(target.game, target.options)))
        _check_rules(request.rules, workers)
        stack.enter_context(folder.claimed())
        given = config.env.bot or given or Description()
        job = _Job(request, target, folder, workers, given, accepted, display, began)
        was_interrupted = False
        try:
            job.recheck()
            job.search(guide)
            job.shrink()
            workers.close()
            job.film()
        except KeyboardInterrupt:
            was_interrupted = True
        finally:
            job.save()
        outcome = job.outcome(name, was_interrupted)
        for path, content in (
            (folder.result, json.dumps(outcome.as_json(), indent=2).encode()),
            (folder.junit, outcome.as_junit()),
            (folder.report, report.as_html(outcome).encode(errors="replace")),
        ):
            with atomic_write(path) as file:
                file.write(content)
        return outcome


def _accepted(paths: Sequence[Path]) -> list[Finding]:
    for path in paths:
        if not path.exists():
            raise ConfigError(
                f"{path} does not exist.\n--accept takes a finding's file, or a folder."
            )
    files = (
        file
        for path in paths
        for file in (finding_file.files_at(path) if path.is_dir() else [path])
    )
    return [finding_file.read(file).finding for file in files]


def _check_rules(rules: Sequence[str], workers: Workers) -> None:
    for journal in workers.play([Rollout(Setup(), 0, [], routes.wait(1), rules)] * bool(rules)):
        for rule, problem in journal.all("bad_rule"):
            raise ConfigError(
                f"--never {rule} is no expression: {problem}.\n"
                'Write one such as get_node("/root/Main").coins < 0, in quotes for your shell.'
            )


def _guide(source: Path, stack: contextlib.ExitStack) -> tuple[str, Description | None]:
    """Returns a file that the games can read, and the description that it carries."""
    policy, *others = policies_of(source)
    if others or not isinstance(policy, PolicyFile):
        raise ConfigError(
            f"{source} cannot guide a search.\nGive one policy that gdrl has trained."
        )
    file = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="gdrl-")), "guide.onnx")
    file.write_bytes(policy.content)
    return file.as_posix(), Description.model_validate(policy.bot) if policy.bot else None


class _Job:
    def __init__(
        self,
        request: Request,
        target: Target,
        folder: PlaytestFolder,
        workers: Workers,
        given: Description,
        accepted: Sequence[Finding],
        display: Display,
        began: float,
    ) -> None:
        self._request, self._target, self._folder = request, target, folder
        self._workers, self._accepted, self._display = workers, accepted, display
        minutes = request.minutes or (math.inf if request.steps else USUAL_MINUTES)
        self._began, self._seconds = began, 60 * minutes
        self._unevaluated = dict.fromkeys(request.rules)
        self._reported: dict[Case, Reported] = {}
        self._fixed: list[Path] = []
        user_data = Path(own) if (own := target.options.user_data) else None
        what = game_version.of(target.path, user_data), target.launch, given, sorted(request.rules)
        self._version = repr((*what, request.config.seed, target.options.params))
        self._progress = self._prepared(given)
        self._triage = Triage(self._progress, workers)

    def recheck(self) -> None:
        """Plays the findings that the folder has from an earlier run."""
        for file in finding_file.files_at(self._folder.findings):
            self._display.working(f"Playing {file.name} again")
            stored = finding_file.read(file)
            if stored.launch != self._target.launch or missing_for(
                stored, self._target, self._request.rules
            ):
                log.warning("%s was found with other flags, so it is left as it is.", file)
            elif case := self._triage.recheck(stored.finding, stored.is_shrunk):
                self._report(case, file)
            else:
                self._fixed.append(self._folder.retire(file))

    def search(self, guide: str) -> None:
        progress, request = self._progress, self._request
        last_step = progress.steps + (request.steps or math.inf)
        origin = time.monotonic() - progress.seconds
        saved_at = shrunk_at = time.monotonic()
        first_rollout = progress.rollouts

        def goes_on() -> bool:
            set_aside = SECONDS_A_FINDING * sum(not case.is_shrunk for case in self._triage.cases)
            has_time = self._seconds_left() > min(set_aside, MOST_SET_ASIDE * self._seconds)
            return progress.rollouts == first_rollout or (progress.steps < last_step and has_time)

        search = Search(progress, request.config.seed, request.rules, guide)
        for journal in search.journals(self._workers, goes_on):
            for rule in journal.all("evaluated"):
                self._unevaluated.pop(rule, None)
            for case in self._triage.examine(journal):
                self._report(case, self._folder.free_file(case.confirmed.name))
                self._write(case)
            now = time.monotonic()
            progress.seconds = now - origin
            progress.coverage.note(progress.seconds, len(progress.archive))
            self._display.searched(progress, len(self._reported), now - self._began, self._seconds)
            if now - shrunk_at > SHRINK_SECONDS and not request.steps:
                self.shrink()
                shrunk_at = time.monotonic()
            if now - saved_at > SAVE_SECONDS:
                self.save()
                saved_at = time.monotonic()

    def shrink(self) -> None:
        cases = [case for case in self._triage.cases if not case.is_shrunk]
        for done, case in enumerate(cases):
            self._display.working(f"Shrinking finding {done + 1} of {len(cases)}")
            # The rest is for its proof.
            left = self._seconds_left() - CLIP_SECONDS * len(cases) * self._request.has_clips
            deadline = time.monotonic() + 0.6 * left / (len(cases) - done)
            self._triage.shrink(case, lambda until=deadline: time.monotonic() < until)  # type: ignore[misc]
            self._write(case)

    def film(self) -> None:
        listed = self._listed() if self._request.has_clips else []
        self._display.working("Filming the findings")
        films = clips.film([own.finding for own in listed], self._target.game, self._target.options)
        with contextlib.closing(films):
            for own, clip in zip(listed, films, strict=False):
                own.clip = clip

    def save(self) -> None:
        archive_file.save(self._folder.archive, self._progress, self._version)

    def outcome(self, name: str, was_interrupted: bool) -> Outcome:
        unconfirmed = list(self._triage.unconfirmed.values())
        rest = self._fixed, unconfirmed, list(self._unevaluated), was_interrupted
        return Outcome(name, self._folder, self._progress, self._listed(), *rest)

    def _prepared(self, given: Description) -> Progress:
        earlier, version = None, ""
        if self._folder.archive.exists():
            earlier, version = archive_file.load(self._folder.archive)
        if earlier and version == self._version:
            log.info(
                "Going on from the %s states in %s.", f"{len(earlier.archive):,}", self._folder.path
            )
            return earlier
        self._display.working("Looking for the way in and the controls")
        target, seed = self._target, self._request.config.seed
        progress = preparation.prepare(target.staged, target.options, given, self._workers, seed)
        if earlier:
            log.info("The game or the flags have changed, so the earlier routes are played again.")
            cells = [*earlier.archive.by_worth(), *earlier.inherited]
            progress.inherited = farthest(cells, MOST_INHERITED)
        return progress

    def _report(self, case: Case, file: Path) -> None:
        is_accepted = any(map(case.confirmed.is_same, self._accepted))
        command = self._target.replay_command(file)
        self._reported[case] = Reported(case.confirmed, file, command, is_accepted)
        self._display.found(self._reported[case])

    def _write(self, case: Case) -> None:
        reported = self._reported[case]
        reported.finding = case.confirmed
        self._folder.write(
            reported.file, Stored(case.confirmed, self._target.launch, case.is_shrunk)
        )

    def _listed(self) -> list[Reported]:
        """The gravest first."""
        kinds = typing.get_args(Kind)
        return sorted(
            self._reported.values(),
            key=lambda own: (own.is_accepted, kinds.index(own.finding.kind)),
        )

    def _seconds_left(self) -> float:
        return self._began + self._seconds - time.monotonic()
