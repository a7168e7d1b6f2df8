"""Fixes scripts that extend the old addon's classes, where gdrl's have more members or fewer."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

from gdrl.engine_plugin.godot.migration import clashes, gdscript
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
        self._renamer = clashes.Renamer(edits, self._own, self._hierarchy)
        #: By old script: the names that its counterpart adds, and those that it lacks.
        self._added: dict[str, set[str]] = {}
        self._lost: dict[str, set[str]] = {}
        for old in COUNTERPARTS.keys() & old_scripts.keys():
            before = clashes.members(old, old_scripts)
            after = clashes.members(COUNTERPARTS[old], new_scripts)
            self._added[old], self._lost[old] = after - before, before - after

    def fix(self) -> None:
        for name in self._own:
            ancestors = self._hierarchy.ancestors(name)
            base = next((one for one in ancestors if one in self._added), None)
            if base:
                self._renamer.rename_clashes(name, self._added[base])
                self._report_unused(name, self._lost[base])
            if base == _SYNC:
                self._comment_out_dependents(name, set(self._lost[base]))
            elif lost := self._lost.get(_SYNC):
                self._report_uses_of_sync(name, lost)

    def _report_unused(self, name: str, lost: set[str]) -> None:
        for member in gdscript.members_of(self._edits.texts[name]):
            if member.kind == "func" and member.name in lost - clashes.OVERRIDABLE:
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
