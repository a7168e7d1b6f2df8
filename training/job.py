"""One training job from top to bottom: claiming its folder, starting games, training, export."""

from __future__ import annotations

import contextlib
import dataclasses
import importlib
import logging
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from gdrl.bridge.errors import ConfigError, GameError, GdrlError
from gdrl.bridge.fleet import usable_cores
from gdrl.bridge.input_order import InputsChangedError
from gdrl.bridge.ordered_pool import OrderedPool
from gdrl.bridge.pool import Pool
from gdrl.training import compatibility, goals
from gdrl.training.config import automatic, memory
from gdrl.training.config.bot import Description
from gdrl.training.config.defaults import Q_LAMBDA
from gdrl.training.config.schema import Config
from gdrl.training.discovery import needs
from gdrl.training.evaluation import known_games, shipped
from gdrl.training.export.runs import current_exports, export_run, policies_of
from gdrl.training.interrupts import Interrupts
from gdrl.training.plan import Plan
from gdrl.training.report import Display, Outcome
from gdrl.training.run.files import discard
from gdrl.training.run.folder import RunFolder

MOST_DEFAULT_INSTANCES = 8
#: In each instance. An ordinary game has one player, or two.
FEW_AGENTS = 2
#: In bytes. A machine of 8 GB reports a little less.
AMPLE_MEMORY = 7e9
#: The longest that the exported policies play for their score: at the end, and after Ctrl+C.
SCORING_SECONDS, HURRIED_SECONDS = 20.0, 5.0

log = logging.getLogger("gdrl")


def run_job(plan: Plan, display: Display) -> Outcome | None:
    """Trains until the config's last step. Returns None if the run was complete already."""
    interrupts = Interrupts()
    with interrupts.installed(), plan.run.claimed(plan.config, plan.resume):
        if plan.run.steps_done() >= plan.config.timesteps or _has_met_its_goals(plan):
            _finish_complete_run(plan)
            return None
        if plan.resume:
            known_games.require(plan.config, plan.sources[1:], plan.run.config, trains=True)
        else:
            known_games.remember(plan.config, trains=True)
        if needs.needs_discovery(plan.config.env):
            plan = dataclasses.replace(plan, config=_discovered(plan, display))
        _begin_loading_torch()
        if plan.config.env.waits_for_play:
            return _train_on_each_play(plan, display, interrupts)
        return _train_once(plan, display, interrupts)


def _discovered(plan: Plan, display: Display) -> Config:
    """The run that it starts from has a description, which its weights are for."""
    config = plan.config
    if config.init_from and (earlier := policies_of(Path(config.init_from))[0].bot):
        given = config.env.bot.model_dump() if config.env.bot else {}
        return needs.with_description(config, Description.model_validate(earlier | given))
    with display.discovering() as on_progress:
        found = needs.found_for(config, on_progress)
    config = needs.with_description(config, found.description)
    plan.run.write_bot(found)
    plan.run.write_config(config)
    display.discovered(found, plan.run)
    return config


def _begin_loading_torch() -> None:
    """Loads torch in the background, while games start or a person presses Play."""
    # Torch's idle threads would spin for milliseconds, on cores that the games need.
    os.environ.setdefault("GOMP_SPINCOUNT", "1000")
    os.environ.setdefault("KMP_BLOCKTIME", "1")
    loader = ThreadPoolExecutor(1)
    loader.submit(importlib.import_module, "torch")
    loader.shutdown(wait=False)


def _train_on_each_play(plan: Plan, display: Display, interrupts: Interrupts) -> Outcome:
    """Trains whenever the editor plays, until the last step or Ctrl+C."""
    outcome = None
    ending: GdrlError
    while True:
        try:
            interrupts.release()
            outcome = _train_once(plan, display, interrupts)
            if not isinstance(outcome.cause, GameError):
                return outcome
            plan, ending = dataclasses.replace(plan, config=outcome.config), outcome.cause
        except (GameError, compatibility.SpacesChangedError) as error:
            ending = error
        except KeyboardInterrupt as interrupt:
            if outcome is None:
                raise
            return dataclasses.replace(outcome, cause=interrupt)
        display.paused(ending, plan.run)


