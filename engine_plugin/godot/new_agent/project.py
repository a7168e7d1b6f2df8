"""What Godot says of a project's Input Map and scenes."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path

from gdrl.bridge.errors import LaunchError
from gdrl.bridge.process import godot, staging

_SCRIPT = "res://addons/gdrl/editor/describe_project.gd"
_MARK = "\nGDRL_PROJECT "
_SECONDS = 300


@dataclass(frozen=True)
class Node:
    name: str
    #: From the scene's root, which is ".".
    path: str
    #: 2 or 3 for a node with a position, and otherwise 0.
    dimensions: int
    collides: bool
    #: The bits of its physics layers.
    layers: int
    is_button: bool
    is_instance: bool
    groups: list[str]
    #: The text of its script, and of those that it extends.
    source: str
    #: The name of each signal that its script declares, and how many arguments it has.
    signals: list[tuple[str, int]]
    #: The values of its exported texts and whole numbers.
    exported: list[str]

    def contains(self, other: Node) -> bool:
        return self.path in (".", other.path) or other.path.startswith(f"{self.path}/")


@dataclass(frozen=True)
class Project:
    main_scene: str
    tick_rate: int
    width: int
    height: int
    actions: list[str]
    #: By res:// path: each scene's nodes, the root first.
    scenes: dict[str, list[Node]]


def read(folder: Path) -> Project:
    editor, imported = staging.ready_to_run(folder)
    output = godot.run_script(editor, imported, _SCRIPT, _SECONDS)
    if _MARK not in output:
        raise LaunchError(f"Godot could not read the scenes of {folder}:\n{output[-2000:]}")
    said, _ = json.JSONDecoder(strict=False).raw_decode(output.partition(_MARK)[2])
    sources = said.pop("sources")
    for nodes in said["scenes"].values():
        for index, node in enumerate(nodes):
            source = "\n".join(sources[path] for path in node.pop("scripts"))
            nodes[index] = Node(**node, source=source)
    return Project(**said)
