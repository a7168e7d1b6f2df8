"""Writes the addon as a zip for Godot's Asset Library, with this gdrl inside it as a wheel."""

from __future__ import annotations

import base64
import hashlib
import io
import zipfile
from collections.abc import Mapping
from importlib import metadata, resources
from pathlib import Path

from gdrl.bridge import versions
from gdrl.engine_plugin.godot import addon

_WHEEL = "Wheel-Version: 1.0\nGenerator: gdrl\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


def write(output: Path) -> None:
    """The Asset Library leaves out a zip's one top folder, and unpacks the rest into a project."""
    name = f"gdrl-{versions.installed()}"
    files = _files_in(addon.SOURCE, "")
    # The panel's install command names this file, so the two versions always match.
    files |= {f"python/{name}-py3-none-any.whl": _wheel(name), "python/.gdignore": b""}
    output.parent.mkdir(parents=True, exist_ok=True)
    output.write_bytes(_zipped({f"{name}/addons/gdrl/{at}": own for at, own in files.items()}))


def _wheel(name: str) -> bytes:
    """Packs the installed package again, since no source tree need be at hand."""
    files: dict[str, bytes] = {}
    info = f"{name}.dist-info"
    for package in resources.files("gdrl").iterdir():
        if package.joinpath("py.typed").is_file():
            files |= _files_in(Path(str(package)), f"gdrl/{package.name}/")
    # A source folder's egg-info may come first, and has its metadata under other names.
    installed = next(own for own in metadata.distributions(name="gdrl") if own.read_text("WHEEL"))
    for file in ("METADATA", "entry_points.txt"):
        files[f"{info}/{file}"] = (installed.read_text(file) or "").encode()
    files[f"{info}/licenses/LICENSE"] = (addon.SOURCE / "LICENSE").read_bytes()
    files[f"{info}/WHEEL"] = _WHEEL.encode()
    record = [f"{path},sha256={_digest(content)},{len(content)}" for path, content in files.items()]
    files[f"{info}/RECORD"] = "\n".join([*record, f"{info}/RECORD,,\n"]).encode()
    return _zipped(files)


def _files_in(folder: Path, prefix: str) -> dict[str, bytes]:
    own = (file for file in addon.source_files(folder) if "__pycache__" not in file.parts)
    return {prefix + file.relative_to(folder).as_posix(): file.read_bytes() for file in own}


def _digest(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")


def _zipped(files: Mapping[str, bytes]) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, data in sorted(files.items()):
            entry = zipfile.ZipInfo(path)  # With its default date, so that the bytes repeat.
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return content.getvalue()
