"""Names what a later episode begins with that the first one did not."""

from __future__ import annotations

import dataclasses
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from gdrl.bridge.wire import godot_json
from gdrl.training.diagnostics.findings import Finding

MOST_NAMED = 5
_MOST_LETTERS = 60
_KEPT = "Put it back in on_episode_begin(), or take its autoload out of Sync.kept_autoloads."
_NOT_RESET = (
    "gdrl cannot reset where that comes from, such as C#, an extension or a file outside of "
    "user://. Put it back as the scene starts."
)


@dataclass(frozen=True)
class State:
    #: By node path and property, as in /root/Main:score. A path alone gives the node's class.
    values: dict[str, str]
    #: The autoloads that keep their state on purpose.
    kept: list[str]
    #: Whether the game started afresh for this episode, and so must be as new in every part.
    is_fresh: bool


class StateFile:
    """Where a Godot game writes its state after each reset."""

    def __enter__(self) -> Self:
        self._folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self._path = Path(self._folder.name, "state.json")
        self.variables = {"GDRL_STATE_FILE": str(self._path)}
        return self

    def __exit__(self, *_: object) -> None:
        self._folder.cleanup()

    def read(self) -> State:
        """Other engines write none, and so have no values."""
        if not self._path.exists():
            return State({}, [], is_fresh=False)
        return State(**godot_json.loads(self._path.read_text(encoding="utf-8")))


def explained(reset: Finding, first: State, later: State) -> Finding:
    """Adds the state that differs to the finding of the `reset` probe."""
    names = [name for name in later.values | first.values if _differs(name, first, later)]
    unkept = [name for name in names if not _is_kept(name, later)]
    if reset.level == "ok":
        if not (later.is_fresh and unkept):
            return reset
        text = f"A later episode begins otherwise than the first. {_listed(unkept, first, later)}"
        return Finding("warning", "reset", text, _NOT_RESET)
    if not names:
        return reset
    remedy = (_KEPT if unkept != names else _NOT_RESET) if later.is_fresh else reset.remedy
    text = f"{reset.text} {_listed(names, first, later)}"
    return dataclasses.replace(reset, text=text, remedy=remedy)


def _differs(name: str, first: State, later: State) -> bool:
    """Of a node or a list that only one of the two has, the parts are not named."""
    if name in first.values and name in later.values:
        return first.values[name] != later.values[name]
    parent = name.rpartition("/")[0]
    is_shared = parent == "/root" or (parent in first.values and parent in later.values)
    return is_shared and ":" not in name


def _is_kept(name: str, state: State) -> bool:
    return name.removeprefix("/root/").replace(":", "/").partition("/")[0] in state.kept


def _listed(names: list[str], first: State, later: State) -> str:
    def shown(name: str, state: State) -> str:
        return " ".join(state.values.get(name, "absent").split())[:_MOST_LETTERS]

    phrases = [f"{name} is {shown(name, later)}, not {shown(name, first)}" for name in names]
    more = [f"and {len(names) - MOST_NAMED} more"] * (len(names) > MOST_NAMED)
    return f"As it begins, {'; '.join(phrases[:MOST_NAMED] + more)}."
