"""Finds the Godot editor, and has it import projects."""

from __future__ import annotations

import functools
import logging
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from gdrl.bridge.errors import LaunchError

OLDEST = (4, 5)
TOOL_SECONDS = 1800

log = logging.getLogger("gdrl")


def cache_folder() -> Path:
    import platformdirs  # Only those who need the editor pay for it.

    return Path(os.environ.get("GDRL_CACHE") or platformdirs.user_cache_dir("gdrl", False))


def cached_editor() -> Path:
    """Returns the path at which `gdrl godot install` puts the editor."""
    names = {"win32": "godot.exe", "darwin": "Godot.app/Contents/MacOS/Godot"}
    return cache_folder() / "godot" / names.get(sys.platform, "godot")


def find_editor() -> Path:
    """Finds the editor through the variable GODOT, then the PATH, then gdrl's cache."""
    wanted = f"Godot {'.'.join(map(str, OLDEST))} or later"
    if named := os.environ.get("GODOT", "").strip('"'):
        editor = program_in(Path(os.path.expanduser(shutil.which(named) or named)))
        if not _is_usable(editor):
            found = f"Godot {version_of(editor)}" if version_of(editor) else "not a Godot that runs"
            raise LaunchError(
                f"GODOT is set to {named}, which is {found}.\nPoint it at {wanted}, or unset it."
            )
        return editor.absolute()
    for candidate in (shutil.which("godot"), shutil.which("godot4"), cached_editor()):
        if candidate and _is_usable(Path(candidate)):
            return Path(candidate).absolute()
    raise LaunchError(
        f"Cannot find {wanted}.\n"
        "Run `gdrl godot install`, or set GODOT to the path of your Godot editor."
    )


def can_find_editor() -> bool:
    try:
        return bool(find_editor())
    except LaunchError:
        return False


def program_in(path: Path) -> Path:
    """Returns the executable of a macOS bundle, and any other path as it is."""
    programs = sorted(path.glob("Contents/MacOS/*")) if path.suffix == ".app" else []
    return programs[0] if programs else path


def version_of(editor: Path) -> str:
    """Returns the editor's version, such as 4.6.3.stable, or "" if it does not run."""
    return _version_of(editor, editor.stat().st_mtime_ns) if editor.is_file() else ""


@functools.cache
def _version_of(editor: Path, _modified: int) -> str:
    try:
        output = run_editor(editor, ["--version"], 30).stdout
    except LaunchError:
        return ""
    found = re.search(r"^\d+(\.\d+)+\.[a-z]+\d*(\.mono)?", output, re.MULTILINE)
    return found[0] if found else ""


def _is_usable(editor: Path) -> bool:
    return tuple(map(int, re.findall(r"\d+", version_of(editor))[:2])) >= OLDEST


def run_editor(
    editor: Path, arguments: Sequence[str | Path], seconds: float = TOOL_SECONDS
) -> subprocess.CompletedProcess[str]:
    try:
        done = subprocess.run(
            [editor, "--headless", *arguments],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            timeout=seconds,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise LaunchError(f"Godot did not run to its end: {error}") from None
    done.stdout = without_colour(done.stdout)
    return done


def without_colour(text: str) -> str:
    return re.sub(r"\x1b\[[0-9;]*m", "", text)


def parse_errors_in(output: str) -> list[tuple[str, int, str]]:
    """Returns the file, line and message of each parse error in Godot's output."""
    found = re.findall(r"SCRIPT ERROR: Parse Error: (.*)\s+at: .*\((res://.*):(\d+)\)", output)
    return [(file, int(line), problem.strip()) for problem, file, line in found]


def parse_error_in(output: str) -> str | None:
    for file, line, problem in parse_errors_in(output):
        return f"A script does not parse, at {file}:{line}: {problem}"
    return None


def import_if_needed(editor: Path, project: Path) -> None:
    """Imports a project that is new or has changed, since Godot cannot run it before that."""
    from filelock import FileLock

    stamp = project / ".godot" / "gdrl_imported"
    try:
        stamp.parent.mkdir(exist_ok=True)
        with FileLock(stamp.with_suffix(".lock"), timeout=TOOL_SECONDS):
            if stamp.exists() and stamp.stat().st_mtime_ns >= max(_change_times(project)):
                return
            log.info("Importing %s", project)
            done = run_editor(editor, ["--path", project, "--import"])
            if done.returncode != 0:
                raise LaunchError(f"Godot could not import {project}:\n{done.stdout[-2000:]}")
            stamp.write_text("")
    except OSError as error:
        raise LaunchError(f"Cannot import {project}: {error}") from None


def _change_times(project: Path) -> Iterator[int]:
    """Yields when each file that Godot scans changed. A copy may keep its mtime, not its ctime."""
    for folder, subfolders, files in os.walk(project):
        ignored = ".gdignore" in files
        subfolders[:] = [name for name in subfolders if not ignored and not name.startswith(".")]
        for name in () if ignored else files:
            status = os.lstat(os.path.join(folder, name))
            yield max(status.st_mtime_ns, status.st_ctime_ns)
