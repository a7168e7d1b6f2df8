"""Shows a run: live in a terminal, as plain lines when piped."""

from __future__ import annotations

import dataclasses
import math
import shutil
import sys
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from rich.console import Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from gdrl.bridge.errors import GameExitedError, GdrlError
from gdrl.bridge.shell import command
from gdrl.bridge.text import one_line
from gdrl.cli import discovering, events, terminal
from gdrl.cli.terminal import duration
from gdrl.training import export_policy
from gdrl.training.config.bot_file import BotFile
from gdrl.training.goals import STOPPED
from gdrl.training.learners.registry import TRAINERS
from gdrl.training.report import Display, Outcome, Start
from gdrl.training.rollout.scorer import TERM, under
from gdrl.training.run.folder import RunFolder

LINE_SECONDS = 5.0
#: Steps of each agent after which it is odd that no episode has ended.
PATIENCE = 1000
DISCOVERING = "This game has no agent, so gdrl plays it to find out how."
NO_ENDING = "No episode has ended yet"
NO_ENDING_HINT = "Does the game call end_episode(), or set reset_after on its controllers?"


class Progress(Display):
    def __init__(self, also_export_to: Path | None = None) -> None:
        self._also_export_to = also_export_to
        self._live: Live | None = None
        self._line: dict[str, float] = {}
        self._returns: list[float] = []
        self._hinted = False
        #: Whether the game was played from a description.
        self.is_described = False

    def discovering(self) -> AbstractContextManager[Callable[[str, int], None]]:
        terminal.say(DISCOVERING, "bold")
        events.message("info", DISCOVERING)
        return discovering.progress()

    def discovered(self, found: BotFile, run: RunFolder) -> None:
        discovering.announce(found)
        discovering.show(found)
        terminal.say(f"That is in {run.bot}. To correct it, press Ctrl+C and use --bot.\n")

    def started(self, start: Start) -> None:
        _introduce(start)
        counts = {"step": start.step, "timesteps": start.config.timesteps, "agents": start.agents}
        run, algorithm = start.run.path.absolute(), start.config.algorithm
        events.emit("started", run=run, algorithm=algorithm, **counts)
        self._start, self._step = start, start.step
        self.is_described = start.config.env.bot is not None
        self._began = time.monotonic() - start.seconds
        self._marks = deque([(time.monotonic(), start.step)], maxlen=20)
        self._printed_at = -LINE_SECONDS
        if terminal.out.is_interactive:
            self._live = Live(console=terminal.out, get_renderable=self._panel, transient=True)
            self._live.start()

    def stepped(self, step: int) -> None:
        self._step = step
        if events.is_progress_due():
            left = self._seconds_left()
            seconds_left = None if left is None else round(left)
            events.emit("progress", done=step, total=self._total(), seconds_left=seconds_left)

    def updated(self, line: dict[str, float]) -> None:
        now = time.monotonic()
        self._line = line
        events.emit("metrics", metrics=line)
        self._marks.append((now, int(line["step"])))
        if "episode_return" in line:
            self._returns.append(line["episode_return"])
        elif (
            not (self._hinted or line["episodes"]) and line["step"] >= PATIENCE * self._start.agents
        ):
            self._hinted = True
            terminal.complain(f"{NO_ENDING}. {NO_ENDING_HINT}", "Warning", "yellow")
        if evaluated := _evaluation(line):
            terminal.say(f"step {line['step']:,} | " + " | ".join(map(" ".join, evaluated.items())))
        last = line["step"] >= self._start.config.timesteps or STOPPED in line
        if not terminal.out.is_interactive and (last or now - self._printed_at >= LINE_SECONDS):
            self._printed_at = now
            terminal.say(one_line(" | ".join([self._count(), *self._results(), *self._pace()])))

    def advised(self, advice: Sequence[str]) -> None:
        for text in advice:
            terminal.complain(text, "Advice", "cyan")

    def stopped(self) -> None:
        if self._live:
            self._live.stop()
            self._live = None

    def scoring(self) -> None:
        terminal.say("Saved. Scoring the bot as it ships, which Ctrl+C skips.", "dim")

    def paused(self, ending: GdrlError, run: RunFolder) -> None:
        if isinstance(ending, GameExitedError):
            terminal.say("The game has stopped.", "bold")
        else:
            terminal.complain(ending)
        if done := run.steps_done():
            terminal.say(f"Step {done:,} is saved and exported in {run.path}")
            terminal.say(f"To score the bot as it ships: {command('gdrl', 'eval', run.path)}")
            terminal.say("Play again continues this run, and Ctrl+C ends it.")

    def finished(self, outcome: Outcome) -> None:
        if self._also_export_to and outcome.checkpoint:
            files = export_policy(outcome.run.path, self._also_export_to.with_suffix(".onnx"))
            outcome = dataclasses.replace(outcome, policies=files)
        _summarise(outcome)
        _warn_if_stuck(outcome)
        for text in outcome.advice:
            events.message("advice", text)
        events.emit(
            "finished",
            run=outcome.run.path.absolute(),
            step=outcome.step,
            complete=outcome.cause is None,
            policies=[file.absolute() for file in outcome.policies],
            score=outcome.score,
        )

    def _count(self) -> str:
        config = self._start.config
        return f"step {self._step:,}" + ("" if config.minutes else f" of {config.timesteps:,}")

    def _seconds_left(self) -> float | None:
        config, speed = self._start.config, self._speed()
        if speed <= 0:
            return None
        by_clock = 60 * (config.minutes or math.inf) - (time.monotonic() - self._began)
        return max(0, min(by_clock, (config.timesteps - self._step) / speed))

    def _total(self) -> int:
        """For a run of some minutes, the steps that it will have made at its present speed."""
        if not self._start.config.minutes or (left := self._seconds_left()) is None:
            return self._start.config.timesteps
        return self._step + round(left * self._speed())

    def _results(self) -> list[str]:
        line = self._line
        results = [] if line.get("episodes") else [NO_ENDING]
        if "episode_return" in line:
            terms = "".join(f" ({own})" for own in _terms(line).values())
            results.append(f"return {line['episode_return']:.4g}{terms}")
        if "episode_length" in line:
            results.append(f"length {line['episode_length']:.0f}")
        return results + [f"{name} {value:.4g}" for name, value in list(_stats(line).items())[:4]]

    def _speed(self) -> float:
        since, step_then = self._marks[0]
        return (self._step - step_then) / max(time.monotonic() - since, 1e-3)

    def _pace(self) -> list[str]:
        left = self._seconds_left()
        return [] if left is None else [f"{self._speed():,.0f} steps/s", f"{duration(left)} left"]

    def _panel(self) -> RenderableType:
        top = Table.grid(padding=(0, 2))
        bar = ProgressBar(self._total(), self._step, width=20)
        top.add_row(bar, Text("  ".join([self._count(), *self._pace()])))
        bottom = Text.assemble(
            (f"{self._sparkline():<22}", "cyan"), (one_line("  ".join(self._results())), "bold")
        )
        return Group(top, bottom, Text("Ctrl+C saves a checkpoint and stops.", "dim"))

    def _sparkline(self, width: int = 20) -> str:
        count = min(width, len(self._returns))
        if count < 2 or not terminal.out.encoding.startswith("utf"):
            return ""
        points = [
            self._returns[at * (len(self._returns) - 1) // (count - 1)] for at in range(count)
        ]
        low, span = min(points), (max(points) - min(points)) or 1
        return "".join("▁▂▃▄▅▆▇█"[round(7 * (point - low) / span)] for point in points)


def _terms(line: dict[str, float]) -> dict[str, str]:
    return terminal.reward_terms(under(TERM, line))


def _stats(line: dict[str, float]) -> dict[str, float]:
    """Elo, the lesson, each policy's return, and what the game recorded."""
    shown: dict[str, float] = {name: line[name] for name in ("elo", "lesson") if name in line}
    for name, value in line.items():
        if name.startswith("policies/") and name.endswith("/episode_return"):
            shown[f"{name[9:-15]} return"] = value
    return shown | under("stats/", line)


def _evaluation(line: dict[str, float]) -> dict[str, str]:
    rows = {}
    for name in ("train", "test"):
        own = under(f"eval/{name}/", line)
        if "episode_return" in own:
            shown = {"return": own["episode_return"], **_stats(own)}
            rows[f"{name} levels"] = ", ".join(f"{key} {value:.3g}" for key, value in shown.items())
    return rows


def _introduce(start: Start) -> None:
    config = start.config
    verb = f"Resuming at step {start.step:,}:" if start.step else "Training"
    game = start.spec.game or config.env.name
    trainer, method = TRAINERS[config.trainer], config.algorithm.upper()
    method = f"{trainer.title}'s {method}" if trainer.extra else method
    terminal.say(f"{verb} {one_line(game)} with {method} on {start.device}", "bold")
    instances = f"{config.env.instances} instance{'s' if config.env.instances != 1 else ''}"
    repeat = f", action repeat {start.spec.action_repeat}" if start.spec.action_repeat else ""
    facts: dict[str, object] = {"agents": f"{start.agents} in {instances}{repeat}"}
    terminal.facts(facts | terminal.spaces_of(start.spec) | {"run folder": start.run.path})


def _scores(outcome: Outcome) -> dict[str, dict[str, Any]]:
    """By the policy's name, which is empty if there is only one."""
    return outcome.score.get("policies", {"": outcome.score}) if outcome.score else {}


def _as_it_ships(outcome: Outcome) -> dict[str, object]:
    rows: dict[str, object] = {}
    rival = " against random play" if outcome.config.self_play else ""
    for name, own in _scores(outcome).items():
        notes = [f"over {own['episodes']} episode(s){rival}"]
        if own["return_interval"]:
            notes.append("95% interval {:.4g} to {:.4g}".format(*own["return_interval"]))
        elif own["distinct_episodes"] == 1 < own["episodes"]:
            notes.append("all the same")
        notes += [f"without {own['unfinished']} that had not ended"] if own["unfinished"] else []
        notes += [f"stuck in {own['stuck']}"] if own["stuck"] else []
        rows[f"{name} shipped return".lstrip()] = f"{own['mean_return']:.4g} ({', '.join(notes)})"
        if chance := own.get("random"):
            scores = (one["stats"].get("score", math.nan) for one in (own, chance))
            rows["the game's score"] = "{:.4g}, and {:.4g} by random play".format(*scores)
    scoring = command("gdrl", "eval", outcome.run.path)
    return rows or {"shipped return": f"not scored yet: {scoring}"}


def _warn_if_stuck(outcome: Outcome) -> None:
    for name, own in _scores(outcome).items():
        if own["stuck"]:
            trying = command("gdrl", "eval", outcome.run.path, "--randomness", "0,0.05,0.1")
            terminal.complain(
                f"As it ships, {one_line(name) or 'the bot'} gets stuck: {terminal.stuck(own)}.\n"
                "Train for longer, or give its controller some policy_randomness. "
                f"To compare values: {trying}",
                "Warning",
                "yellow",
            )


def _summarise(outcome: Outcome) -> None:
    run, config = outcome.run, outcome.config
    if outcome.checkpoint is None:
        return
    verb = "Stopped after" if outcome.cause else "Trained for"
    has_met_goals = bool(outcome.lines) and STOPPED in outcome.lines[-1]
    reason = ", which met stop_when" if has_met_goals else ""
    terminal.say()
    terminal.say(f"{verb} {outcome.step:,} steps, in {duration(outcome.seconds)}{reason}.", "bold")
    scored = [line for line in outcome.lines if "episode_return" in line]
    results = _as_it_ships(outcome) | {"training return": f"{NO_ENDING}. {NO_ENDING_HINT}"}
    if scored:
        first, last = scored[0], scored[-1]
        now, before = last["episode_return"], first["episode_return"]
        results["training return"] = f"{now:.4g} (at first {before:.4g})"
        results |= _terms(last)
        results |= {name: f"{value:.4g}" for name, value in _stats(last).items()}
        results |= _evaluation(last)
    if lost := outcome.lines and outcome.lines[-1].get("episodes_lost"):
        results["episodes lost"] = f"{lost:,}, with games that crashed or froze"
    if outcome.timing:
        results |= terminal.timing(outcome.timing.shares, outcome.timing.advice)
    files: dict[str, object] = {
        "run folder": run.path,
        "checkpoint": outcome.checkpoint,
        **({"best checkpoint": run.best} if run.best.exists() else {}),
        "curve": run.curve,
    }
    files["policy"] = ", ".join(map(str, outcome.policies))
    terminal.facts(results | files)
    longer = ["--minutes", f"{2 * config.minutes:g}"] if config.minutes else []
    more = [] if outcome.cause else longer or ["--timesteps", str(2 * config.timesteps)]
    shipping = command("gdrl", "export", run.path, "-o", "YOUR_GAME/policy.onnx")
    if outcome.advice:
        terminal.say("Advice:", "bold")
        terminal.say("\n".join(f"  {text}" for text in outcome.advice))
    training_on = command("gdrl", "train", "--run-dir", run.path, "--resume", *more)
    # Where gdrl is installed as a tool, its own command is the only one on the PATH.
    board = (
        ["tensorboard"]
        if shutil.which("tensorboard")
        else [sys.executable, "-m", "tensorboard.main"]
    )
    terminal.say("Next:", "bold")
    terminal.facts(
        {
            "watch it": command("gdrl", "eval", run.path, "--watch"),
            **({"ship it": shipping} if outcome.is_godot else {}),
            "see the metrics": command(*board, "--logdir", run.tensorboard),
            **({} if has_met_goals else {"train on": training_on}),
        }
    )
