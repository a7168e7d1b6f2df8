"""Points scenes and scripts at gdrl's files, and keeps what has no counterpart there."""

from __future__ import annotations

import re

from gdrl.engine_plugin.godot.migration import gdscript
from gdrl.engine_plugin.godot.migration.edits import ProjectEdits

OLD, NEW = "addons/godot_rl_agents/", "addons/gdrl/"
KEPT = "kept_from_godot_rl_agents/"

_SENSORS = {
    "ISensor": "sensor",
    "RaycastSensor": "raycast_sensor",
    "GridSensor": "grid_sensor",
    "PositionSensor": "position_sensor",
    "RGBCameraSensor": "camera_sensor",
}
COUNTERPARTS = {
    f"{OLD}sync.gd": f"{NEW}sync.gd",
    **{f"{OLD}controller/ai_controller_{n}d.gd": f"{NEW}ai_controller_{n}d.gd" for n in (2, 3)},
    **{
        f"{OLD}sensors/sensors_{n}d/{old}{n}D.gd": f"{NEW}sensors/{new}_{n}d.gd"
        for old, new in _SENSORS.items()
        for n in (2, 3)
    },
}
_QUOTED = re.compile(r"""(["'])((?:uid://|res://|\.\./|addons/)[^"'\n]+)\1""")


def repoint(edits: ProjectEdits) -> None:
    """Rewrites references to the old addon. Used files that gdrl lacks are copied to `KEPT`."""
    old_texts = {name: text for name, text in edits.texts.items() if name.startswith(OLD)}
    keepable = {
        name: gdscript.class_name_of(text)
        for name, text in old_texts.items()
        if name.endswith((".gd", ".tscn", ".tres"))
        and name not in COUNTERPARTS
        and not name.startswith((f"{OLD}onnx/", f"{OLD}godot_rl_agents.gd"))
    }
    by_uid = _uids(edits)
    waiting = [name for name in edits.texts if not name.startswith((OLD, NEW))]

    def keep(old: str) -> str:
        if (new := KEPT + old.removeprefix(OLD)) not in edits.texts:
            edits.texts[new] = old_texts[old]
            edits.note(new, None, "kept from the old addon, since gdrl has no counterpart")
            waiting.append(new)
        return new

    def moved(quoted: re.Match[str], source: str) -> str:
        old = by_uid.get(quoted[2]) or gdscript.resolve(quoted[2], source)
        if new := COUNTERPARTS.get(old) or (old in keepable and keep(old)):
            return f"{quoted[1]}res://{new}{quoted[1]}"
        if old.startswith(OLD) and source != "project.godot":
            edits.note(source, quoted.start(), f"uses {old}, which is gone", is_problem=True)
        return quoted[0]

    for name in waiting:
        text = edits.texts[name] = _without_old_uids(edits.texts[name])
        edits.texts[name] = _QUOTED.sub(lambda quoted: moved(quoted, name), text)  # noqa: B023
        used = {found[0] for found in gdscript.names_in(text)} if name.endswith(".gd") else set()
        for old in (old for old, class_name in keepable.items() if class_name in used):
            keep(old)
    _report_binaries(edits)


def _uids(edits: ProjectEdits) -> dict[str, str]:
    uids = {}
    for name in (name for name in edits.files if name.startswith(OLD)):
        if name.endswith(".uid"):
            uids[(edits.project / name).read_text(errors="replace").strip()] = name[:-4]
        elif found := re.match(r'\[gd_.*?uid="(.+?)"', edits.texts.get(name, "")):
            uids[found[1]] = name
    return uids


def _without_old_uids(text: str) -> str:
    """Removes the old addon's uids, which Godot would follow whatever the path says."""
    line = rf'^\[ext_resource .*"res://{OLD}.*$'
    return re.sub(line, lambda found: re.sub(r' uid="[^"]*"', "", found[0]), text, flags=re.M)


def _report_binaries(edits: ProjectEdits) -> None:
    for name in edits.files:
        if name.endswith((".scn", ".res")) and OLD.encode() in (edits.project / name).read_bytes():
            remedy = "Open it, and choose Fix Dependencies"
            edits.note(name, None, f"is binary, and uses the old addon. {remedy}", is_problem=True)
