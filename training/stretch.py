"""Training on one connected pool, from the newest checkpoint until something ends it."""

from __future__ import annotations

import contextlib
import logging
import time
from pathlib import Path

from gdrl.bridge.errors import GdrlError
from gdrl.bridge.pool import Pool
from gdrl.training import checkpoints, datasets, examiner, fit
from gdrl.training.checkpoints import Checkpoint
from gdrl.training.config import Config
from gdrl.training.curriculum import Curriculum
from gdrl.training.episodes import EpisodeLog, Tally
from gdrl.training.files import DiskError
from gdrl.training.flat import Layout
from gdrl.training.interrupts import Interrupts
from gdrl.training.learner import Hooks, Learner
from gdrl.training.metrics import Metrics
from gdrl.training.report import Display, Outcome, Start
from gdrl.training.run_folder import RunFolder
from gdrl.training.timing import Stopwatch, Timing
from gdrl.wrappers._slots import Slots

#: Algorithms that update every few steps get one line of metrics for this many.
STEPS_PER_LINE = 2048

log = logging.getLogger("gdrl")


class Stretch:
    def __init__(self, pool: Pool, config: Config, run: RunFolder, display: Display) -> None:
        self._pool, self._run, self._display = pool, run, display
        self._saved = run.newest_checkpoint()
        past = Checkpoint.load(self._saved) if self._saved else None
        self._policies = fit.continued(past, config, pool) if past else pool.spec.policies
        # Before the learner, so that a wrong folder is said at once.
        demos = config.demos if past is None else None
        examples = demos and datasets.examples(Path(demos.path), self._policies)
        self._agents_before = past.agents if past else 0
        self._episodes = EpisodeLog(past.episodes if past else None)
        self._learner: Learner
        if config.trainer == "rllib":
            self._start_rllib(config)
        else:
            self._start_sb3(config)
        try:
            if demos and examples:
                self._learner.clone(examples, demos.epochs)
            self._restore(past)
        except BaseException:
            self._learner.close()
            raise

    def _start_sb3(self, config: Config) -> None:
        from gdrl.training.sb3.learner import Sb3Learner
        from gdrl.training.sb3.view import LearnerEnv

        self._resolve(config, self._pool.options.instances)
        tally, (policy,) = Tally(), self._policies
        self._episodes.sources.append(tally.take)
        slots = Slots(self._pool, lambda batch: tally.add(policy.name, batch))
        self._learner = Sb3Learner(self._config, policy, LearnerEnv(slots, policy))

    def _start_rllib(self, config: Config) -> None:
        from gdrl.training.rllib import cluster
        from gdrl.training.rllib.learner import RllibLearner

        instances = cluster.start(config) or self._pool.options.instances
        self._resolve(config, instances)
        learner = RllibLearner(
            self._config, self._policies, self._pool, self._agents, self._run.steps_done()
        )
        self._episodes.sources.append(learner.take_tallies)
        self._learner = learner

    def _resolve(self, config: Config, instances: int) -> None:
        """Fills in all that depends on the game, or on this version's defaults."""
        pool = self._pool
        self._agents = len(pool.all_agents()) * instances // pool.options.instances
        pixels = max(layout.width - layout.numbers for layout in map(Layout.of, self._policies))
        given = config.method.resized(
            config.hyperparameters, self._agents_before, self._agents, pixels
        )
        settings = config.method.resolve(self._agents, given, pixels)
        facts = {"instances": instances, "action_repeat": pool.spec.action_repeat}
        env = config.env.model_copy(update=facts)
        self._config = config.model_copy(update={"hyperparameters": settings, "env": env})

    def _restore(self, past: Checkpoint | None) -> None:
        if past:
            self._learner.restore(past.learner)
            self._learner.seed(self._config.seed + past.step)
            if self._run.replay.exists():
                self._learner.restore_replay(checkpoints.read(self._run.replay))
        progress = (past.lesson, past.episodes["count"]) if past else (0, 0)
        self._curriculum = Curriculum(self._config, self._pool, self._agents, *progress)
        if self._config.levels and self._config.env.waits_for_play:
            log.warning("Levels are not evaluated during Play, which has no second game for it.")
        self._seconds_before = past.seconds if past else 0.0
        self._saved_step = self._line_step = self._examined_step = self._learner.step
        self._began = self._saved_at = self._line_at = time.perf_counter()

    def run(self, interrupts: Interrupts) -> Outcome:
        with contextlib.closing(self._learner):
            return self._train(interrupts)

    def _train(self, interrupts: Interrupts) -> Outcome:
        learner, run, config = self._learner, self._run, self._config
        interrupts.hold()
        run.write_config(config, self._pool.spec.engine)
        self._metrics = Metrics(run, learner.step)
        self._display.started(
            Start(run, config, self._pool.spec, self._agents, learner.step, learner.device)
        )
        self._began = self._saved_at = self._line_at = time.perf_counter()

        watch = Stopwatch(self._pool)

        def before_update() -> None:
            interrupts.hold()
            watch.turn_to("update")

        def after_update() -> None:
            watch.turn_to("saving")
            self._after_update()
            watch.turn_to("policy")
            interrupts.release()

        cause: BaseException | None = None
        try:
            interrupts.release()
            learner.learn(Hooks(self._display.stepped, before_update, after_update))
        except (KeyboardInterrupt, GdrlError) as error:
            cause = error
        finally:
            interrupts.hold()
            self._display.stopped()
        timing = None if config.ray_address else Timing.of(watch.seconds(), config, self._pool)
        try:
            self._write_line()
        finally:
            self._save()
        lines = self._metrics.lines
        ending = lines, self._saved, cause, self._pool.spec.is_godot, timing
        return Outcome(run, config, learner.step, self._seconds(), *ending)

    def _after_update(self) -> None:
        every_update = self._config.algorithm in ("ppo", "recurrent_ppo")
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
            **self._episodes.averages(),
            **self._learner.losses(),
        }
        line |= self._examine() | self._curriculum.follow(line)
        self._line_step, self._line_at = step, time.perf_counter()
        self._display.updated(self._metrics.add(line))

    def _examine(self) -> dict[str, float]:
        config, step = self._config, self._learner.step
        if config.levels is None or config.env.waits_for_play:
            return {}
        every = config.levels.evaluate_steps
        if step // every == self._examined_step // every and step < config.timesteps:
            return {}
        self._examined_step = step
        return examiner.examine(self._checkpoint(None), self._pool.params)

    def _checkpoint(self, score: float | None) -> Checkpoint:
        parts = self._config, self._policies, self._learner.state(), self._episodes.state()
        return Checkpoint(
            self._learner.step,
            self._seconds(),
            *parts,
            score,
            self._curriculum.lesson,
            self._agents,
        )

    def _save(self) -> None:
        learner, lines = self._learner, self._metrics.lines
        if learner.step > self._saved_step:
            score = lines[-1].get("elo", lines[-1].get("episode_return")) if lines else None
            self._saved = self._checkpoint(score).save(self._run)
            self._saved_step = learner.step
            if replay := learner.replay():
                checkpoints.write(self._run.replay, replay)
            self._draw_curve()
        self._saved_at = time.perf_counter()

    def _draw_curve(self) -> None:
        from gdrl.training import curve

        title = f"{self._pool.spec.game or self._config.env.name}, {self._config.algorithm.upper()}"
        try:
            curve.draw(self._metrics.lines, title, self._run.curve)
        except DiskError as error:  # On Windows, a picture viewer may hold the file.
            log.warning("%s", error)
