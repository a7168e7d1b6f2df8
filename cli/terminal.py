"""Output. Nothing that a game or a user wrote is ever read as markup or as a control code."""

from __future__ import annotations

import logging
import re
from typing import TYPE_CHECKING, Any

from rich.console import Console
from rich.text import Text

from gdrl.bridge.text import one_line
from gdrl.bridge.text import printable as printable
from gdrl.cli import events

if TYPE_CHECKING:
    from gdrl.bridge.spec import GameSpec

out = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
err = Console(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=True)


def say(text: str = "", style: str = "") -> None:
    out.print(Text(_hanging(text), style))


def _hanging(text: object) -> str:
    """Indents all lines but the first, so that none that a game wrote can pass for our own."""
    return re.sub(r"\n(?!  |\n|$)", "\n  ", printable(text))


def facts(rows: dict[str, object]) -> None:
    width = max(len(one_line(name)) for name in rows)
    for name, value in rows.items():
        out.print(Text.assemble((f"  {one_line(name):<{width}}  ", "dim"), one_line(value)))


def spaces_of(spec: GameSpec) -> dict[str, object]:
    rows: dict[str, object] = {}
    for policy in spec.policies:
        whose = f"{policy.name} " if len(spec.policies) > 1 else ""
        rows[f"{whose}observations"] = ", ".join(map(str, policy.observations))
        rows[f"{whose}actions"] = ", ".join(map(str, policy.actions))
    return rows


def complain(problem: object, label: str = "Error", colour: str = "red") -> None:
    level = label.lower() if label in ("Error", "Warning", "Advice") else "info"
    events.message(level, str(problem) if level != "info" else f"{label}: {problem}")
    err.print(Text.assemble((f"{label}: ", f"bold {colour}"), _hanging(problem)))


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return (
        f"{minutes // 60}:{minutes % 60:02d}:{rest:02d}"
        if minutes >= 60
        else f"{minutes}:{rest:02d}"
    )


class LogHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno >= logging.WARNING:
            complain(record.getMessage(), "Warning", "yellow")
        else:
            events.message("info", record.getMessage())
            err.print(Text(_hanging(record.getMessage())))


def reward_terms(terms: dict[str, float]) -> dict[str, str]:
    """A row for `facts`, unless the game names no term."""
    if not terms.keys() - {"other"}:
        return {}
    largest_first = sorted(terms.items(), key=lambda term: -abs(term[1]))
    return {"reward terms": ", ".join(f"{name} {value:.3g}" for name, value in largest_first)}


def stuck(result: dict[str, Any]) -> str:
    """Takes a policy's result in which the bot got stuck."""
    return (
        f"in {result['stuck']} of {result['episodes']} episode(s), from about step "
        f"{result['stuck_at']:,} on, it repeats itself and earns nothing more"
    )


def timing(shares: dict[str, float], advice: str) -> dict[str, object]:
    parts = ", ".join(f"{part} {share:.0%}" for part, share in shares.items())
    return {"time spent": parts, "to go faster": advice}
