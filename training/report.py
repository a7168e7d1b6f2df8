"""What a run tells whoever displays it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gdrl.bridge.errors import GdrlError
from gdrl.bridge.spec import GameSpec
from gdrl.training.config.bot_file import BotFile
from gdrl.training.config.schema import Config
from gdrl.training.diagnostics.timing import Timing
from gdrl.training.run.folder import RunFolder


@dataclass(frozen=True)
class Start:
    run: RunFolder
    config: Config
    spec: GameSpec
    agents: int
    step: int
    device: str
    #: Of training before this start.
    seconds: float = 0.0


@dataclass(frozen=True)
class Outcome:
    run: RunFolder
    config: Config
    step: int
    seconds: float
    lines: list[dict[str, float]]
    checkpoint: Path | None
    #: What ended the run before its last step.
    cause: BaseException | None
    is_godot: bool
    #: None on a cluster, whose runners work side by side.
    timing: Timing | None
    advice: Sequence[str] = ()
    policies: Sequence[Path] = ()
    #: Of those policies as they ship, in the form of `gdrl eval --json`. None if they did not play.
    score: dict[str, Any] | None = None


class Display:
    """Is told how a run goes. This one shows nothing."""

    def discovering(self) -> AbstractContextManager[Callable[[str, int], None]]:
        """Gives what is told of each trial: what is looked for, and how many have been played."""
        return nullcontext(lambda sought, trials: None)

    def discovered(self, found: BotFile, run: RunFolder) -> None: ...

    def started(self, start: Start) -> None: ...

    def stepped(self, step: int) -> None: ...

    def updated(self, line: dict[str, float]) -> None: ...

    def advised(self, advice: Sequence[str]) -> None:
        """The run has been flat for long, and its numbers suggest why."""

    def stopped(self) -> None: ...

    def scoring(self) -> None:
        """The run is saved and exported, and its policies now play as they ship."""

    def paused(self, ending: GdrlError, run: RunFolder) -> None:
        """One Play in the editor is over, and the run waits for the next."""

    def finished(self, outcome: Outcome) -> None: ...
