"""Finds the Godot editor, and has it import projects."""

from __future__ import annotations

import functools
import itertools
import logging
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from gdrl.bridge.errors import LaunchError
from gdrl.bridge.process import project as projects
from gdrl.bridge.process import user_data
from gdrl.bridge.process.locations import usual_editors

OLDEST = (4, 5)
TOOL_SECONDS = 1800
#: Where Godot looks for it. On macOS, an editor that was started from the desktop has no PATH.
_DOTNET = "dotnet", "/usr/local/share/dotnet/dotnet", "/usr/local/share/dotnet/x64/dotnet"
_IMPORT_STAMP = ".godot/gdrl_imported"
_REQUIREMENT = f"Godot {OLDEST[0]}.{OLDEST[1]} or later"

log = logging.getLogger("gdrl")


def cache_folder() -> Path:
    import platformdirs  # Only those who need the editor pay for it.

    return Path(os.environ.get("GDRL_CACHE") or platformdirs.user_cache_dir("gdrl", False))


def cached_editor(folder: Path | None = None) -> Path:
    """Returns the path at which `gdrl godot install` puts the editor."""
    names = {"win32": "godot.exe", "darwin": "Godot.app/Contents/MacOS/Godot"}
    return (folder or cache_folder() / "godot") / names.get(sys.platform, "godot")


def find_editor(project: Path | None = None) -> Path:
    """Takes the editor that GODOT names. Otherwise it prefers one of the project's own version."""
    wanted = projects.godot_version(project) if project else ""
    script = projects.csharp_script(project) if project else None
    best = None
    for editor in _editors():
        if not script or version_of(editor).endswith(".mono"):
            if not wanted or minor_version(editor) == wanted:
                return editor
            best = best or editor
    if best:
        _warn_of_other_version(best, wanted)
        return best
    if script:
        raise LaunchError(
            f"The game has C# scripts, such as {script}, and no .NET Godot was found.\nInstall "
            "Godot's .NET edition and the .NET SDK, and set GODOT to the path of that editor."
        )
    raise LaunchError(
        f"Cannot find {_REQUIREMENT}.\n"
        "Run `gdrl godot install`, or set GODOT to the path of your Godot editor."
    )


def _editors() -> Iterator[Path]:
    if named := os.environ.get("GODOT", "").strip('"'):
        editor = program_in(Path(os.path.expanduser(shutil.which(named) or named)))
        if not _is_usable(editor):
            found = f"Godot {version_of(editor)}" if version_of(editor) else "not a Godot that runs"
            raise LaunchError(
                f"GODOT is set to {named}, which is {found}.\n"
                f"Point it at {_REQUIREMENT}, or unset it."
            )
        yield editor.absolute()
        return
    on_path = map(Path, filter(None, map(shutil.which, ("godot", "godot4", "godot-mono"))))
    cached = map(cached_editor, [None, *sorted(cache_folder().glob("godot-*/"), reverse=True)])
    for editor in map(program_in, itertools.chain(on_path, cached, usual_editors())):
        if _is_usable(editor):
            yield editor.absolute()


def minor_version(editor: Path) -> str:
    """Returns the editor's version as a project names it, such as 4.6."""
    return ".".join(version_of(editor).split(".")[:2])


@functools.cache
def _warn_of_other_version(editor: Path, wanted: str) -> None:
    is_supported = tuple(map(int, wanted.split("."))) >= OLDEST
    log.warning(
        "The project is for Godot %s, and gdrl uses Godot %s at %s. That runs a copy, so the "
        "project stays as it is, but it may play otherwise.\n%s",
        *(wanted, minor_version(editor), editor),
        f"Set GODOT to its own editor, or run: gdrl godot install --version {wanted}"
        if is_supported
        else f"gdrl needs {_REQUIREMENT}.",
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
    editor: Path,
    arguments: Sequence[str | Path],
    seconds: float = TOOL_SECONDS,
    variables: Mapping[str, str] | None = None,
) -> subprocess.CompletedProcess[str]:
    # A pipe would stay open for as long as a server that Godot starts, such as adb or dotnet's.
    with tempfile.TemporaryFile() as output:
        try:
            done = subprocess.run(
                [editor, "--headless", *arguments],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                timeout=seconds,
                env={**os.environ, **(variables or {})},
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise LaunchError(f"Godot did not run to its end: {error}") from None
        output.seek(0)
        text = output.read().decode(errors="replace").replace("\r\n", "\n")
    return subprocess.CompletedProcess(done.args, done.returncode, without_colour(text))


def run_script(
    editor: Path, project: Path, script: str, seconds: float, arguments: Sequence[str] = ()
) -> str:
    """Returns what a script prints. The game's autoloads run too, so it gets its own user://."""
    with tempfile.TemporaryDirectory(prefix="gdrl-", ignore_cleanup_errors=True) as home:
        words: list[str | Path] = ["--path", project, "--script", script, "--", *arguments]
        return run_editor(editor, words, seconds, user_data.variables(Path(home))).stdout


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

    stamp = project / _IMPORT_STAMP
    try:
        stamp.parent.mkdir(exist_ok=True)
        with FileLock(stamp.with_suffix(".lock"), timeout=TOOL_SECONDS):
            # The editor panel writes the stamp too, and has built no C#.
            has_csharp = bool(projects.csharp_script(project))
            is_current = stamp.exists() and stamp.stat().st_mtime_ns >= max(_change_times(project))
            output = "" if is_current and not has_csharp else _import(editor, project, has_csharp)
            if problem := projects.import_problem(project, output):
                raise LaunchError(problem)
            stamp.write_text("")
    except OSError as error:
        raise LaunchError(f"Cannot import {project}: {error}") from None


def skip_import(project: Path) -> None:
    """For a sound project that is about to be exported, which imports it too."""
    (stamp := project / _IMPORT_STAMP).parent.mkdir(exist_ok=True)
    stamp.write_text("")


def forget_import(project: Path) -> None:
    """Has the project imported again, after a change that left no newer file behind."""
    (project / _IMPORT_STAMP).unlink(missing_ok=True)


def _import(editor: Path, project: Path, has_csharp: bool) -> str:
    """Returns what Godot printed."""
    log.info("Importing %s", project)
    if has_csharp and not any(map(shutil.which, _DOTNET)):
        raise LaunchError("The game has C# scripts, and dotnet is missing.\nInstall the .NET SDK.")
    building = ["--build-solutions"] if has_csharp else []
    done = run_editor(editor, ["--path", project, *building, "--import"])
    if done.returncode != 0 or "build callback failed" in done.stdout:
        raise LaunchError(f"Godot could not import {project}:\n{done.stdout[-2000:]}")
    return done.stdout


def _change_times(project: Path) -> Iterator[int]:
    """Yields when each file that Godot scans changed. A copy may keep its mtime, not its ctime."""
    for status in map(os.lstat, projects.files_in(project)):
        yield max(status.st_mtime_ns, status.st_ctime_ns)
