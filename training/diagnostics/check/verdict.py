"""Puts a game through each probe, and gathers the findings."""

from __future__ import annotations

import contextlib
import dataclasses
import itertools
import logging
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gdrl.bridge.batch import Batch
from gdrl.bridge.errors import GameError, LaunchError
from gdrl.bridge.pool import Pool
from gdrl.bridge.process.launcher import Game, RenderMode
from gdrl.bridge.spec import GameSpec
from gdrl.training.config.schema import Config
from gdrl.training.diagnostics.check import arenas, frames, state, symptoms
from gdrl.training.diagnostics.check.trial import Steps, Trial, divergence
from gdrl.training.diagnostics.findings import Finding

#: Each probe plays as many steps as the first one managed in this time.
PLAY_SECONDS = 2.0
#: Drawing in software is slow, so that probe may play fewer steps.
DRAWN_SECONDS = 15.0
MOST_VARIED_ACTIONS = 8
#: Over a second in all, so that even a clock of whole seconds shows.
PAUSES = {1: 0.05, 2: 0.3, 4: 0.75}

_REMEDIES = {
    "repeat": "Draw from the controller's rng. Look for chance, clocks and threads in C# or in an "
    "extension, and for files outside of user://.",
    "speed": "Count ticks or add up delta, instead of reading Time or the frame rate.",
    "reset": "Put everything back in on_episode_begin(): velocities, timers, counters and the last "
    "action. For rigid bodies, use Arenas with own_worlds. Or turn on Sync.reload_on_reset, which "
    "starts the whole game afresh.",
    "display": "Training has no display, so the bot would learn another game. Look for a script "
    "that reads the window, the mouse's position, a viewport's texture or a shader's result.",
    "window": "A player's window may have any size. Divide by a constant, not by the viewport's "
    "size, or set Display > Window > Stretch > Mode in the project's settings.",
    "snapshot": "save_state() must hold all that the next steps depend on.",
}
_OTHER_ENGINES = {
    "repeat": "All chance must come from the seed of reset(). Look for the clock, and threads.",
    "speed": "Count steps, instead of reading the clock.",
    "reset": "reset() must put everything back.",
}


@dataclass
class Verdict:
    spec: GameSpec | None = None
    findings: list[Finding] = field(default_factory=list)


def check(config: Config, steps: int, frames_folder: Path | None) -> Verdict:
    verdict = Verdict()
    with _warnings_as_findings(verdict.findings):
        _run_probes(config, steps, frames_folder, verdict)
        _offer_release_build(config, verdict)
    return verdict


def _offer_release_build(config: Config, verdict: Verdict) -> None:
    """A release build hides script errors, so it is only for a game that has shown none."""
    is_sound = not any(one.level == "fault" or one.subject == "game" for one in verdict.findings)
    if is_sound and config.env.path and verdict.spec and verdict.spec.is_godot:
        command = "gdrl build PROJECT --release --for-training"
        text = f"It is fit for a release build, which trains fastest: {command}"
        verdict.findings.append(Finding("ok", "release", text))


@contextlib.contextmanager
def _warnings_as_findings(findings: list[Finding]) -> Iterator[None]:
    """Every process of the game would log its warnings again."""

    def keep(record: logging.LogRecord) -> bool:
        if record.levelno == logging.WARNING:
            text, _, remedy = record.getMessage().partition("\n")
            finding = Finding("warning", "game", text, remedy or "Look at that place in the game.")
            findings.extend([finding] if finding not in findings else [])
        return record.levelno != logging.WARNING

    logging.getLogger("gdrl").addFilter(keep)
    try:
        yield
    finally:
        logging.getLogger("gdrl").removeFilter(keep)


def _run_probes(config: Config, steps: int, frames_folder: Path | None, verdict: Verdict) -> None:
    probes = _Probes(config)
    try:
        with probes.launch() as pool:
            verdict.spec = pool.spec
            verdict.findings.extend(probes.first_play(pool, steps, frames_folder))
            if config.env.waits_for_play:
                text = "Repeatability was not checked, since that needs fresh processes."
                verdict.findings.append(Finding("warning", "repeat", text, "Give --env-path."))
                return
        for found in probes.repeatability(pool.spec):
            other = found.remedy and not pool.spec.is_godot and _OTHER_ENGINES.get(found.subject)
            verdict.findings.append(dataclasses.replace(found, remedy=other or found.remedy))
    except (GameError, LaunchError) as error:
        verdict.findings.append(Finding.of("fault", "game", error))


