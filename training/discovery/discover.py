"""Discovery from top to bottom: the way in, the controls, random play, and what that shows."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Callable
from pathlib import Path

from gdrl.bridge.options import PoolOptions
from gdrl.engine_plugin.godot import staged
from gdrl.training.config.bot import Description
from gdrl.training.config.bot_file import BotFile, Line, Part, values_of
from gdrl.training.discovery import controls, effects, ends, random_play, score, sight, way_in
from gdrl.training.discovery.errors import UndiscoveredError
from gdrl.training.discovery.records import Trial
from gdrl.training.discovery.trials import Trials

#: Of a menu's levels, this many are tried for one that leaves something to learn.
MOST_LEVELS = 4
TOO_EASY = "random play nearly always wins here, so have `start` lead to a harder level"

#: Is told what is being looked for, and how many trials have been played.
OnProgress = Callable[[str, int], None]


def discover(
    game: Path, options: PoolOptions, given: Description, on_progress: OnProgress
) -> BotFile:
    """What is `given` stands, and the rest is found to fit it."""
    known = dict(BotFile.of(given, "as given").parts)
    sought, played = "the way in", 0

    def count() -> None:
        nonlocal played
        played += 1
        on_progress(sought, played)

    with contextlib.closing(Trials(staged.with_addon(game), options, count)) as trials:
        names = effects.candidates(trials.play_one(Trial(describes=True)).project)
        for play in itertools.islice(way_in.find(trials, names, known.get("start")), MOST_LEVELS):
            sought = "the controls"
            project = trials.play_one(Trial(play.start, 0.2, describes=True)).project
            found = controls.find(trials, play, project)
            sought = "the score and the endings"
            pace = known.get("decision_seconds", found.decision_seconds)
            entries = values_of(known.get("controls", found.lines))
            if not (rounds := random_play.play(trials, play.start, entries, pace.value)):
                problem = "Each round of random play ended before it began."
                raise UndiscoveredError(problem, "start: []")
            endings = known.get("ends", ends.find(rounds, found))
            if not (is_too_easy := ends.is_won_by_chance(rounds, endings)):
                break
    scene = play.idle.scenes[0 if play.idle.in_scene else -1]
    parts: dict[str, Part] = {
        "start": list(play.lines),
        "scene": Line(scene, doubt=TOO_EASY * is_too_easy),
        "controls": found.lines,
        "player": found.player_line,
    }
    if found.player and not (found.player.is_owned and found.player.is_stable):
        parts["player_kind"] = Line(found.player.kind, "it is spawned")
    can_be_lost = any(
        line.value["reward"] < 0 and line.value["when"] != "still" for line in endings
    )
    if not (terms := known.get("score") or score.find(rounds, found, can_be_lost)):
        raise UndiscoveredError(
            "gdrl found no score: in random play no number rose, nothing was picked up, the player "
            "made no steady progress, and no round ended.",
            "score:\n  - {path: /root/Main:score, weight: 1}",
        )
    paths = [line.value["path"] for line in terms] + [line.value["when"] for line in endings]
    parts |= {
        "score": terms,
        "ends": endings,
        "decision_seconds": pace,
        "episode_seconds": ends.episode_seconds(rounds, pace.value),
        "sees": sight.find(rounds, found, project["view"], paths),
    }
    left_out = {} if "controls" in known else found.left_out
    return BotFile(parts | known, left_out, project["root"], trials.tick_rate)
