"""A replay buffer on disk. Each save adds only what is new, in files of a bounded size."""

from __future__ import annotations

import logging
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from gdrl.training.rollout.observations import ObservationLayout
from gdrl.training.rollout.scorer import TERM, weigh_alike
from gdrl.training.run import checkpoints, damage, migrations
from gdrl.training.run.files import discard
from gdrl.training.run.folder import RunFolder

#: About how many bytes of observations one part holds.
PART_BYTES = 1 << 25

#: Some transitions, as tensors. "rewards" has a row for each, and so has each unweighted term.
Part = dict[str, Any]

log = logging.getLogger("gdrl")


def steps_in_a_part(layout: ObservationLayout) -> int:
    return max(1, PART_BYTES // (2 * layout.bytes))


def read(
    run: RunFolder,
    layout: ObservationLayout,
    weights: Mapping[str, float] | None = None,
    old_weights: Mapping[str, float] | None = None,
) -> Iterator[Part]:
    """Gives the parts, oldest first, with their rewards under `weights`.

    It leaves out damaged files. Those that have no terms were paid under `old_weights`, and are
    left out if these differ.
    """
    whole, outdated = [run.replay] if run.replay.exists() else [], 0
    for file in (*whole, *(file for _, file in _parts(run))):
        try:
            part = migrations.replay(checkpoints.read(file), layout)
        except damage.DamagedError:
            damage.set_aside(file)
            log.warning("%s is damaged, so the replay buffer goes on without its steps.", file)
            continue
        part.pop("format", None)
        terms = {name: part.pop(name) for name in list(part) if name.startswith(TERM)}
        if terms and weights is not None:
            part["rewards"] = sum(
                weights.get(name.removeprefix(TERM), 1.0) * own for name, own in terms.items()
            )
        elif weights is not None and not weigh_alike(weights, old_weights or {}):
            outdated += len(part["rewards"])
            continue
        yield part
    if outdated:
        log.warning(
            "%s steps of the replay buffer were stored under other reward weights and without "
            "their terms, so it goes on without them.",
            f"{outdated:,}",
        )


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
