"""metrics.jsonl, TensorBoard and curve.png."""

from __future__ import annotations

import json
import math
from pathlib import Path

from gdrl.training.files import replacing
from gdrl.training.run_folder import RunFolder

FORMAT = 1

Line = dict[str, float]


class Metrics:
    def __init__(self, run: RunFolder, step: int) -> None:
        """Lines after `step` describe training that no checkpoint holds, and are dropped."""
        from torch.utils.tensorboard import SummaryWriter

        self._run = run
        self.lines = [line for line in _read(run.metrics) if line["step"] <= step]
        with replacing(run.metrics) as file:
            file.writelines(map(_encode, self.lines))
        self._board = SummaryWriter(str(run.tensorboard), purge_step=step + 1, flush_secs=10)

    def add(self, values: Line) -> Line:
        finite = {name: value for name, value in values.items() if math.isfinite(value)}
        self.lines.append({**finite, "format": FORMAT})
        with self._run.metrics.open("ab") as file:
            file.write(_encode(self.lines[-1]))
        for name in finite.keys() - {"step"}:
            self._board.add_scalar(
                name if "/" in name else f"run/{name}", finite[name], finite["step"]
            )
        return finite

    def draw(self, title: str) -> None:
        from matplotlib.figure import Figure
        from matplotlib.ticker import EngFormatter

        stats = sorted({name for line in self.lines for name in line if name.startswith("stats/")})
        everything = sorted({name for line in self.lines for name in line})
        returns = [name for name in everything if name.endswith("/episode_return")]
        names = [*(returns or ["episode_return"]), *({"elo"} & set(everything)), *stats[:3]]
        figure = Figure(figsize=(8, 2 + 2 * len(names)), dpi=110, layout="constrained")
        panels = figure.subplots(len(names), sharex=True, squeeze=False)[:, 0]
        for panel, name in zip(panels, names, strict=True):
            points = [(line["step"], line[name]) for line in self.lines if name in line]
            if points:
                panel.plot(*zip(*points, strict=True), marker="o" if len(points) < 10 else "")
            else:
                panel.text(0.5, 0.5, "No episode has ended yet", ha="center")
            label = name.removeprefix("stats/").removeprefix("policies/").replace("_", " ")
            panel.set_ylabel(label, parse_math=False)
            panel.grid(alpha=0.3)
            panel.spines[["top", "right"]].set_visible(False)
        panels[0].set_title(title, parse_math=False)
        panels[-1].set_xlabel("agent steps")
        panels[-1].xaxis.set_major_formatter(EngFormatter(sep=""))
        with replacing(self._run.curve) as file:
            figure.savefig(file, format="png")

    def close(self) -> None:
        self._board.close()


def _encode(line: Line) -> bytes:
    return json.dumps(line).encode() + b"\n"


def _read(path: Path) -> list[Line]:
    # What follows the last newline is a line that a crash cut short.
    whole = path.read_bytes().split(b"\n")[:-1] if path.exists() else []
    return [json.loads(line) for line in whole if line.strip()]
