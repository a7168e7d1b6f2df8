"""Training on one connected pool, from the newest checkpoint until something ends it."""

from __future__ import annotations

import contextlib
import logging
import time
from pathlib import Path

import numpy as np

from gdrl.bridge.errors import GdrlError
from gdrl.bridge.pool import Pool
from gdrl.training import compatibility
from gdrl.training.config.algorithms import overlaid
from gdrl.training.config.schema import Config
from gdrl.training.curriculum import Curriculum
from gdrl.training.demos import cloning, datasets
from gdrl.training.diagnostics.timing import Stopwatch, Timing
from gdrl.training.evaluation import levels
from gdrl.training.export.checkpoints import graphs_of
from gdrl.training.export.policy_file import PolicyFile
from gdrl.training.interrupts import Interrupts
from gdrl.training.learners.interface import Hooks, Setup
from gdrl.training.learners.registry import TRAINERS
from gdrl.training.report import Display, Outcome, Start
from gdrl.training.rollout.normalizer import Normalizer
from gdrl.training.rollout.observations import ObservationLayout
from gdrl.training.rollout.self_play import League
from gdrl.training.run import checkpoints, migrations
from gdrl.training.run.checkpoints import Checkpoint, policy_ids
from gdrl.training.run.files import DiskError
from gdrl.training.run.folder import RunFolder
from gdrl.training.run.metrics import EpisodeAverages, Metrics

#: Algorithms that update every few steps get one line of metrics for this many.
STEPS_PER_LINE = 2048

log = logging.getLogger("gdrl")


