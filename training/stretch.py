"""Training on one connected pool, from the newest checkpoint until something ends it."""

from __future__ import annotations

import contextlib
import time

from gdrl.bridge.errors import ConfigError, GdrlError
from gdrl.bridge.pool import Pool
from gdrl.training import checkpoints
from gdrl.training.algorithms import ALGORITHMS
from gdrl.training.checkpoints import Checkpoint
from gdrl.training.config import Config
from gdrl.training.episodes import EpisodeLog
from gdrl.training.interrupts import Interrupts
from gdrl.training.metrics import Metrics
from gdrl.training.report import Display, Outcome, SpacesChangedError, Start
from gdrl.training.run_folder import RunFolder
from gdrl.training.sb3.learner import Hooks, Learner
from gdrl.training.sb3.view import LearnerEnv
from gdrl.wrappers._slots import Slots

#: Algorithms that update every few steps get one line of metrics for this many.
STEPS_PER_LINE = 2048


class Stretch:
    def __init__(self, pool: Pool, config: Config, run: RunFolder, display: Display) -> None:
        self._pool, self._run, self._display = pool, run, display
        self._saved = run.newest_checkpoint()
        past = Checkpoint.load(self._saved) if self._saved else None
        self._policy = past.policy if past else pool.spec.policies[0]
        self._config = _resolved(config, pool)
        if past:
            _check_continues(past, self._config, pool)
        self._episodes = EpisodeLog(pool.agents(0), past.episodes if past else None)
        env = LearnerEnv(Slots(pool, self._episodes.add), self._policy)
        self._learner = Learner(self._config, env)
        if past:
            self._learner.restore(past.learner)
            self._learner.seed(config.seed + past.step)
            if (replay := run.checkpoints / "replay.pt").exists():
                self._learner.restore_replay(checkpoints.read(replay))
        self._seconds_before = past.seconds if past else 0.0
        self._saved_step = self._line_step = self._learner.step
        self._began = self._saved_at = self._line_at = time.perf_counter()

    def run(self, interrupts: Interrupts) -> Outcome:
        learner, run, config = self._learner, self._run, self._config
        interrupts.hold()
        run.write_config(config, self._pool.spec.engine)
        self._metrics = Metrics(run, learner.step)
        agents, device = len(self._pool.agents(0)), str(learner.model.device)
        self._display.started(Start(run, config, self._pool.spec, agents, learner.step, device))
        self._began = self._saved_at = self._line_at = time.perf_counter()

        def after_update() -> None:
            self._after_update()
            interrupts.release()

        cause: BaseException | None = None
        with contextlib.closing(self._metrics):
            try:
                interrupts.release()
                stepped = self._display.stepped
                learner.learn(Hooks(lambda: stepped(learner.step), interrupts.hold, after_update))
            except (KeyboardInterrupt, GdrlError) as error:
                cause = error
            finally:
                interrupts.hold()
                self._display.stopped()
            self._write_line()
            self._save()
        lines = self._metrics.lines
        return Outcome(run, config, learner.step, self._seconds(), lines, self._saved, cause)

    def _after_update(self) -> None:
        every_update = "n_epochs" in self._config.hyperparameters
        if every_update or self._learner.step - self._line_step >= STEPS_PER_LINE:
            self._write_line()
        if time.perf_counter() - self._saved_at >= self._config.checkpoint_seconds:
            self._save()

    def _seconds(self) -> float:
        return self._seconds_before + time.perf_counter() - self._began

    def _write_line(self) -> None:
        step, now = self._learner.step, time.perf_counter()
        if step == self._line_step:
            return
        line = {
            "step": step,
            "seconds": round(self._seconds(), 3),
            "steps_per_second": round((step - self._line_step) / (now - self._line_at), 1),
            "episodes": self._episodes.count,
            **self._episodes.averages(),
            **self._learner.losses(),
        }
        self._line_step, self._line_at = step, now
        self._display.updated(self._metrics.add(line))

    def _save(self) -> None:
        learner, folder = self._learner, self._run.checkpoints
        if learner.step > self._saved_step:
            parts = self._config, self._policy, learner.state(), self._episodes.state()
            self._saved = Checkpoint(learner.step, self._seconds(), *parts).save(self._run)
            self._saved_step = learner.step
            if replay := learner.replay():
                checkpoints.write(folder / "replay.pt", replay)
            game = self._pool.spec.game or self._config.env.name
            self._metrics.draw(f"{game}, {self._config.algorithm.upper()}")
        self._saved_at = time.perf_counter()


def _resolved(config: Config, pool: Pool) -> Config:
    """With everything filled in that depends on the game or on this version's defaults."""
    settings = ALGORITHMS[config.algorithm].resolve(len(pool.agents(0)), config.hyperparameters)
    facts = {"instances": pool.options.instances, "action_repeat": pool.spec.action_repeat}
    env = config.env.model_copy(update=facts)
    return config.model_copy(update={"hyperparameters": settings, "env": env})


def _check_continues(past: Checkpoint, config: Config, pool: Pool) -> None:
    for name in ("algorithm", "normalize"):
        if (before := getattr(past.config, name)) != getattr(config, name):
            raise ConfigError(f"This run has {name}: {before}.\nTo change that, start a new run.")
    if changes := past.policy.differences(pool.spec.policies[0]):
        raise SpacesChangedError(
            f"The game's spaces are not those that this run learned: {'; '.join(changes)}.\n"
            "Undo that to continue this run, or start a new one."
        )
