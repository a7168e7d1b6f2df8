"""Searches for a good config with Optuna. The first trial has the user's own."""

from __future__ import annotations

import contextlib
import dataclasses
import importlib.util
import json
import logging
import math
import shutil
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from gdrl.bridge.errors import ConfigError, GdrlError
from gdrl.bridge.extras import install_command
from gdrl.envs import catalog
from gdrl.settings.validation import Source, suggestion
from gdrl.training import api, goals
from gdrl.training.config.schema import Config
from gdrl.training.config.sources import combine, env_of, from_file, from_flag, overlaid_values
from gdrl.training.experiments import search_space
from gdrl.training.experiments.search_space import Range, SearchSpace
from gdrl.training.report import Display, Start
from gdrl.training.run import stored_config
from gdrl.training.run.files import atomic_write
from gdrl.training.run.folder import RunFolder

#: Of each trial, unless the config or a flag says.
TIMESTEPS = 100_000
#: A trial is held against the others this many times, and may be pruned from the third on.
REPORTS, WARM_UP = 10, 3
#: So many trials run to their end before any is pruned.
UNPRUNED = 3
MOST_DRAWS = 100

log = logging.getLogger("gdrl")


@dataclass(frozen=True)
class Sweep:
    """What stays the same when a sweep is resumed."""

    settings: dict[str, Any]
    #: Empty for the default one.
    space: dict[str, Any]
    metric: str


@dataclass(frozen=True)
class Result:
    number: int
    #: "complete", "pruned" or "fail".
    state: str
    score: float | None
    settings: dict[str, Any]


def plan(
    given: Path | None, flags: Sequence[Source], space: SearchSpace | None, metric: str
) -> Sweep:
    """Checks the config, also with each extreme of the space."""
    sources = [*([from_file(given)] if given else []), *flags]
    if (env := env_of(sources)).waits_for_play:
        raise ConfigError("A sweep starts the game itself.\nName it with --env-path or --example.")
    if env.example and not given:
        sources.insert(0, from_file(catalog.example(env.example).config))
    sources = [from_flag("", "timesteps", TIMESTEPS), *sources]
    config = combine(sources)
    for key, values in (space or {}).items():
        if key.startswith("reward_weights") and metric.startswith(("episode_return", "rewards/")):
            raise ConfigError(
                f"{key} changes what {metric} means, so trials could not be compared.\n"
                "Name a stat of the game with --metric."
            )
        for value in values.extremes():
            combine([*sources, from_flag("The search space", key, value)])
    if config.self_play or config.stop_when:
        raise ConfigError("With self_play or stop_when, the scores of trials cannot be compared.")
    ranges = {key: own.model_dump(exclude_none=True) for key, own in (space or {}).items()}
    return Sweep(**json.loads(json.dumps(vars(Sweep(overlaid_values(sources), ranges, metric)))))


def check_space(sweep: Sweep, algorithm: str) -> None:
    """Refuses a space that does not suit the algorithm which the game has chosen."""
    base = [Source({**sweep.settings, "algorithm": algorithm}, lambda _: "The sweep")]
    for key, values in () if "algorithm" in sweep.space else sweep.space.items():
        for value in Range(**values).extremes():
            combine([*base, from_flag("The search space", key, value)])


def stored(folder: Path) -> Sweep | None:
    file = folder / "sweep.json"
    if not file.is_file():
        return None
    return Sweep(**{k: v for k, v in json.loads(file.read_bytes()).items() if k != "format"})


def require_optuna() -> None:
    if not importlib.util.find_spec("optuna"):
        raise ConfigError(f"Optuna is not installed.\nRun: {install_command('sweep')}")