class TrainingLoop:
    """Has a learner iterate, and keeps the metrics, lessons, opponents and checkpoints."""

    def __init__(self, pool: Pool, config: Config, run: RunFolder, display: Display) -> None:
        self._pool, self._run, self._display = pool, run, display
        self._saved = run.newest_checkpoint()
        past = Checkpoint.load(self._saved) if self._saved else None
        self._policies = compatibility.continued(past, config, pool) if past else pool.spec.policies
        self._layouts = list(map(ObservationLayout.of, self._policies))
        # Before the learner, so that a wrong folder is said at once.
        demos = config.demos if past is None else None
        examples = demos and datasets.examples(Path(demos.path), self._policies)
        self._trainer = TRAINERS[config.trainer]
        instances = self._trainer.start(config) or pool.options.instances
        self._agents = len(pool.all_agents()) * instances // pool.options.instances
        config = self._config = self._resolved(config, instances, past)
        ids, step = policy_ids(self._policies), past.step if past else 0
        self._normalizers = {
            at: past.normalizers[at] if past else Normalizer.empty(layout.numbers)
            for at, layout in zip(ids, self._layouts, strict=True)
            if config.normalize
        }
        normalizers = list(map(self._normalizers.get, ids))
        setup = Setup(config, pool, self._policies, normalizers, self._agents, step)
        rng = np.random.default_rng([config.seed, step, 1])
        self._league = League(config.self_play, rng) if config.self_play else None
        self._learner = self._trainer.load()(setup)
        try:
            if demos and examples:
                cloning.clone(self._learner, setup, examples, demos.epochs)
            self._restore(past)
        except BaseException:
            self._learner.close()
            raise

    def _resolved(self, config: Config, instances: int, past: Checkpoint | None) -> Config:
        """Fills in all that depends on the game, or on this version's defaults."""
        pixels = max(layout.pixels for layout in self._layouts)
        if past:
            given = overlaid(past.config.hyperparameters, config.hyperparameters)
            settings = config.method.resume(given, past.agents, self._agents, pixels)
        else:
            settings = config.method.resolve(self._agents, config.hyperparameters, pixels)
        facts = {"instances": instances, "action_repeat": self._pool.spec.action_repeat}
        env = config.env.model_copy(update=facts)
        return config.model_copy(update={"hyperparameters": settings, "env": env})

    def _restore(self, past: Checkpoint | None) -> None:
        if past:
            self._learner.restore(past.learner)
            if self._run.replay.exists():
                saved = migrations.replay(checkpoints.read(self._run.replay), self._layouts[0])
                self._learner.restore_replay(saved)
            if self._league:
                self._league.rating, self._league.opponents = past.rating, list(past.opponents)
        self._episodes = EpisodeAverages(past.episodes if past else {})
        progress = past.lesson if past else 0, self._episodes.count
        self._curriculum = Curriculum(self._config, self._pool, self._agents, *progress)
        if self._config.levels and self._config.env.waits_for_play:
            log.warning("Levels are not evaluated during Play, which has no second game for it.")
        self._seconds_before = past.seconds if past else 0.0
        self._saved_step = self._line_step = self._evaluated_step = self._learner.step

    def run(self, interrupts: Interrupts) -> Outcome:
        with contextlib.closing(self._learner):
            return self._train(interrupts)

    def _train(self, interrupts: Interrupts) -> Outcome:
        learner, run, config = self._learner, self._run, self._config
        interrupts.hold()
        run.write_config(config, self._pool.spec.engine, self._trainer.package, "torch")
        self._metrics = Metrics(run, learner.step)
        self._display.started(
            Start(run, config, self._pool.spec, self._agents, learner.step, learner.device)
        )
        self._began = self._saved_at = self._line_at = time.perf_counter()
        watch = Stopwatch(self._pool)

        def before_update() -> None:
            interrupts.hold()
            watch.switch_to("update")

        hooks, cause = Hooks(self._display.stepped, before_update), None
        try:
            self._choose_opponent()
            while learner.step < config.timesteps:
                watch.switch_to("policy")
                interrupts.release()
                learner.iterate(hooks)
                watch.switch_to("saving")
                self._after_update()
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
            self._choose_opponent()
        if time.perf_counter() - self._saved_at >= self._config.checkpoint_seconds:
            self._save()

    def _choose_opponent(self) -> None:
        if self._league:
            normalizer = next(iter(self._normalizers.values()), None)
            self._league.update(self._learner.step, self._learner.weights, normalizer)
            self._learner.set_opponent(self._league.draw())

    def _seconds(self) -> float:
        return self._seconds_before + time.perf_counter() - self._began

    def _write_line(self) -> None:
        step, now = self._learner.step, time.perf_counter()
        if step == self._line_step:
            return
        scores = self._learner.take_scores()
        if self._league:
            self._league.rate(scores)
        line = {
            "step": step,
            "seconds": round(self._seconds(), 3),
            "steps_per_second": round((step - self._line_step) / (now - self._line_at), 1),
            **self._episodes.add(scores),
            **self._learner.metrics(),
            **({"elo": self._league.rating} if self._league else {}),
        }
        line |= self._evaluate_levels() | self._curriculum.follow(line)
        self._line_step, self._line_at = step, time.perf_counter()
        self._display.updated(self._metrics.add(line))

    def _evaluate_levels(self) -> dict[str, float]:
        config, step = self._config, self._learner.step
        if config.levels is None or config.env.waits_for_play:
            return {}
        every = config.levels.evaluate_steps
        if step // every == self._evaluated_step // every and step < config.timesteps:
            return {}
        self._evaluated_step = step
        # An exported copy plays, so that nothing of the test levels is ever learned.
        graphs = graphs_of(self._checkpoint(None))
        files = [PolicyFile(content, name) for name, content in graphs.items()]
        return levels.metrics(config, files, self._pool.params)

    def _checkpoint(self, score: float | None) -> Checkpoint:
        return Checkpoint(
            self._learner.step,
            self._seconds(),
            self._config,
            self._policies,
            self._normalizers,
            self._learner.state(),
            self._episodes.state(),
            score,
            self._curriculum.lesson,
            self._agents,
            *((self._league.rating, self._league.opponents) if self._league else ()),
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
        from gdrl.training.run import curve

        title = f"{self._pool.spec.game or self._config.env.name}, {self._config.algorithm.upper()}"
        try:
            curve.draw(self._metrics.lines, title, self._run.curve)
        except DiskError as error:  # On Windows, a picture viewer may hold the file.
            log.warning("%s", error)
