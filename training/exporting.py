"""`gdrl export`, and the policies that a path stands for."""

from __future__ import annotations

import importlib
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from gdrl.bridge.errors import ConfigError
from gdrl.training.files import harmless_name, replacing
from gdrl.training.old_policy import OldPolicy, recognises
from gdrl.training.policy_file import PolicyFile, open_session, read_file
from gdrl.training.rllib.settings import require_ray
from gdrl.training.run_folder import RunFolder

if TYPE_CHECKING:
    from gdrl.training.checkpoints import Checkpoint


def export(source: Path, output: Path | None = None) -> list[Path]:
    """`source` is a run folder, which means its newest checkpoint, or one checkpoint.

    Of several policies, each gets its name added to the file's.
    """
    output = output or (RunFolder(source).policy if source.is_dir() else Path("policy.onnx"))
    output = output / "policy.onnx" if output.is_dir() else output
    if output.suffix != ".onnx":
        raise ConfigError(f"{output} should end in .onnx, or Godot will not import it.")
    graphs = graphs_of(_checkpoint_at(source))
    files: list[Path] = []
    for name, content in graphs.items():
        # A name may differ from another in case alone.
        stem = "-".join([output.stem, harmless_name(name)][: min(2, len(graphs))])
        while stem.lower() in (file.stem.lower() for file in files):
            stem += "_"
        files.append(output.with_stem(stem))
        with replacing(files[-1]) as file:
            file.write(content)
    return files


def policies_of(source: Path) -> Sequence[PolicyFile | OldPolicy]:
    """From an .onnx file, a checkpoint, a run folder, or any folder of .onnx files."""
    if source.suffix != ".pt" and not source.is_dir():
        return [_load(source)]
    if not RunFolder(source).config.exists() and (files := sorted(source.rglob("*.onnx"))):
        return list(map(_load, files))
    return current_exports(RunFolder(source)) or [
        PolicyFile(content, str(source)) for content in graphs_of(_checkpoint_at(source)).values()
    ]


def current_exports(run: RunFolder) -> list[PolicyFile]:
    """A run that was killed has checkpoints newer than its exports, or than some of them."""
    exported = [PolicyFile.load(file) for file in sorted(run.path.glob("policy*.onnx"))]
    current = [policy for policy in exported if policy.step >= run.steps_done()]
    names = {policy.spec.name for policy in exported}
    return current if names == {policy.spec.name for policy in current} else []


def graphs_of(checkpoint: Checkpoint) -> dict[str, bytes]:
    """Verified, by the policy's name."""
    from gdrl.training.graph.policy import to_onnx
    from gdrl.training.graph.verify import verify

    if checkpoint.config.trainer == "rllib":
        require_ray()
    library = importlib.import_module(f"gdrl.training.{checkpoint.config.trainer}.export")
    graphs = {}
    for trained in library.trained(checkpoint):
        content = graphs[trained.policy.name] = to_onnx(checkpoint, trained)
        verify(PolicyFile(content, "The export"), trained)
    return graphs


def _load(path: Path) -> PolicyFile | OldPolicy:
    content = read_file(path)
    session = open_session(content, str(path))
    return OldPolicy(session, path) if recognises(session) else PolicyFile(content, str(path))


def _checkpoint_at(source: Path) -> Checkpoint:
    path = RunFolder(source).newest_checkpoint() if source.is_dir() else source
    if path is None or not path.is_file():
        raise ConfigError(
            f"There is no checkpoint at {source}.\nGive a run folder, or a file in its checkpoints."
        )
    from gdrl.training.checkpoints import Checkpoint

    return Checkpoint.load(path)
