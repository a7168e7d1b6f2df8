"""metrics.jsonl and TensorBoard's events."""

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

from gdrl.training.files import append, replacing
from gdrl.training.run_folder import RunFolder

FORMAT = 1

Line = dict[str, float]


class Metrics:
    def __init__(self, run: RunFolder, step: int) -> None:
        """Lines after `step` describe training that no checkpoint holds, and are dropped."""
        self._run = run
        self.lines = [line for line in read(run.metrics) if line["step"] <= step]
        with replacing(run.metrics) as file:
            file.writelines(map(_encode, self.lines))
        self._board = run.tensorboard / f"events.out.tfevents.{time.time():.6f}"
        self._tell_board(step + 1, file_version="brain.Event:2")
        self._tell_board(step + 1, session_log={"status": "START"})

    def add(self, values: Line) -> Line:
        finite = {name: value for name, value in values.items() if math.isfinite(value)}
        self.lines.append({**finite, "format": FORMAT})
        append(self._run.metrics, _encode(self.lines[-1]))
        scalars = [
            {"tag": name if "/" in name else f"run/{name}", "simple_value": value}
            for name, value in finite.items()
            if name != "step"
        ]
        self._tell_board(int(finite["step"]), summary={"value": scalars})
        return finite

    def _tell_board(self, step: int, **content: Any) -> None:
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
