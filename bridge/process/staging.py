"""Keeps copies of projects in gdrl's cache, for work that must leave a project as it is."""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import shutil
import stat
from collections.abc import Iterator
from pathlib import Path

from gdrl.bridge.errors import LaunchError
from gdrl.bridge.process import godot
from gdrl.bridge.process import project as projects

#: By each file's path in the project: its size and times when it was last copied.
_Manifest = dict[str, list[int]]
#: Training writes these into a run's folder, which may lie in the project and be large.
_RUN_FILES = frozenset([".gdignore", "config.yaml"])
#: A playtest writes this into its folder.
PLAYTEST_MARK = ".playtest"


def ready_to_run(project: Path) -> tuple[Path, Path]:
    """Returns an editor for the project, and the imported folder that it is to run or export.

    That is a copy if the editor is of another version, since its import would rewrite files.
    """
    editor = godot.find_editor(project)
    version = godot.minor_version(editor)
    if projects.godot_version(project) not in ("", version):
        project = staged_copy(project, f"godot-{version}")
    godot.import_if_needed(editor, project)
    return editor, project


def staged_copy(project: Path, purpose: str) -> Path:
    """Brings the project's copy for that purpose up to date, and returns its folder.

    Only files that have changed in the project are copied again. So what Godot or the caller has
    written in the copy stays, and an unchanged project needs no new import.
    """
    from filelock import FileLock

    project = project.resolve()
    digest = hashlib.sha256(os.fsencode(project)).hexdigest()[:12]
    home = godot.cache_folder().absolute() / "staged" / f"{digest}-{purpose}"
    try:
        home.mkdir(parents=True, exist_ok=True)
        with FileLock(home / "lock", timeout=godot.TOOL_SECONDS):
            if not (home / "source").exists():
                _remove_orphans(home.parent)
                _write_whole(home / "source", os.fsencode(project))
                _borrow_imports(project, home / "project")
            _update(project, home / "project", home / "manifest.json")
    except OSError as error:
        raise LaunchError(
            f"Cannot copy {project} to {home}: {error}\nSet GDRL_CACHE to a folder with room."
        ) from None
    return home / "project"


def _borrow_imports(project: Path, copy: Path) -> None:
    """Spares the copy most of its first import. Godot checks each of these against its source."""
    imported = Path(".godot", "imported")
    if (project / imported).is_dir():
        with contextlib.suppress(OSError):
            shutil.copytree(project / imported, copy / imported, copy_function=shutil.copyfile)


def _update(project: Path, copy: Path, manifest: Path) -> None:
    copied: _Manifest = json.loads(manifest.read_bytes()) if manifest.exists() else {}
    wanted = dict(_files_in(project))
    for name in copied.keys() - wanted.keys():
        _remove(copy, name)
    stale = [
        name for name in wanted if wanted[name] != copied.get(name) or not (copy / name).exists()
    ]
    if not stale and wanted == copied:
        return
    # If this is cut short, the next update knows every file that may have been copied.
    _write_whole(manifest, json.dumps(wanted | {name: [] for name in stale}).encode())
    for name in stale:
        # An open editor writes temporary files, which may be gone by now.
        with contextlib.suppress(FileNotFoundError):
            _copy_whole(project / name, copy / name, manifest.with_name("draft"))
    _write_whole(manifest, json.dumps(wanted).encode())


def _copy_whole(file: Path, copy: Path, draft: Path) -> None:
    """Copies by way of a draft, so that a running game never reads half of a file."""
    copy.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(file, draft)
    draft.chmod(file.stat().st_mode | stat.S_IWUSR)
    os.replace(draft, copy)


def _files_in(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[tuple[str, list[int]]]:
    """Yields a manifest's entries. It follows links, and leaves out hidden folders and runs."""
    entries, real = list(os.scandir(folder)), folder.resolve()
    names = {entry.name for entry in entries}
    is_run = names >= _RUN_FILES or names >= {".gdignore", PLAYTEST_MARK}
    if above and (is_run or real in above or real == godot.cache_folder().resolve()):
        return
    for entry in entries:
        if entry.is_file():
            status = entry.stat()
            yield entry.name, [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
        elif entry.is_dir() and not entry.name.startswith("."):
            for name, state in _files_in(Path(entry), (*above, real)):
                yield f"{entry.name}/{name}", state


def _remove(copy: Path, name: str) -> None:
    """Removes a file, what Godot wrote beside it, and the folders that this leaves empty."""
    for ending in ("", ".import", ".uid"):
        (copy / (name + ending)).unlink(missing_ok=True)
    with contextlib.suppress(OSError):
        for folder in Path(name).parents[:-1]:
            (copy / folder).rmdir()
    godot.forget_import(copy)


def _remove_orphans(copies: Path) -> None:
    """Removes the copies of projects that are gone."""
    for source in copies.glob("*/source"):
        with contextlib.suppress(OSError):
            if not Path(os.fsdecode(source.read_bytes())).exists():
                shutil.rmtree(source.parent)


def _write_whole(file: Path, content: bytes) -> None:
    draft = file.with_name("draft")
    draft.write_bytes(content)
    os.replace(draft, file)