class Search:
    """Runs a sweep's trials one after another, each as a run in its folder."""

    def __init__(self, sweep: Sweep, folder: Path) -> None:
        self._sweep, self._folder = sweep, folder
        self.best_config = folder / "best.yaml"

    def run(self, trials: int, on_step: Callable[[int, int], None]) -> Iterator[Result]:
        """Goes on until that many trials have ended. `on_step` gets a trial's number and step."""
        with self._opened():
            while len(self.results()) < trials:
                if (trial := self._untried()) is None:
                    log.info("Every config of the search space has been tried.")
                    return
                self._try(trial, on_step)
                if best := self.best():
                    with atomic_write(self.best_config) as file:
                        file.write(self.run_of(best.number).config.read_bytes())
                yield self.results()[-1]

    def results(self) -> list[Result]:
        ended = [own for own in self._study.trials if "ended" in own.user_attrs]
        return [
            Result(number, own.state.name.lower(), own.value, own.user_attrs["settings"])
            for number, own in enumerate(ended, 1)
        ]

    def best(self) -> Result | None:
        complete = [own for own in self.results() if own.state == "complete"]
        return max(complete, key=lambda own: own.score or 0.0, default=None)

    def run_of(self, number: int) -> RunFolder:
        return RunFolder(self._folder / f"trial-{number:03d}")

    @contextlib.contextmanager
    def _opened(self) -> Iterator[None]:
        import optuna
        from optuna.storages import JournalStorage, journal

        optuna.logging.set_verbosity(optuna.logging.ERROR)
        self._folder.mkdir(parents=True, exist_ok=True)
        try:
            held = FileLock(self._folder / ".lock").acquire(timeout=0)
        except Timeout:
            raise ConfigError(f"Another sweep is using {self._folder}.") from None
        with held:
            with atomic_write(self._folder / "sweep.json") as file:
                file.write(json.dumps({"format": 1, **dataclasses.asdict(self._sweep)}).encode())
            path = str(self._folder / "trials.log")
            backend = journal.JournalFileBackend(path, journal.JournalFileOpenLock(path))
            self._study = optuna.create_study(
                storage=JournalStorage(backend),
                study_name="gdrl",
                direction="maximize",
                pruner=optuna.pruners.MedianPruner(UNPRUNED, WARM_UP),
                load_if_exists=True,
            )
            for trial in self._study.get_trials(states=[optuna.trial.TrialState.RUNNING]):
                self._study.tell(trial.number, state=optuna.trial.TrialState.FAIL)
            yield

    def _untried(self) -> Any:
        """A config that was tried would give the same run again. None if no other is found."""
        from optuna import samplers
        from optuna.trial import TrialState

        tried = [own.settings for own in self.results()]
        space = self._space() if tried else {}
        for attempt in range(MOST_DRAWS):
            # Seeded for each draw, so that a resumed sweep does not repeat its first ones.
            seed = len(self._study.get_trials(deepcopy=False))
            guided = samplers.TPESampler(n_startup_trials=5, seed=seed)
            self._study.sampler = guided if attempt < 10 else samplers.RandomSampler(seed)
            trial = self._study.ask()
            if (varied := {key: own.draw(trial, key) for key, own in space.items()}) not in tried:
                trial.set_user_attr("settings", varied)
                return trial
            self._study.tell(trial, state=TrialState.FAIL)
        return None

    def _space(self) -> SearchSpace:
        own = {key: Range(**value) for key, value in self._sweep.space.items()}
        return own or search_space.default(self._first_config())

    def _first_config(self) -> Config:
        return combine([stored_config.read(self.run_of(1))])

    def _try(self, trial: Any, on_step: Callable[[int, int], None]) -> None:
        from optuna import TrialPruned
        from optuna.trial import TrialState

        number = len(self.results()) + 1
        run, chosen = self.run_of(number), trial.user_attrs["settings"]
        # Every trial has the algorithm of the first, whatever else varies.
        fixed = {"algorithm": self._first_config().algorithm} if number > 1 else {}
        flags = [from_flag("The search space", *pair) for pair in (fixed | chosen).items()]
        shutil.rmtree(run.path, ignore_errors=True)  # Of a trial that was cut short.
        watcher = _Watcher(trial, self._sweep, number == 1, lambda step: on_step(number, step))
        state, score = TrialState.COMPLETE, None
        try:
            api.train(config=self._sweep.settings, run_dir=run.path, _flags=flags, _display=watcher)
            score = watcher.final_score()
        except TrialPruned:
            state = TrialState.PRUNED
        except GdrlError as error:
            if number == 1:  # Then the fault is the game's or the config's.
                self._study.tell(trial, state=TrialState.FAIL)
                raise
            log.warning("Trial %d failed. %s", number, error)
            state = TrialState.FAIL
        trial.set_user_attr("ended", True)
        self._study.tell(trial, score, state)


class _Watcher(Display):
    """Tells Optuna how a trial goes, and ends it if it is behind the median."""

    def __init__(
        self, trial: Any, sweep: Sweep, is_first: bool, on_step: Callable[[int], None]
    ) -> None:
        self._trial, self._metric, self._on_step = trial, sweep.metric, on_step
        self._sweep, self._is_first = sweep, is_first
        self._lines: list[dict[str, float]] = []
        self._reports = 0

    def started(self, start: Start) -> None:
        self._timesteps = start.config.timesteps
        if self._is_first:
            check_space(self._sweep, start.config.algorithm)

    def updated(self, line: dict[str, float]) -> None:
        from optuna import TrialPruned

        self._on_step(int(line["step"]))
        self._lines.append(line)
        due, score = (
            REPORTS * int(line["step"]) // self._timesteps,
            goals.value_of(self._metric, line),
        )
        if score is not None and self._reports < due < REPORTS:
            self._reports = due
            self._trial.report(score, due)
            if self._trial.should_prune():
                raise TrialPruned

    def final_score(self) -> float:
        """The mean over the last tenth of its lines, which is steadier than the last one."""
        last = self._lines[-math.ceil(len(self._lines) / REPORTS) :]
        scores = [own for line in last if (own := goals.value_of(self._metric, line)) is not None]
        if not scores:
            known = suggestion(self._metric, goals.names_in(last[-1]))
            raise ConfigError(f'The trial ended with no value for "{self._metric}". {known}')
        return sum(scores) / len(scores)
