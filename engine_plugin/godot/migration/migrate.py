"""Runs the whole migration, from reading the project to asking Godot what still fails to load."""

from __future__ import annotations

import re
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from gdrl.bridge.errors import LaunchError
from gdrl.bridge.process import godot, staging
from gdrl.engine_plugin.godot import addon, project_settings
from gdrl.engine_plugin.godot.migration import references
from gdrl.engine_plugin.godot.migration.edits import Note, ProjectEdits, back_up
from gdrl.engine_plugin.godot.migration.references import NEW, OLD
from gdrl.engine_plugin.godot.migration.subclasses import SubclassFixer

_CHECK_SECONDS = 120
#: The project settings with which the game plays as it did under Godot RL Agents.
_OLD_BEHAVIOUR = "gdrl/decide_in_tree_order", "gdrl/controllers_reset_themselves"


@dataclass(frozen=True)
class Report:
    """Lists the files that a migration changed, and its notes for the user."""

    changed: list[str]
    notes: list[Note]


def is_needed(project: Path) -> bool:
    return any((project / OLD).rglob("*.gd"))


def migrate(project: Path, dry_run: bool) -> Report:
    edits = ProjectEdits(project)
    new_scripts = {
        NEW + file.relative_to(addon.SOURCE).as_posix(): file.read_text(encoding="utf-8")
        for file in addon.SOURCE.rglob("*.gd")
    }
    subclasses = SubclassFixer(edits, new_scripts)
    references.repoint(edits)
    subclasses.fix()
    _edit_settings(edits)
    _report_leftovers(edits)
    if not dry_run:
        back_up(project, [*map(project.joinpath, edits.changed()), *(project / OLD).rglob("*")])
        edits.write()
        _remove_old_addon(project)
        addon.install(project)
        edits.notes.update(_parse_errors(edits))
    return Report(edits.changed(), sorted(edits.notes))


def _edit_settings(edits: ProjectEdits) -> None:
    name = "project.godot"
    old_plugin = rf'"res://{OLD}plugin.cfg"'
    text = re.sub(rf"{old_plugin},\s*|(,\s*)?{old_plugin}", "", edits.texts[name])
    edits.texts[name] = text
    if rate := re.search(r"^(common/physics_ticks_per_second=)(?!60\b)\d+", text, re.M):
        edits.note(name, rate.start(), "the tick rate is now 60, which the old Sync forced on it")
        text = text.replace(rate[0], f"{rate[1]}60")
    for setting in _OLD_BEHAVIOUR:
        if not project_settings.has(text, setting):
            text = project_settings.with_setting(text, setting, "true")
    edits.texts[name] = text


def _report_leftovers(edits: ProjectEdits) -> None:
    demos = "a person plays this agent. To keep demonstrations, use gdrl record"
    patterns = {
        ".tscn": (r"^control_mode = 4\b", demos, True),
        ".gd": (r"\bONNXModel\b|\bonnx_models?\b", "set onnx_model_path, and gdrl plays it", True),
        ".cs": (r"\bGodotONNX\b", "the old addon's C# inference is gone", True),
        ".csproj": (r"OnnxRuntime", "gdrl plays policies without this package, or .NET", False),
    }
    for name, text in edits.texts.items():
        if (ending := Path(name).suffix) in patterns and not name.startswith((OLD, NEW)):
            pattern, message, is_problem = patterns[ending]
            for found in re.finditer(rf"^[^#\n]*?(?:{pattern})", text, re.M):
                edits.note(name, found.start(), message, is_problem)


def _remove_old_addon(project: Path) -> None:
    folder = project / OLD
    if folder.is_symlink():  # What it leads to may serve other projects.
        folder.unlink()
    else:
        shutil.rmtree(folder)
    # These would still tie the class names and uids to the old files.
    for stale in ("global_script_class_cache.cfg", "uid_cache.bin", "editor/filesystem_cache*"):
        for file in (project / ".godot").glob(stale):
            file.unlink()


def _parse_errors(edits: ProjectEdits) -> Iterator[Note]:
    scripts = [n for n in edits.texts if n.endswith(".gd") and not n.startswith("addons/")]
    with tempfile.TemporaryDirectory() as scratch:
        listing = Path(scratch, "scripts.txt")
        listing.write_bytes("\n".join(f"res://{name}" for name in scripts).encode())
        check = f"res://{NEW}editor/load_scripts.gd"
        try:
            editor, imported = staging.ready_to_run(edits.project)
            output = godot.run_script(editor, imported, check, _CHECK_SECONDS, [str(listing)])
        except LaunchError as error:
            yield Note("project.godot", 0, f"its scripts were not checked. {error}")
            return
    for file, line, problem in godot.parse_errors_in(output):
        yield Note(file.removeprefix("res://"), line, problem, is_problem=True)
