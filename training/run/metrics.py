"""A run's metrics: recent averages of its episodes, metrics.jsonl and TensorBoard's events."""

from __future__ import annotations

import contextlib
import io
import json
import math
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.summary.writer.record_writer import RecordWriter

from gdrl.training.rollout.scorer import TERM, Scores, joined, means
from gdrl.training.run.files import append, atomic_write
from gdrl.training.run.folder import RunFolder

FORMAT = 1
#: How many recent values an average covers, at the least.
WINDOW = 100

Line = dict[str, float]


class EpisodeAverages:
    """Counts a run's episodes, and keeps the recent ones' scores."""

    def __init__(self, state: dict[str, Any], agents: int) -> None:
        self.count: int = state.get("count", 0)
        self._lost: int = state.get("lost", 0)
        self._recent: Scores = dict(state.get("recent", {}))
        #: For each quantity, the count of episodes when it last had a value.
        self._seen_at = dict.fromkeys(self._recent, self.count) | state.get("seen_at", {})
        # Many agents may all end an episode between two values of a stat that each records.
        self._stat_lifetime = max(WINDOW, 2 * agents)

    @property
    def scored(self) -> int:
        """How many episodes the next averages will cover, apart from new ones."""
        return len(self._recent.get("episode_return", ()))

    def add(self, scores: Scores) -> Line:
        """Returns the mean of each quantity's last 100 values, or of all new ones if more."""
        self.count += len(scores.get("episode_return", ()))
        self.count += len(scores.pop("episodes_outdated", ()))
        self._lost += len(scores.pop("episodes_lost", ()))
        for name, values in joined([self._recent, scores]).items():
            new = scores.get("episode_return" if name.startswith(TERM) else name, ())
            self._recent[name] = values[-max(WINDOW, len(new)) :]
        self._seen_at |= dict.fromkeys(scores, self.count)
        for name, count in list(self._seen_at.items()):
            if name.startswith("stats/") and self.count - count >= self._stat_lifetime:
                del self._recent[name], self._seen_at[name]
        averages = means(self._recent)
        self._recent = {name: values[-WINDOW:] for name, values in self._recent.items()}
        lost = {"episodes_lost": self._lost} if self._lost else {}
        return {"episodes": self.count, **lost, **averages}

    def restart(self) -> None:
        """Forgets the recent scores, as when a new lesson begins."""
        self._recent, self._seen_at = {}, {}

    def state(self) -> dict[str, Any]:
        own = {"recent": dict(self._recent), "seen_at": dict(self._seen_at)}
        return {"count": self.count, "lost": self._lost, **own}


class Metrics:
    """Writes lines of metrics to a run's files."""

    def __init__(self, run: RunFolder, step: int) -> None:
        """Lines after `step` describe training that no checkpoint holds, and are dropped."""
        self._run = run
        self.lines = [line for line in read(run.metrics) if line["step"] <= step]
        with atomic_write(run.metrics) as file:
            file.writelines(map(_encode, self.lines))
        self._board = run.tensorboard / f"events.out.tfevents.{time.time():.6f}"
        self._write_event(step + 1, file_version="brain.Event:2")
        self._write_event(step + 1, session_log={"status": "START"})

    def add(self, values: Line) -> Line:
        finite = {name: value for name, value in values.items() if math.isfinite(value)}
        self.lines.append({**finite, "format": FORMAT})
        append(self._run.metrics, _encode(self.lines[-1]))
        scalars = [
            {"tag": name if "/" in name else f"run/{name}", "simple_value": value}
            for name, value in finite.items()
            if name != "step"
        ]
        self._write_event(int(finite["step"]), summary={"value": scalars})
        return finite

    def _write_event(self, step: int, **content: Any) -> None:
        """TensorBoard's own writer has a thread, which a full disk kills out of sight."""
        record = io.BytesIO()
        RecordWriter(record).write(
            Event(wall_time=time.time(), step=step, **content).SerializeToString()
        )
        append(self._board, record.getvalue())


def read(path: Path) -> Iterator[Line]:
    for text in path.read_bytes().splitlines() if path.exists() else ():
        # A crash or a full disk can cut a line short.
        with contextlib.suppress(ValueError):
            yield json.loads(text)


def _encode(line: Line) -> bytes:
    return json.dumps(line).encode() + b"\n"
