"""Works out a game's setup: from its own agents, or else with the first half of discovery."""

from __future__ import annotations

import contextlib
import dataclasses
import itertools
import logging
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from gdrl.bridge.errors import GameError
from gdrl.bridge.options import PoolOptions
from gdrl.training.config.bot import Description
from gdrl.training.config.bot_file import BotFile, values_of
from gdrl.training.discovery import controls, effects, way_in
from gdrl.training.discovery.errors import UndiscoveredError
from gdrl.training.discovery.records import LOOK, POINTER, Trial, words_of
from gdrl.training.discovery.trials import Trials
from gdrl.training.playtest import routes
from gdrl.training.playtest.rollouts import Journal, Rollout
from gdrl.training.playtest.routes import Move
from gdrl.training.playtest.search import Progress
from gdrl.training.playtest.setup import Controls, Setup
from gdrl.training.playtest.workers import HANG_SECONDS, Workers

#: What these do is no bug, or ends the game.
_NEVER = {"cheat", "console", "debug", "exit", "fullscreen", "god", "noclip", "quit", "skip"}
_NEVER |= {"screenshot"}
_RARE = {"cancel", "escape", "menu", "pause", "reset", "restart", "retry"}
_DIRECTIONS = {"left", "right", "up", "down", "forward", "back", "backward"}
_LEADS_AWAY = ("pauses", "restarts", "changes the scene", "works the menus", "quits", "by its name")
#: Seconds that a button of the way in may take to appear.
_PATIENCE = 20

log = logging.getLogger("gdrl")


def prepare(
    game: Path, options: PoolOptions, given: Description, workers: Workers, seed: int
) -> Progress:
    setup = Setup(tick_rate=workers.tick_rate)
    project = _project(workers, setup, seed, [])
    if project.get("agents") and not given.controls:
        own = {"step": project["step"], "controls": Controls(agents=project["agents"])}
        own["view_width"] = project["view"][0]
        return Progress.begin(setup.model_copy(update=own), [], project["scenes"])
    found, left_out = _discovered(game, options, given) if project else (given, {})
    step = max(2, round((found.decision_seconds or controls.DECISION_SECONDS) * setup.tick_rate))
    own = {"step": step, "player": found.player or "", "player_kind": found.player_kind or ""}
    setup = setup.model_copy(update=own)
    start = _way_in(workers, setup, seed, found.model_dump().get("start", []))
    (journal,) = workers.play([_describing(setup, seed, start)])
    project = next(iter(journal.all("project")), project)
    own = {"controls": _controls(found.controls or [], left_out, project, setup.tick_rate)}
    for survey in journal.all("survey"):
        own |= {"player_kind": survey["player_kind"], "view_width": abs(survey["view"][0])}
    return Progress.begin(setup.model_copy(update=own), start, project.get("scenes", []))


def _describing(setup: Setup, seed: int, start: Sequence[Move]) -> Rollout:
    return Rollout(setup, seed, start, routes.wait(2 * setup.step), options={"describes": True})


def _project(workers: Workers, setup: Setup, seed: int, start: Sequence[Move]) -> dict[str, Any]:
    """It is empty for a game that is lost as it starts, which the search will then find."""
    (journal,) = workers.play([_describing(setup, seed, start)])
    return next(iter(journal.all("project")), {})


def _discovered(
    game: Path, options: PoolOptions, given: Description
) -> tuple[Description, Mapping[str, str]]:
    """Returns the way in, the controls and the player, and why other inputs are no controls."""
    if given.controls and given.start is not None:
        return given, {}
    known = BotFile.of(given).parts
    options = dataclasses.replace(options, timeout=max(HANG_SECONDS, options.timeout / 4))
    try:
        with _quietly(), contextlib.closing(Trials(game, options, lambda: None)) as trials:
            names = effects.candidates(trials.play_one(Trial(describes=True)).project)
            play = next(way_in.find(trials, names, known.get("start")))
            project = trials.play_one(Trial(play.start, 0.2, describes=True)).project
            found = controls.find(trials, play, project)
    except (UndiscoveredError, GameError) as error:
        if given.start is not None:
            raise
        cause = str(error).partition("\n")[0]
        log.warning(
            "%s\nSo the search presses all inputs and buttons, and follows no player.", cause
        )
        return given, {}
    parts = {"start": list(play.lines), "controls": found.lines, "player": found.player_line}
    parts["decision_seconds"] = found.decision_seconds
    return Description.model_validate(values_of(parts | dict(known))), found.left_out


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    """Discovery would warn of the errors and crashes that the search is about to report."""
    level = log.level
    log.setLevel(logging.ERROR)
    try:
        yield
    finally:
        log.setLevel(level)


