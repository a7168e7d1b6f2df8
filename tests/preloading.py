"""Loads what most commands need, once, in the process that `forking` forks them from."""

import gc
import importlib
import tempfile
from pathlib import Path

from gdrl.training.run import curve

for name in (
    "gdrl.training.api",
    "gdrl.training.diagnostics.check.verdict",
    "gdrl.training.export.checkpoints",
    "gdrl.training.learners.local",
    "gdrl.training.learners.rllib.learner",
    "gdrl.training.learners.sb3.off_policy",
    "gdrl.training.learners.sb3.on_policy",
    "gdrl.training.loop",
    "onnxruntime",
    "rich.progress",
    "torch._dynamo",
    "typer",
):
    importlib.import_module(name)
# The first curve loads fonts, and so costs twice as much as a later one.
with tempfile.TemporaryDirectory() as scratch:
    curve.draw([{"step": 1, "episode_return": 0}], "Title", Path(scratch, "curve.png"))
# Otherwise each fork's collector would walk over all of that, and so copy its memory.
gc.freeze()
