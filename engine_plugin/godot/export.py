"""Exports a project for this machine, with no export preset of its own."""

from __future__ import annotations

import contextlib
import logging
import os
import platform
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import platformdirs
from filelock import FileLock

from gdrl.bridge.errors import ConfigError, LaunchError
from gdrl.bridge.process import godot, staging
from gdrl.engine_plugin.godot.addon import project_folder

_PRESET = "gdrl build"
#: The custom feature with which the addon in a release build connects to a trainer.
_TRAINING_FEATURE = "gdrl_training"


class MissingTemplatesError(LaunchError):
    """This Godot can run projects, but not export them."""


def architecture() -> str:
    return "arm64" if platform.machine().lower() in ("aarch64", "arm64") else "x86_64"


def build_suffix() -> str:
    return {"win32": ".exe", "darwin": ".app"}.get(sys.platform, f".{architecture()}")


def build(path: Path, output: Path, release: bool = False, for_training: bool = False) -> Path:
    """Exports a project. Debug builds are the default, as release builds hide script errors.

    A debug build takes a trainer. A release build takes one only if it is `for_training`.
    """
    project, output = project_folder(path), output.absolute()
    if sys.platform in ("win32", "darwin") and output.suffix != build_suffix():
        output = output.with_suffix(build_suffix())
    if output.is_dir() and output.suffix != ".app":
        raise ConfigError(f"{output} is a folder.\nName a file, such as build{build_suffix()}.")
    _require_mobile_textures(project)
    editor, project = staging.ready_to_run(project)
    output.parent.mkdir(parents=True, exist_ok=True)
    # A failed export leaves an earlier build as it was.
    with tempfile.TemporaryDirectory(prefix=".gdrl-", dir=output.parent) as scratch:
        draft = Path(scratch, output.stem + build_suffix())
        with _temporary_preset(project, _TRAINING_FEATURE if for_training or not release else ""):
            mode = "--export-release" if release else "--export-debug"
            done = godot.run_editor(editor, ["--path", project, mode, _PRESET, draft])
        _raise_if_failed(editor, done.stdout, done.returncode == 0 and draft.exists())
        for file in Path(scratch).iterdir():
            place = output if file == draft else output.parent / file.name
            # A macOS bundle, or the folder of a C# game's assemblies.
            if file.is_dir() and place.is_dir():
                shutil.rmtree(place)
            os.replace(file, place)
    return output


def templates_folder(editor: Path) -> Path:
    home = editor.resolve().parent
    home = home.parents[2] if home.match("*.app/Contents/MacOS") else home
    if (home / "_sc_").exists() or (home / "._sc_").exists():
        data = home / "editor_data"
    else:
        name = "godot" if sys.platform == "linux" else "Godot"
        data = platformdirs.user_data_path(name, appauthor=False, roaming=True)
    return data / "export_templates" / godot.version_of(editor)


def missing_templates(editor: Path) -> MissingTemplatesError:
    return MissingTemplatesError(
        f"Godot {godot.version_of(editor)} at {editor} has no export templates.\n"
        "Install them in its editor (Editor > Manage Export Templates), or run "
        "`gdrl godot install` for a Godot that has them."
    )


def _require_mobile_textures(project: Path) -> None:
    """Godot exports for arm64, and so for any Mac, only with these."""
    settings = (project / "project.godot").read_bytes()
    if _is_for_arm() and not re.search(rb"(?m)^textures/.*import_etc2_astc\s*=\s*true", settings):
        raise ConfigError(
            "A build for this machine needs ETC2 or ASTC textures.\nIn Project Settings, turn on "
            "Rendering > Textures > VRAM Compression > Import ETC2 ASTC."
        )


def _is_for_arm() -> bool:
    return sys.platform == "darwin" or architecture() == "arm64"


def _raise_if_failed(editor: Path, output: str, written: bool) -> None:
    # Godot's own message about them is in the editor's language.
    if not written and not any(templates_folder(editor).glob("*")):
        raise missing_templates(editor)
    if fault := godot.parse_error_in(output):
        # The game may never load that script.
        logging.getLogger("gdrl").warning("%s", fault)
    if not written:
        raise LaunchError(f"Godot could not export the project:\n{output.strip()[-2000:]}")


@contextlib.contextmanager
def _temporary_preset(project: Path, features: str) -> Iterator[None]:
    """Adds our export preset after the user's own for a while, since Godot needs one."""
    file = project / "export_presets.cfg"
    with FileLock(project / ".godot" / "gdrl_export.lock", timeout=godot.TOOL_SECONDS):
        original = _without_our_preset(file.read_bytes()) if file.exists() else None
        try:
            with file.open("ab") as presets:
                presets.write(_preset(original or b"", features))
            yield
        finally:
            if original is None:
                file.unlink(missing_ok=True)
            else:
                file.write_bytes(original)


def _without_our_preset(presets: bytes) -> bytes | None:
    """A build that was killed has left it at the end. None if the file held nothing else."""
    before = presets[: presets.rfind(b"\n[preset.", 0, presets.rfind(_PRESET.encode()))]
    if any(presets == before + _preset(before, own) for own in ("", _TRAINING_FEATURE)):
        return before or None
    return presets


def _preset(presets: bytes, features: str) -> bytes:
    """Returns our preset, to follow those that the project has."""
    existing = presets.decode("latin-1")
    number = len(re.findall(r"^\[preset\.\d+\]", existing, re.MULTILINE))
    # Files that are not resources, such as level data, reach a build only through these.
    filters = re.findall(r'^include_filter="(.+)"', existing, re.MULTILINE)
    target = {"win32": "Windows Desktop", "darwin": "macOS"}.get(sys.platform, "Linux")
    return f"""
[preset.{number}]
name="{_PRESET}"
platform="{target}"
runnable=false
custom_features="{features}"
export_filter="all_resources"
include_filter="{",".join(filters)}"
exclude_filter=""

[preset.{number}.options]
binary_format/architecture="{"universal" if sys.platform == "darwin" else architecture()}"
texture_format/s3tc_bptc={str(not _is_for_arm()).lower()}
texture_format/etc2_astc={str(_is_for_arm()).lower()}
debug/export_console_wrapper=0
application/modify_resources=false
application/bundle_identifier="org.gdrl.build"
""".encode("latin-1")
