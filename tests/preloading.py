"""Loads what most commands need, once, in the process that `forking` forks them from."""

import gc
import importlib

for name in (
    "gdrl.training.api",
    "gdrl.training.diagnostics.check.verdict",
    "gdrl.training.export.checkpoints",
    "gdrl.training.learners.local",
    "gdrl.training.learners.rllib.learner",
    "gdrl.training.learners.sb3.off_policy",
    "gdrl.training.learners.sb3.on_policy",
    "gdrl.training.loop",
    "gdrl.training.run.curve",
    "onnxruntime",
    "rich.progress",
    "torch._dynamo",
    "typer",
):
    importlib.import_module(name)
# Otherwise each fork's collector would walk over all of that, and so copy its memory.
gc.freeze()