def _train_once(plan: Plan, display: Display, interrupts: Interrupts) -> Outcome:
    config, run = plan.config, plan.run
    try:
        with contextlib.closing(_open_pool(config, run, plan.watch)) as pool:
            plan = dataclasses.replace(plan, config=_with_algorithm(config, pool))
            compatibility.check(plan.config, pool, plan.sources)
            outcome = _train_on(pool, plan, display, interrupts)
            if not outcome.checkpoint:
                return outcome
            outcome = dataclasses.replace(outcome, policies=_export(run))
            return _with_score(outcome, pool, display, interrupts)
    except BaseException:
        # The first failure is the one to report.
        with contextlib.suppress(Exception):
            _renew_export(run)
        raise


def _with_score(
    outcome: Outcome, pool: OrderedPool, display: Display, interrupts: Interrupts
) -> Outcome:
    """Adds the score of the exported policies. The run is saved, so nothing here may fail it."""
    if outcome.cause and not isinstance(outcome.cause, KeyboardInterrupt):
        return outcome
    # RLlib closes its games, and so does Ctrl+C in mid-step. Only a person can press Play again.
    if outcome.config.env.waits_for_play and not pool.is_open:
        return outcome
    try:
        display.scoring()
        interrupts.release()
        score = _score(outcome, pool)
        if score and outcome.config.env.bot and pool.is_open and not outcome.cause:
            limits = outcome.step, SCORING_SECONDS / 2
            score["random"] = shipped.score(pool, outcome.config, [], *limits)
        interrupts.hold()
        if score:
            shipped.save(outcome.run, outcome.step, score)
        return dataclasses.replace(outcome, score=score)
    except KeyboardInterrupt as interrupt:
        return dataclasses.replace(outcome, cause=outcome.cause or interrupt)
    except GdrlError as error:
        interrupts.hold()
        log.warning("The run is saved, but its bot could not be scored. %s", error)
        return outcome


def _score(outcome: Outcome, pool: OrderedPool) -> dict[str, Any] | None:
    """Plays in the games that trained, unless they are closed or run in real time."""
    config = outcome.config
    limits = outcome.step, HURRIED_SECONDS if outcome.cause else SCORING_SECONDS
    if config.env.waits_for_play or (pool.is_open and not pool.options.watch):
        return shipped.score(pool, config, outcome.policies, *limits)
    pool.close()
    lesson = int(outcome.lines[-1].get("lesson", 1)) - 1 if outcome.lines else 0
    options = config.pool_options(instances=1, max_restarts=0, params=config.params(lesson))
    with Pool(config.env.target(), options) as fresh:
        fresh.reward_weights = config.weights(lesson)
        return shipped.score(fresh, config, outcome.policies, *limits)


def _export(run: RunFolder) -> list[Path]:
    discard(run.score)  # It is that of the policies that are now replaced.
    return export_run(run.path)


def _with_algorithm(config: Config, pool: Pool) -> Config:
    agents = len(pool.all_agents()) / pool.options.instances
    if reason := automatic.reason_for_ppo(config, pool.spec, agents):
        log.info("This game trains with ppo, since %s.", reason)
    return config.model_copy(update={"algorithm": automatic.algorithm(config, pool.spec, agents)})


def _train_on(pool: Pool, plan: Plan, display: Display, interrupts: Interrupts) -> Outcome:
    torch = importlib.import_module("torch")  # Importing a part would not wait for the rest.
    from gdrl.training.loop import TrainingLoop

    if plan.config.init_from and not plan.run.steps_done():
        _follow_earlier_run(plan.config.init_from, plan.config, pool)
    threads = torch.get_num_threads()
    try:
        return TrainingLoop(pool, plan.config, plan.run, display).run(interrupts)
    finally:
        torch.set_num_threads(threads)  # The caller's script may go on.