def _way_in(
    workers: Workers, setup: Setup, seed: int, steps: Sequence[Mapping[str, Any]]
) -> list[Move]:
    moves: list[Move] = []
    for step in steps:
        if "wait" in step:
            moves += routes.wait(setup.ticks(step["wait"]))
        elif "press" in step:
            moves += [{"ticks": setup.step, "hold": [step["press"]]}, *routes.wait(setup.step)]
        else:
            for seconds in 1, _PATIENCE:
                (journal,) = workers.play(
                    [Rollout(setup, seed, moves, routes.wait(setup.ticks(seconds)))]
                )
                if offer := _first_offer(journal, step["click"]):
                    moves += routes.wait(offer[0] - routes.ticks_in(moves))
                    moves.append({"ticks": setup.step, "click": offer[1]})
                    break
    return moves


def _first_offer(journal: Journal, button: str) -> tuple[int, str] | None:
    """The first sample is too early, since a container has yet to place its children."""
    for sample in journal.samples[1:]:
        for path in sample.facts.buttons:
            if button in (path, "/".join(part.removesuffix("@1") for part in path.split("/"))):
                return sample.tick, path
    return None


def _is_of_family(name: str, others: Sequence[str]) -> bool:
    """Whether one of them is the same but for its direction."""
    stem = words_of(name) - _DIRECTIONS
    return stem != words_of(name) and any(words_of(own) - _DIRECTIONS == stem for own in others)


def _controls(
    entries: Sequence[Any], left_out: Mapping[str, str], project: Mapping[str, Any], tick_rate: int
) -> Controls:
    forms = [next(iter(one.items())) if isinstance(one, dict) else ("", one) for one in entries]
    lists = [(form, [own] if isinstance(own, str) else own) for form, own in forms]
    held = [names for form, names in lists if form in ("", "axis")]
    tapped = [name for form, names in lists if form == "tap" for name in names]
    inputs = effects.candidates(project) if project else []
    inputs += ["key:Escape"] * ("Escape" in project.get("keys", ()))
    rest: dict[bool, list[str]] = {False: [], True: []}
    for name in inputs:
        # A key counts as the actions that it is bound to.
        actions = (own for own, keys in project["actions"].items() if name[4:] in keys)
        words = words_of(" ".join([name, *(own for own in actions if own in inputs)]))
        why, is_control = left_out.get(name, ""), any(name in own for own in [tapped, *held])
        if not (is_control or name in (LOOK, POINTER) or words & _NEVER or " as " in why):
            rest[bool(words & _RARE) or why in _LEADS_AWAY].append(name)
    # The first level may have had no room to go up or down.
    moves = [own for own in rest[False] if _is_of_family(own, tapped)]
    held += [
        [own]
        for own in rest[False]
        if own not in moves and _is_of_family(own, [*itertools.chain(*held)])
    ]
    tapped += moves
    rest[False] = [own for own in rest[False] if own not in itertools.chain(tapped, *held)]
    look = next((own / tick_rate for form, own in forms if form == "mouse"), 0)
    if not entries:
        held, rest[False], look = [[name] for name in rest[False]], [], 10 * (LOOK in inputs)
    has_pointer = POINTER in inputs or any(form.startswith("pointer") for form, _ in forms)
    return Controls(
        held=held, tapped=tapped, other=rest[False], rare=rest[True], pointer=has_pointer, look=look
    )