class _Probes:
    def __init__(self, config: Config) -> None:
        self._config, self._trial = config, Trial(config.seed ^ 1)
        self._first: Steps = []

    def launch(self, game: Game | None = None, **params: Any) -> Pool:
        params = self._config.params() | params
        options = self._config.pool_options(
            instances=1, max_restarts=0, journal=True, params=params
        )
        return Pool(game or self._config.env.target(), options)

    def first_play(self, pool: Pool, steps: int, folder: Path | None) -> Iterator[Finding]:
        play, policies = self._trial.play(pool), pool.spec.policies
        self._first = list(_for_a_while(itertools.islice(play, steps + 1)))
        yield Finding("ok", "values", f"{len(self._first) - 1} random steps are valid")
        for policy, batches in zip(policies, zip(*self._first, strict=True), strict=True):
            yield from symptoms.of_policy(
                policy, batches, f" of {policy.name}" * (len(policies) > 1)
            )
        longer = itertools.chain(self._first, _for_a_while(play))
        if not any(batch.endings for step in longer for batch in step):
            remedy = "Call end_episode(), or set reset_after on the controllers."
            yield Finding("warning", "endings", "No episode ended.", remedy)
        if folder:
            saved = sum(
                frames.save(folder, policy, batch.decisions, step)
                for step, batches in enumerate(self._first)
                for policy, batch in zip(policies, batches, strict=True)
            )
            text = f"{saved} are in {folder}" if saved else "This game observes no picture."
            yield Finding("ok" if saved else "warning", "frames", text)

    def repeatability(self, spec: GameSpec) -> Iterator[Finding]:
        """Checks that play can be repeated. A probe counts only if those before it have passed."""
        with state.StateFile() as states, self.launch(self._game(states.variables)) as pool:
            found = self._compare(pool, self._trial)
            yield _finding("repeat", "A fresh process plays the same", found)
            if found:
                return
            if "snapshots" in spec.capabilities:
                yield from self._within_a_process(pool, states)
        with self.launch() as pool:
            slow = dataclasses.replace(self._trial, pause=lambda step: PAUSES.get(step, 0))
            yield _finding("speed", "At a slower pace it plays the same", self._compare(pool, slow))
        if spec.is_godot and "snapshots" in spec.capabilities:
            yield from self._with_a_display()
            yield self._in_another_window()
            yield from arenas.probe(self.launch, self._trial.seed, len(self._first))
        yield from self._idle_actions(spec)

    def _game(self, variables: dict[str, str], render_mode: RenderMode = RenderMode.NONE) -> Game:
        target = self._config.env.target()
        assert target
        return Game.at(target, variables=variables, render_mode=render_mode)

    def _in_another_window(self) -> Finding:
        with self.launch(self._game({"GDRL_OTHER_WINDOW_SIZE": "1"})) as pool:
            found = self._compare(pool, self._trial)
        finding = _finding("window", "In a window of another size it plays the same", found)
        return dataclasses.replace(finding, level="warning") if found else finding

    def _with_a_display(self) -> Iterator[Finding]:
        try:
            pool = self.launch(self._game({}, RenderMode.WINDOW))
        except LaunchError as error:
            text = "The game could not be played with a display, to compare."
            yield Finding("warning", "display", text, str(error))
            return
        with pool:
            drawn = list(
                _for_a_while(
                    itertools.islice(self._trial.play(pool), len(self._first)), DRAWN_SECONDS
                )
            )
            found = divergence(pool, iter(drawn), self._first)
        expected = (
            f"With a display it plays the same{'' if found else f' for {len(drawn) - 1} steps'}"
        )
        yield _finding("display", expected, found)

    def _within_a_process(self, pool: Pool, states: state.StateFile) -> Iterator[Finding]:
        first = states.read()
        list(itertools.islice(Trial(self._trial.seed ^ 2).play(pool), len(self._first) // 2 + 2))
        found = self._compare(pool, self._trial)
        yield state.explained(
            _finding("reset", "After other play, a reset plays the same", found),
            first,
            states.read(),
        )
        if found:
            return  # A snapshot is restored by a reset, or leaves out the same state.
        middle = len(self._first) // 3
        *_, batches = itertools.islice(self._trial.play(pool), middle + 1)
        snapshot = pool.get_state()
        after = list(itertools.islice(self._trial.go_on(pool, batches, middle), middle + 2))
        again = self._trial.go_on(pool, pool.set_state(snapshot), middle)
        found = divergence(pool, again, after, middle)
        yield _finding("snapshot", "A restored snapshot plays the same", found)

    def _idle_actions(self, spec: GameSpec) -> Iterator[Finding]:
        actions = [
            (p.name, key.key) for p in spec.policies for key in p.actions if key.choices != 1
        ]
        for varied in actions[:MOST_VARIED_ACTIONS]:
            with self.launch() as pool:
                if not self._compare(pool, dataclasses.replace(self._trial, varied=varied)):
                    text = f'The action "{varied[1]}" changed no observation and no reward.'
                    yield Finding(
                        "warning",
                        "actions",
                        text,
                        "Does the game read it, and does the agent see its effect?",
                    )

    def _compare(self, pool: Pool, trial: Trial) -> str | None:
        return divergence(pool, trial.play(pool), self._first)


def _for_a_while(
    steps: Iterator[list[Batch]], seconds: float = PLAY_SECONDS
) -> Iterator[list[Batch]]:
    deadline = time.monotonic() + seconds
    for count, step in enumerate(steps):
        yield step
        if time.monotonic() > deadline and count > max(PAUSES):
            return


def _finding(probe: str, expected: str, found: str | None) -> Finding:
    if found is None:
        return Finding("ok", probe, expected)
    return Finding(
        "fault", probe, f"{expected.replace('the same', 'otherwise')}. {found}", _REMEDIES[probe]
    )
