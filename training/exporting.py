"""`gdrl export`, and the policy that a path stands for."""

from __future__ import annotations

from pathlib import Path

from gdrl.bridge.errors import ConfigError
from gdrl.training.files import replacing
from gdrl.training.policy_file import PolicyFile
from gdrl.training.run_folder import RunFolder


def export(source: Path, output: Path | None = None) -> Path:
    """`source` is a run folder, which means its newest checkpoint, or one checkpoint."""
    source = source.expanduser()
    output = output or (RunFolder(source).policy if source.is_dir() else Path("policy.onnx"))
    output = output.expanduser()
    output = output / "policy.onnx" if output.is_dir() else output
    if output.suffix != ".onnx":
        raise ConfigError(f"{output} should end in .onnx, or Godot will not import it.")
    content = _exported(source)
    output.parent.mkdir(parents=True, exist_ok=True)
    with replacing(output) as file:
        file.write(content)
    return output


def policy_of(source: Path) -> PolicyFile:
    """From an .onnx file, a checkpoint, or a run folder."""
    if source.suffix != ".pt" and not source.is_dir():
        return PolicyFile.load(source)
    run = RunFolder(source)
    # A run that was killed has checkpoints newer than its policy.onnx.
    if run.policy.is_file() and (policy := PolicyFile.load(run.policy)).step >= run.steps_done():
        return policy
    return PolicyFile(_exported(source), str(source))


def _exported(source: Path) -> bytes:
    path = RunFolder(source).newest_checkpoint() if source.is_dir() else source
    if path is None or not path.is_file():
        raise ConfigError(
            f"There is no checkpoint at {source}.\nGive a run folder, or a file in its checkpoints."
        )
    from gdrl.training.checkpoints import Checkpoint
    from gdrl.training.sb3.export import export

    return export(Checkpoint.load(path))
