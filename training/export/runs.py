"""Writes a run's policy files, and finds the policies that a path stands for."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from gdrl.bridge.errors import ConfigError
from gdrl.training.export import renderers
from gdrl.training.export.old_policy import OldPolicy, recognises
from gdrl.training.export.policy_file import PolicyFile, open_session, read_file
from gdrl.training.run.files import atomic_write, safe_file_name
from gdrl.training.run.folder import RunFolder


def export_run(source: Path, output: Path | None = None) -> list[Path]:
    """Exports a run folder's newest checkpoint, or the checkpoint that `source` is."""
    output = output_file(output or (source if source.is_dir() else None))
    return write(_graphs_at(source), output)


def output_file(output: Path | None) -> Path:
    """The file that is meant by a file's name, a folder, or nothing."""
    output = output or Path()
    output = output / "policy.onnx" if output.is_dir() else output
    if output.suffix != ".onnx":
        raise ConfigError(f"{output} should end in .onnx, or Godot will not import it.")
    return output


def write(graphs: dict[str, bytes], output: Path) -> list[Path]:
    """Of several policies, each gets its name added to the file's."""
    files: list[Path] = []
    for name, content in graphs.items():
        # A name may differ from another in case alone.
        stem = "-".join([output.stem, safe_file_name(name)][: min(2, len(graphs))])
        while stem.lower() in (file.stem.lower() for file in files):
            stem += "_"
        files.append(output.with_stem(stem))
        with atomic_write(files[-1]) as file:
            file.write(content)
        renderers.warn_before_shipping(PolicyFile(content, name).spec)
    return files


def policies_of(source: Path) -> Sequence[PolicyFile | OldPolicy]:
    """Loads an .onnx file, a checkpoint, a run folder, or any folder of .onnx files."""
    if source.suffix != ".pt" and not source.is_dir():
        return [_load(source)]
    if not RunFolder(source).config.exists() and (files := sorted(source.rglob("*.onnx"))):
        return list(map(_load, files))
    return current_exports(RunFolder(source)) or [
        PolicyFile(content, str(source)) for content in _graphs_at(source).values()
    ]


def current_exports(run: RunFolder) -> list[PolicyFile]:
    """The run's exported policies, or none if any is older than its newest checkpoint."""
    exported = [PolicyFile.load(file) for file in sorted(run.path.glob("policy*.onnx"))]
    current = [policy for policy in exported if policy.step >= run.steps_done()]
    names = {policy.spec.name for policy in exported}
    return current if names == {policy.spec.name for policy in current} else []


def _load(path: Path) -> PolicyFile | OldPolicy:
    content = read_file(path)
    session = open_session(content, str(path))
    return OldPolicy(session, path) if recognises(session) else PolicyFile(content, str(path))


def _graphs_at(source: Path) -> dict[str, bytes]:
    path = RunFolder(source).newest_checkpoint() if source.is_dir() else source
    if path is None or not path.is_file():
        raise ConfigError(
            f"There is no checkpoint at {source}.\nGive a run folder, or a file in its checkpoints."
        )
    if path.suffix == ".zip":
        raise ConfigError(
            f"{path} is not a gdrl checkpoint.\n"
            "To export an SB3 model of your own, load it and call gdrl.training.export_policy()."
        )
    from gdrl.training.export.checkpoints import graphs_of
    from gdrl.training.run.checkpoints import Checkpoint

    return graphs_of(Checkpoint.load(path))