def _follow_earlier_run(path: str, config: Config, pool: Pool) -> None:
    from gdrl.training import warm_start

    earlier = warm_start.policies_of(path, pool.spec.policies)
    try:
        compatibility.follow_input_order(earlier, config, pool)
    except InputsChangedError as change:
        raise ConfigError(
            f"{path} presses other input actions than this game has: {change}.\n"
            "Undo that, or start a run without init_from."
        ) from None


def _renew_export(run: RunFolder) -> None:
    """Exports again, unless the run's policies are whole and of its newest checkpoint."""
    with contextlib.suppress(ConfigError):
        if not run.steps_done() or current_exports(run):
            return
    _export(run)


def _open_pool(config: Config, run: RunFolder, watch: bool) -> OrderedPool:
    instances = config.env.instances or _default_instances(config, watch)
    options = config.pool_options(
        params=config.params(0),
        # For a cluster, the game runs here only to show its spaces.
        instances=1 if config.ray_address else instances,
        seed=_game_seed(config, run),
        watch=watch,
        log_dir=run.logs,
    )
    pool = OrderedPool(config.env.target(), options)
    more = min(_instances_per_core(config, pool) * options.instances, MOST_DEFAULT_INSTANCES)
    if config.env.instances or not 1 < options.instances < more:
        return pool
    pool.close()
    return OrderedPool(config.env.target(), dataclasses.replace(options, instances=more))


def _instances_per_core(config: Config, pool: Pool) -> int:
    """A game with few agents often waits for Python, which serves several for the cost of one."""
    keys = (key for policy in pool.spec.policies for key in policy.observations)
    if not pool.spec.is_godot or any(key.is_picture for key in keys):
        return 1
    agents = len(pool.all_agents()) / pool.options.instances
    is_ordinary = automatic.is_ordinary(pool.spec, agents)
    is_q_lambda = Q_LAMBDA in automatic.candidates(config) and not config.self_play
    if is_ordinary and is_q_lambda and pool.can_run_ahead:
        return 1  # It seldom waits, and games that share a core spoil each other's caches.
    if is_ordinary and agents == 1 and memory.total() >= AMPLE_MEMORY:
        return 4
    return 2 if agents <= FEW_AGENTS else 1


def _has_met_its_goals(plan: Plan) -> bool:
    config = plan.config
    if not ((config.stop_when or config.minutes) and (done := plan.run.steps_done())):
        return False
    from gdrl.training.run import metrics

    last = next((line for line in metrics.read(plan.run.metrics) if line["step"] == done), {})
    has_stopped = goals.STOPPED in last and goals.are_met(config.stop_when, last)
    return has_stopped or config.is_time_up(last.get("seconds", 0))


def _finish_complete_run(plan: Plan) -> None:
    """Renews a missing export, since a trainer may be killed just after its last checkpoint."""
    _renew_export(plan.run)
    done = plan.run.steps_done()
    log.info("%s is complete, with %s steps.", plan.run.path, f"{done:,}")
    if plan.config.minutes and not plan.config.stop_when:
        log.info("To train on, add --minutes %g", 2 * plan.config.minutes)
    elif done < plan.config.timesteps:
        log.info("To train on, raise its stop_when.")
    else:
        log.info("To train on, add --timesteps %d", 2 * done)


def _default_instances(config: Config, watch: bool) -> int:
    """One game for each core, since games run while the learner waits."""
    if config.env.waits_for_play or watch or config.method.is_update_bound:
        return 1
    physical = psutil.cpu_count(logical=False) or 1
    return min(max(physical, 2), usable_cores(), MOST_DEFAULT_INSTANCES)


def _game_seed(config: Config, run: RunFolder) -> int:
    """Differs for a resumed run, so that it does not play its first episodes over again."""
    if done := run.steps_done():
        return int(np.random.SeedSequence([config.seed, 0, done]).generate_state(1)[0])
    return config.seed
