"""Training on one connected pool, from the newest checkpoint until something ends it."""

from __future__ import annotations

import contextlib
import copy
import dataclasses
import functools
import logging
import time
from pathlib import Path
from typing import Any

import numpy as np

from gdrl.bridge.pool import Pool
from gdrl.training import compatibility, goals, warm_start
from gdrl.training.config import automatic, memory, network_size
from gdrl.training.config.algorithms import overlaid
from gdrl.training.config.schema import Config
from gdrl.training.curriculum import Curriculum
from gdrl.training.demos import cloning, datasets
from gdrl.training.diagnostics.advice import Advisor
from gdrl.training.diagnostics.timing import Stopwatch, Timing
from gdrl.training.evaluation import levels
from gdrl.training.export.policy_file import MAX_BYTES, PolicyFile
from gdrl.training.interrupts import Interrupts
from gdrl.training.learners.interface import Hooks, Setup
from gdrl.training.learners.registry import TRAINERS
from gdrl.training.report import Display, Outcome, Start
from gdrl.training.rollout.normalizer import Normalizer
from gdrl.training.rollout.observations import ObservationLayout
from gdrl.training.rollout.scorer import weigh_alike
from gdrl.training.rollout.self_play import FIRST_RATING, League
from gdrl.training.run import game_version, replay
from gdrl.training.run.best import BestCheckpoint
from gdrl.training.run.checkpoints import Checkpoint, policy_ids
from gdrl.training.run.files import DiskError
from gdrl.training.run.folder import RunFolder
from gdrl.training.run.metrics import EpisodeAverages, Metrics
from gdrl.training.run.milestones import Milestones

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
        demos = config.demos if past is None or config.gail else None
        examples = datasets.examples(Path(demos.path), self._policies) if demos else ()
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
        export = functools.partial(_graph_of, config)
        setup = Setup(
            config, pool, self._policies, normalizers, self._agents, step, examples, export
        )
        rng = np.random.default_rng([config.seed, step, 1])
        self._league = League(config.self_play, rng) if config.self_play else None
        self._learner = self._trainer.load()(setup)
        try:
            if config.init_from and not past:
                warm_start.apply(self._learner, setup)
            if demos and not past:
                cloning.clone(self._learner, setup, demos.epochs)
            self._restore(past)
        except BaseException:
            self._learner.close()
            raise

    def _resolved(self, config: Config, instances: int, past: Checkpoint | None) -> Config:
        """Fills in all that depends on the game, or on this version's defaults."""
        pixels = max(layout.pixels for layout in self._layouts)
        if past:
            given = automatic.continued(past.config.hyperparameters, config.hyperparameters)
            settings = config.method.resume(given, past.agents, self._agents, pixels)
        else:
            config = automatic.with_algorithm(config, config.algorithm)
            given = overlaid(
                automatic.hyperparameters(config, self._pool.spec), config.hyperparameters
            )
            if not config.init_from:
                automatic.check_keys(given, self._policies[0])
            settings = config.method.resolve(self._agents, given, pixels)
        size, row = config.method.replay_size, self._layouts[0].bytes
        if size and not past and size not in config.hyperparameters:
            settings[size] = memory.default_replay_size(settings[size], row)
        facts = {"instances": instances, "action_repeat": self._pool.spec.action_repeat}
        env = config.env.model_copy(update=facts)
        versions = game_version.versions(config.env, past.config.versions if past else None)
        update = {"hyperparameters": settings, "env": env, "versions": versions}
        config = config.model_copy(update=update)
        if size:
            memory.check_replay_size(size, self._replay_size(config), row)
        for policy, layout in zip(self._policies, self._layouts, strict=True):
            largest = None if past else MAX_BYTES
            network_size.check(config.hyperparameters_of(policy.name), layout.numbers, largest)
        return config

    def _replay_size(self, config: Config) -> int:
        """0 for an algorithm that has no replay buffer."""
        settings = config.hyperparameters_of(self._policies[0].name)
        return int(settings[name]) if (name := config.method.replay_size) else 0

    def _restore(self, past: Checkpoint | None) -> None:
        if past:
            self._learner.restore(past.learner)
            if self._league:
                self._league.rating, self._league.opponents = past.rating, list(past.opponents)
        self._episodes = EpisodeAverages(past.episodes if past else {}, self._agents)
        lesson = past.lesson if past else 0
        self._curriculum = Curriculum(self._config, self._pool, self._episodes, lesson)
        self._best = BestCheckpoint(self._run, self._config)
        self._score = past.score if past else None
        self._old_replay_weights = past.old_replay_weights if past else {}
        #: Those that the rewards in the replay buffer have.
        self._reward_weights = past.reward_weights if past else self._pool.reward_weights
        if past:
            if self._have_weights_changed():
                self._episodes.restart()
                self._score = past.score if self._league else None
            self._load_replay()
        self._milestones = Milestones(self._run)
        #: The learner as it has played since the last line of metrics.
        self._playing = copy.deepcopy(self._learner.state())
        if self._config.levels and self._config.env.waits_for_play:
            log.warning("Levels are not evaluated during Play, which has no second game for it.")
        self._seconds_before = past.seconds if past else 0.0
        self._saved_step = self._line_step = self._evaluated_step = self._learner.step

    def _have_weights_changed(self) -> bool:
        return not weigh_alike(self._reward_weights, self._pool.reward_weights)

    def _load_replay(self) -> None:
        """Fills the replay buffer from the run's files, with rewards under the present weights."""
        weights = self._pool.reward_weights
        if self._config.method.keeps_replay:
            parts = replay.read(self._run, self._layouts[0], weights, self._old_replay_weights)
            self._learner.restore_replay(parts)
            if self._have_weights_changed():
                self._learner.remeasure_rewards()
        self._reward_weights = weights

    def run(self, interrupts: Interrupts) -> Outcome:
        """Saves, whatever ends the training, and gives that as the outcome's cause."""
        self._interrupts = interrupts
        with contextlib.closing(self._learner):
            return self._train()

    def _train(self) -> Outcome:
        learner, run, config, interrupts = self._learner, self._run, self._config, self._interrupts
        interrupts.hold()
        run.write_config(config, self._pool.spec.engine, self._trainer.package, "torch")
        self._metrics = Metrics(run, learner.step)
        self._drawn_lines = len(self._metrics.lines)
        self._advisor = Advisor(config, self._pool.spec.policies, self._metrics.lines)
        self._display.started(
            Start(
                run,
                config,
                self._pool.spec,
                self._agents,
                learner.step,
                learner.device,
                self._seconds_before,
            )
        )
        self._began = self._saved_at = self._line_at = time.perf_counter()
        watch = Stopwatch(self._pool)

        def before_update() -> None:
            interrupts.hold()
            watch.switch_to("update")

        def before_steps() -> None:
            watch.switch_to("policy")
            interrupts.release()

        hooks, cause = Hooks(self._display.stepped, before_update, before_steps), None
        try:
            self._choose_opponent()
            while learner.step < config.timesteps and not self._is_complete():
                before_steps()
                learner.iterate(hooks)
                watch.switch_to("saving")
                self._after_update()
            self._write_line()
        except BaseException as error:
            interrupts.hold()
            cause = error
        timing = None if config.ray_address else Timing.of(watch.seconds(), config, self._pool)
        try:
            self._display.stopped()
            self._write_line(is_cut_short=True)
        finally:
            self._save()
        lines = self._metrics.lines
        ending = lines, self._saved, cause, self._pool.spec.is_godot, timing
        advice = self._advisor.at_the_end()
        return Outcome(run, config, learner.step, self._seconds(), *ending, advice)

    def _is_complete(self) -> bool:
        return self._curriculum.is_complete or self._config.is_time_up(self._seconds())

    def _after_update(self) -> None:
        every_update = self._config.method.reports_each_update
        if every_update or self._learner.step - self._line_step >= STEPS_PER_LINE:
            self._write_line()
            self._choose_opponent()
        if self._config.method.keeps_replay and self._have_weights_changed():
            self._save_replay()
            self._load_replay()
        if time.perf_counter() - self._saved_at >= self._config.checkpoint_seconds:
            self._save()

    def _choose_opponent(self) -> None:
        if self._league:
            normalizer = next(iter(self._normalizers.values()), None)
            self._league.update(self._learner.step, self._learner.weights, normalizer)
            self._learner.set_opponent(self._league.draw())

    def _seconds(self) -> float:
        return self._seconds_before + time.perf_counter() - self._began

    def _write_line(self, is_cut_short: bool = False) -> None:
        step, now = self._learner.step, time.perf_counter()
        if step == self._line_step:
            return
        new_steps, self._line_step = step - self._line_step, step
        scores = self._learner.take_scores()
        self._advisor.take_from(scores)
        if self._league:
            self._league.rate(scores)
        line = {
            "step": step,
            "seconds": round(self._seconds(), 3),
            "steps_per_second": round(new_steps / (now - self._line_at), 1),
            **self._episodes.add(scores),
            **self._learner.metrics(),
            **({"elo": self._league.rating} if self._league else {}),
            **self._curriculum.metrics(),
        }
        try:
            self._judge(line)
            line |= {goals.STOPPED: 1} if self._curriculum.is_complete else {}
            if not is_cut_short and self._are_levels_due():
                line |= self._evaluate_levels()
        finally:
            self._line_at, finite = time.perf_counter(), self._metrics.add(line)
        self._display.updated(finite)
        if advice := self._advisor.while_running():
            self._display.advised(advice)

    def _judge(self, line: dict[str, float]) -> None:
        """The line's score was earned by the weights from before the last update."""
        lesson, self._score = self._curriculum.lesson, line.get("elo", line.get("episode_return"))
        scored = self._checkpoint(self._playing)
        self._best.offer(scored)
        self._milestones.offer(scored)
        self._playing = copy.deepcopy(self._learner.state())
        self._curriculum.follow(line)
        if self._curriculum.lesson != lesson:
            self._score = None

    def _are_levels_due(self) -> bool:
        config, step = self._config, self._learner.step
        if config.levels is None or config.env.waits_for_play:
            return False
        every, is_last = config.levels.evaluate_steps, self._is_complete()
        return step // every > self._evaluated_step // every or step >= config.timesteps or is_last

    def _evaluate_levels(self) -> dict[str, float]:
        from gdrl.training.export.checkpoints import graphs_of

        self._evaluated_step = self._learner.step
        self._save()
        # An exported copy plays, so that nothing of the test levels is ever learned.
        graphs = graphs_of(self._checkpoint(self._learner.state()))
        files = [PolicyFile(content, name) for name, content in graphs.items()]
        try:
            self._interrupts.release()
            return levels.metrics(self._config, files, self._curriculum.lesson)
        finally:
            self._interrupts.hold()

    def _checkpoint(self, learner: dict[str, Any]) -> Checkpoint:
        """Later training changes nothing in it, unless through `learner`."""
        return Checkpoint(
            self._learner.step,
            self._seconds(),
            self._config,
            self._policies,
            {at: dataclasses.replace(own) for at, own in self._normalizers.items()},
            learner,
            self._episodes.state(),
            self._score,
            self._curriculum.lesson,
            self._agents,
            self._league.rating if self._league else FIRST_RATING,
            [*self._league.opponents] if self._league else (),
            self._old_replay_weights,
        )

    def _save(self) -> None:
        learner = self._learner
        try:
            if learner.step > self._saved_step:
                self._saved = self._checkpoint(learner.state()).save(self._run)
                self._saved_step = learner.step
        finally:
            self._best.save()  # Also when the newest weights have diverged.
        self._milestones.save()
        self._save_replay()
        if len(self._metrics.lines) > self._drawn_lines:
            self._drawn_lines = len(self._metrics.lines)
            self._draw_curve()
        self._saved_at = time.perf_counter()

    def _save_replay(self) -> None:
        if size := self._replay_size(self._config):
            steps = replay.steps_in_a_part(self._layouts[0])
            replay.append(self._run, self._learner.unsaved_replay(steps), size)

    def _draw_curve(self) -> None:
        from gdrl.training.run import curve

        title = f"{self._pool.spec.game or self._config.env.name}, {self._config.algorithm.upper()}"
        try:
            curve.draw(self._metrics.lines, title, self._run.curve)
        except DiskError as error:  # On Windows, a picture viewer may hold the file.
            log.warning("%s", error)


def _graph_of(config: Config, *policy: Any) -> bytes:
    from gdrl.training.export.checkpoints import graph_of  # Loading onnx would hold up other runs.

    return graph_of(config, *policy)
