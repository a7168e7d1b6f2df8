"""Discovery from top to bottom: the way in, the controls, random play, and what that shows."""

from __future__ import annotations

import contextlib
import io
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from gdrl.bridge.options import PoolOptions
from gdrl.bridge.text import one_line
from gdrl.engine_plugin.godot import staged
from gdrl.training.config.bot import FORMAT, Description
from gdrl.training.discovery import controls, effects, ends, random_play, score, sight, way_in
from gdrl.training.discovery.findings import Line, UndiscoveredError
from gdrl.training.discovery.records import Trial
from gdrl.training.discovery.trials import Trials

#: A line, a list of lines, or a mapping of either.
Part = Any
#: Is told what is being looked for, and how many trials have been played.
OnProgress = Callable[[str, int], None]

_HEADING = "# How gdrl plays this game. Correct any line, and give the file to gdrl train with --bot."
_GIVEN = "as given"


@dataclass(frozen=True)
class Discovery:
    parts: Mapping[str, Part]
    #: By input: why it is no control.
    left_out: Mapping[str, str]

    @property
    def description(self) -> Description:
        return Description.model_validate(_values(self.parts))

    @property
    def doubts(self) -> list[str]:
        return [
            f"{key}: {line.doubt}"
            for key, part in self.parts.items()
            for line in _lines_in(part)
            if line.doubt
        ]

    def as_json(self) -> dict[str, Any]:
        return {"player": None, **self.description.model_dump(), "doubts": self.doubts}

    def as_yaml(self) -> str:
        lines = [_HEADING, f"format: {FORMAT}"]
        for key, part in self.parts.items():
            lines += _yaml(key, part, "")
            for why in dict.fromkeys(self.left_out.values()) if key == "controls" else ():
                names = ", ".join(name for name, own in self.left_out.items() if own == why)
                lines.append(one_line(f"  # Left out: {names} ({why})"))
        return "\n".join(lines) + "\n"


def discover(
    game: Path, options: PoolOptions, given: Description, on_progress: OnProgress
) -> Discovery:
    """What is `given` stands, and the rest is found to fit it."""
    known = {key: _as_part(value) for key, value in given.model_dump(exclude={"format"}).items()}
    sought, played = "the way in", 0

    def count() -> None:
        nonlocal played
        played += 1
        on_progress(sought, played)

    with contextlib.closing(Trials(staged.with_addon(game), options, count)) as trials:
        names = effects.candidates(trials.play_one(Trial(describes=True)).project)
        play = way_in.find(trials, names, known.get("start"))
        sought = "the controls"
        project = trials.play_one(Trial(play.start, 0.2, describes=True)).project
        found = controls.find(trials, play, project)
        parts: dict[str, Part] = {
            "start": list(play.lines),
            "scene": Line(play.idle.scenes[-1] if not play.idle.in_scene else play.idle.scenes[0]),
            "controls": found.lines,
            "player": found.player_line,
        }
        if found.player and not (found.player.is_owned and found.player.is_stable):
            parts["player_kind"] = Line(found.player.kind, "it is spawned")
        sought, pace = "the score and the endings", known.get("decision_seconds", found.decision_seconds)
        entries = _values(known.get("controls", found.lines))
        rounds = random_play.play(trials, play.start, entries, pace.value)
    if not rounds:
        raise UndiscoveredError("Each round of random play ended before it began.", "start: []")
    endings = known.get("ends", ends.find(rounds, found))
    can_be_lost = any(line.value["reward"] < 0 and line.value["when"] != "still" for line in endings)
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
    return Discovery(parts | known, {} if "controls" in known else found.left_out)


def of_description(description: Description) -> Discovery:
    """For a description that is complete already."""
    values = description.model_dump(exclude={"format"})
    return Discovery({key: _as_part(value, "") for key, value in values.items()}, {})


def _as_part(value: Any, evidence: str = _GIVEN) -> Part:
    if isinstance(value, dict) and "dimensions" in value:
        return {key: _as_part(own, "") for key, own in value.items()}
    return [Line(one, evidence) for one in value] if isinstance(value, list) else Line(value, evidence)


def _values(part: Part) -> Any:
    if isinstance(part, Mapping):
        return {key: _values(own) for key, own in part.items()}
    return list(map(_values, part)) if isinstance(part, list) else part.value


def _lines_in(part: Part) -> Iterator[Line]:
    if isinstance(part, Line):
        yield part
    else:
        for own in part.values() if isinstance(part, Mapping) else part:
            yield from _lines_in(own)


def _yaml(key: str, part: Part, indent: str) -> Iterator[str]:
    if isinstance(part, Line):
        yield f"{indent}{key}: {_commented(part)}"
    elif isinstance(part, Mapping):
        yield f"{indent}{key}:"
        for name, own in part.items():
            yield from _yaml(name, own, f"{indent}  ")
    else:
        yield f"{indent}{key}:{'' if part else ' []'}"
        yield from (f"{indent}  - {_commented(line)}" for line in part)


def _commented(line: Line) -> str:
    yaml, text = YAML(typ="safe", pure=True), io.StringIO()
    yaml.default_flow_style, yaml.width = True, 1 << 20
    yaml.representer.sort_base_mapping_type_on_output = False
    yaml.dump([line.value], text)
    notes = [line.evidence, line.doubt and f"DOUBT: {line.doubt}"]
    comment = one_line(". ".join(filter(None, notes)))
    return text.getvalue().strip()[1:-1] + (f"  # {comment}" if comment else "")
