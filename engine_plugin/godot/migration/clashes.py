"""Renames a game's own members where gdrl's base class has the same names."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from gdrl.engine_plugin.godot.migration import gdscript
from gdrl.engine_plugin.godot.migration.edits import ProjectEdits
from gdrl.engine_plugin.godot.migration.references import NEW, OLD

#: Godot's own callbacks, and methods that the old addon called without declaring them.
OVERRIDABLE = frozenset(
    [
        *("_init", "_ready", "_notification", "_physics_process", "_get_configuration_warnings"),
        *("get_info", "get_action", "get_observation", "reset", "activate", "deactivate"),
    ]
)


def members(path: str, scripts: Mapping[str, str]) -> set[str]:
    """The names that a script declares or inherits."""
    hierarchy = gdscript.ClassHierarchy(scripts)
    texts = (scripts.get(own, "") for own in (path, *hierarchy.ancestors(path)))
    return {member.name for text in texts for member in gdscript.members_of(text)}


@dataclass
class Renamer:
    _edits: ProjectEdits
    #: The game's own scripts.
    _own: Sequence[str]
    _hierarchy: gdscript.ClassHierarchy

    def rename_clashes(self, name: str, added: set[str]) -> None:
        """Renames members that gdrl's class has too, since GDScript refuses to redefine them."""
        for member in list(gdscript.members_of(self._edits.texts[name])):
            if member.name in added and member.name not in OVERRIDABLE:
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
            if name.endswith((".tscn", ".tres")) and not name.startswith((OLD, NEW)):
                text = re.sub(places, new, text, flags=re.M)
                self._edits.texts[name] = re.sub(
                    r"node_paths=PackedStringArray\(.*?\)",
                    lambda found: found[0].replace(f'"{old}"', f'"{new}"'),
                    text,
                )
