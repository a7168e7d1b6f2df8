"""Fixes scripts that extend the old addon's classes, where gdrl's have more members or fewer."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

from gdrl.engine_plugin.godot.migration import gdscript
from gdrl.engine_plugin.godot.migration.edits import ProjectEdits
from gdrl.engine_plugin.godot.migration.references import COUNTERPARTS, NEW, OLD

_SYNC = f"{OLD}sync.gd"


class SubclassFixer:
    """Renames clashing members, and reports lost ones. Make it before scripts are repointed."""

    def __init__(self, edits: ProjectEdits, new_scripts: Mapping[str, str]) -> None:
        self._edits = edits
        old_scripts = {
            name: text
            for name, text in edits.texts.items()
            if name.endswith(".gd") and not name.startswith(NEW)
        }
        self._own = [name for name in old_scripts if not name.startswith(OLD)]
        self._hierarchy = gdscript.ClassHierarchy(old_scripts)
        new_hierarchy = gdscript.ClassHierarchy(new_scripts)
        #: By old script: the names that its counterpart adds, and those that it lacks.
        self._added: dict[str, set[str]] = {}
        self._lost: dict[str, set[str]] = {}
        for old in COUNTERPARTS.keys() & old_scripts.keys():
            before = _names(old, old_scripts, self._hierarchy)
            after = _names(COUNTERPARTS[old], new_scripts, new_hierarchy)
            self._added[old], self._lost[old] = after - before, before - after

    def fix(self) -> None:
        for name in self._own:
            ancestors = self._hierarchy.ancestors(name)
            base = next((one for one in ancestors if one in self._added), None)
            if base:
                self._rename_clashes(name, self._added[base])
                self._report_unused(name, self._lost[base])
            if base == _SYNC:
                self._comment_out_dependents(name, set(self._lost[base]))
            elif lost := self._lost.get(_SYNC):
                self._report_uses_of_sync(name, lost)

    def _rename_clashes(self, name: str, added: set[str]) -> None:
        """Renames members that gdrl's class has too, since GDScript refuses to redefine them."""
        for member in list(gdscript.members_of(self._edits.texts[name])):
            if member.name in added and member.name not in _OVERRIDABLE:
                self._rename(name, member.name, f"own_{member.name}")

    def _rename(self, name: str, old: str, new: str) -> None:
        edits = self._edits
        (place, *_) = (one for one in gdscript.members_of(edits.texts[name]) if one.name == old)
        edits.note(name, place.start, f"{old} is now {new}, since gdrl's class has that name")
        uses = (found for own in self._own for found in gdscript.names_in(edits.texts[own]))
        # Nothing says what type stands before a dot, so then the name changes everywhere.
        everywhere = any(found[0] == old and gdscript.is_attribute(found) for found in uses)
        affected = [own for own in self._own if name in (own, *self._hierarchy.ancestors(own))]
        for own in self._own if everywhere else affected:
            edits.texts[own] = gdscript.renamed(edits.texts[own], old, new)
            for text in re.finditer(rf"""["']{old}["']""", edits.texts[own]):
                advice = f'if "{old}" names that member, make it "{new}"'
                edits.note(own, text.start(), advice, is_problem=True)
        is_exported = edits.texts[name].startswith("@export", place.start)
        if place.kind == "func" or is_exported or everywhere:
            self._rename_in_scenes(old, new)

    def _rename_in_scenes(self, old: str, new: str) -> None:
        places = rf'^{old}(?= = )|(?<= method="){old}(?=")'
        for name, text in self._edits.texts.items():
            if name.endswith((".tscn", ".tres")) and not name.startswith(OLD):
                text = re.sub(places, new, text, flags=re.M)
                self._edits.texts[name] = re.sub(
                    r"node_paths=PackedStringArray\(.*?\)",
                    lambda found: found[0].replace(f'"{old}"', f'"{new}"'),
                    text,
                )

    def _report_unused(self, name: str, lost: set[str]) -> None:
        for member in gdscript.members_of(self._edits.texts[name]):
            if member.kind == "func" and member.name in lost - _OVERRIDABLE:
                self._edits.note(name, member.start, f"gdrl never calls {member.name}()", True)

    def _comment_out_dependents(self, name: str, lost: set[str]) -> None:
        """Comments out members that use the old Sync's internals, since they cannot load."""
        edits = self._edits
        while dependent := next(_dependents(edits.texts[name], lost), None):
            member, needed = dependent
            text = edits.texts[name]
            disabled = re.sub(r"^(?=[^\r\n])", "#", text[member.start : member.end], flags=re.M)
            edits.texts[name] = text[: member.start] + disabled + text[member.end :]
            problem = f"{member.name} is commented out: it needs the old Sync's {needed}"
            edits.note(name, member.start, problem, is_problem=True)
            lost.add(member.name)

    def _report_uses_of_sync(self, name: str, lost: set[str]) -> None:
        text = self._edits.texts[name]
        for found in gdscript.names_in(text):
            before = text[max(0, found.start() - 30) : found.start()]
            if found[0] in lost and re.search(r"sync\w*[\"')]*\.$", before, re.I):
                self._edits.note(name, found.start(), f"gdrl's Sync has no {found[0]}", True)


#: Godot's own callbacks, and methods that the old addon called without declaring them.
_OVERRIDABLE = frozenset(
    [
        *("_init", "_ready", "_notification", "_physics_process", "_get_configuration_warnings"),
        *("get_info", "get_action", "get_observation", "reset", "activate", "deactivate"),
    ]
)


def _names(path: str, scripts: Mapping[str, str], hierarchy: gdscript.ClassHierarchy) -> set[str]:
    texts = (scripts.get(own, "") for own in (path, *hierarchy.ancestors(path)))
    return {member.name for text in texts for member in gdscript.members_of(text)}


def _dependents(text: str, lost: set[str]) -> Iterator[tuple[gdscript.Member, str]]:
    members = list(gdscript.members_of(text))
    declared = {member.name for member in members}
    for member in members:
        body = text[member.start : member.end]
        local = set(re.findall(r"(?:\bvar |\bfor )(\w+)", body))
        local |= set(re.findall(r"\w+", body.partition(")")[0])) if member.kind == "func" else set()
        for found in gdscript.names_in(text, member.start, member.end):
            used = found[0]
            if used == "super":
                after = re.match(r"\.(\w+)", text[found.end() :])
                if (used := after[1] if after else member.name) in lost:
                    yield member, used
            elif used in lost - declared - local and not gdscript.is_attribute(found):
                yield member, used
