"""A replay buffer on disk. Each save adds only what is new, in files of a bounded size."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from gdrl.training.rollout.observations import ObservationLayout
from gdrl.training.run import checkpoints, migrations
from gdrl.training.run.files import discard
from gdrl.training.run.folder import RunFolder

#: About how many bytes of observations one part holds.
PART_BYTES = 1 << 25

#: Some transitions, as tensors. "rewards" has a row for each.
Part = dict[str, Any]


def steps_in_a_part(layout: ObservationLayout) -> int:
    return max(1, PART_BYTES // (2 * layout.bytes))


def read(run: RunFolder, layout: ObservationLayout) -> Iterator[Part]:
    """Gives the parts, oldest first."""
    whole = [run.replay] if run.replay.exists() else []
    for file in (*whole, *(file for _, file in _parts(run))):
        yield migrations.replay(checkpoints.read(file), layout)


def append(run: RunFolder, parts: Iterable[Part], capacity: int) -> None:
    """Also deletes the files that hold nothing but steps which have left the buffer."""
    files = _parts(run)
    end = files[-1][0] if files else 0
    for part in parts:
        end += len(part["rewards"])
        files.append((end, run.checkpoints / f"replay-{end:012d}.pt"))
        checkpoints.write(files[-1][1], part)
        while files[0][0] <= end - capacity:
            discard(files.pop(0)[1])
    if end >= capacity:
        discard(run.replay)


def _parts(run: RunFolder) -> list[tuple[int, Path]]:
    """Each is named after the number of steps that had been saved with it."""
    names = (re.fullmatch(r"replay-(\d{12})\.pt", file.name) for file in run.checkpoints.glob("*"))
    return sorted((int(name[1]), run.checkpoints / name[0]) for name in names if name)
