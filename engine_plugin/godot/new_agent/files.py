"""Writes the scene and the script that add an agent to a level."""

from __future__ import annotations

import json
import re
from pathlib import Path

from gdrl.bridge.errors import ConfigError
from gdrl.bridge.process import scenes
from gdrl.engine_plugin.godot import addon
from gdrl.engine_plugin.godot.new_agent import guesses, project
from gdrl.engine_plugin.godot.new_agent.guesses import Level
from gdrl.engine_plugin.godot.new_agent.project import Node, Project

SCENE, SCRIPT = "train.tscn", "train_agent.gd"
#: About as fast as a person reacts.
DECISION_SECONDS = 0.1
EPISODE_SECONDS = 30
_SIGHT_METRES = 20.0
_ALL_LAYERS = 2**32 - 1
_MOST_SIGNALS = 6
_SOUNDS_BAD = re.compile("hit|hurt|damage|die|dead|death|crash|fail|los[et]|over")


def add_agent(path: Path, scene: str | None) -> Level:
    """Installs the addon, and writes both files into the project. Returns what it guessed."""
    folder = addon.project_folder(path)
    for name in (SCENE, SCRIPT):
        if (folder / name).exists():
            raise ConfigError(f"{folder / name} exists already.\nMove it away to start afresh.")
    chosen = scene and scenes.resource_path(scene, folder)
    addon.install(folder)
    described = project.read(folder)
    level = guesses.level_of(described, chosen)
    for name, text in ((SCRIPT, _script(level, described)), (SCENE, _scene(level, described))):
        (folder / name).write_text(text, encoding="utf-8", newline="\n")
    return level


def _literal(value: object) -> str:
    """GDScript and scene files read JSON's texts and lists as they are."""
    return json.dumps(value, ensure_ascii=False)


def _scene(level: Level, described: Project) -> str:
    """An inherited scene, so that every node keeps the path that the game's scripts know."""
    sensors = f"res://addons/gdrl/sensors/%s_sensor_{level.dimensions}d.gd"
    scripts = {"sync": "res://addons/gdrl/sync.gd", "agent": f"res://{SCRIPT}"}
    scripts |= {"rays": sensors % "raycast"} if level.has_found_player else {}
    scripts |= {"nearest": sensors % "nearest"} if level.has_found_player and level.groups else {}
    lines = ["[gd_scene format=3]", ""]
    lines += [f'[ext_resource type="PackedScene" path={_literal(level.path)} id="level"]']
    lines += [f'[ext_resource type="Script" path="{at}" id="{id}"]' for id, at in scripts.items()]
    lines += ["", f'[node name={_literal(level.nodes[0].name)} instance=ExtResource("level")]']
    repeat = max(1, round(DECISION_SECONDS * described.tick_rate))
    settings = {"action_repeat": repeat, "reload_on_reset": True}
    lines += _node(_free_name("Sync", level.nodes[0], level), "Node", ".", "sync", **settings)
    for team, player in enumerate(level.players):
        lines += _agent(level, described, team, player)
    # The editor shows what is under an instance only if that is editable.
    lines += [
        f"\n[editable path={_literal(node.path)}]"
        for node in level.nodes
        if node.is_instance and any(node != p.node and node.contains(p.node) for p in level.players)
    ]
    return "\n".join(lines) + "\n"


def _agent(level: Level, described: Project, team: int, player: guesses.Player) -> list[str]:
    kind, name = f"Node{level.dimensions}D", _free_name("Agent", player.node, level)
    own: dict[str, object] = {"reset_after": EPISODE_SECONDS * described.tick_rate}
    if level.movers:
        own["frame_stack"] = 2  # Two positions show where a thing is going.
    if len(level.players) > 1:
        own |= {"input_actions": player.input_actions, "team": team}
    lines = _node(name, kind, player.node.path, "agent", **own)
    if not level.has_found_player:
        return lines
    path = f"{player.node.path}/{name}".removeprefix("./")
    sight = min(described.width, described.height) / 2 if level.dimensions == 2 else _SIGHT_METRES
    rays: dict[str, object] = {"collision_mask": _ALL_LAYERS, "collide_with_areas": True}
    if level.layers:
        rays["class_layers"] = level.layers
    if level.dimensions == 3:
        rays |= {"n_rays_width": 12, "n_rays_height": 3, "cone_width": 360.0}
    lines += _node("Rays", kind, path, "rays", **rays, ray_length=sight)
    for group in level.groups:
        nearest = {"group": group, "max_distance": sight * 1.5, "include_velocity": True}
        lines += _node(f"Nearest{_pascal_case(group)}", kind, path, "nearest", **nearest)
    return lines


def _node(name: str, kind: str, parent: str, script: str, **properties: object) -> list[str]:
    header = f'[node name={_literal(name)} type="{kind}" parent={_literal(parent)}]'
    values = (f"{key} = {_literal(value)}" for key, value in properties.items())
    return ["", header, f'script = ExtResource("{script}")', *values]


def _free_name(name: str, parent: Node, level: Level) -> str:
    is_taken = f"{parent.path}/{name}".removeprefix("./") in (node.path for node in level.nodes)
    return _free_name(f"Gdrl{name}", parent, level) if is_taken else name


def _pascal_case(text: str) -> str:
    return "".join(word.capitalize() for word in re.findall(r"[^\W_]+", text))


def _script(level: Level, described: Project) -> str:
    kind = f"Node{level.dimensions}D"
    lines = [
        f"extends AIController{level.dimensions}D",
        f"## A bot for {level.path}. Its reward is yours to write: see the TODO below.",
        "##",
        f"## In {SCENE}, Sync's Action Repeat makes it decide every {DECISION_SECONDS:g} s, "
        "and this node's Reset After",
        f"## ends an episode after {EPISODE_SECONDS} s. Both count ticks, of which this game has "
        f"{described.tick_rate} a second.",
        "",
        *_unit(level, described),
        "@onready var level: Node = owner",
    ]
    if level.has_found_player:
        lines += [f"@onready var player: {kind} = get_parent()"]
    if len(level.players) == 1:
        lines += [
            "\n\nfunc _init() -> void:",
            "\t# What the bot can press. A name is a button. Of a list, it holds one at the most.",
            f"\tinput_actions = {_literal(level.players[0].input_actions)}",
        ]
    return "\n".join([*lines, *_reward(level), *_episode_begin(level), *_observation(level)]) + "\n"


def _unit(level: Level, described: Project) -> list[str]:
    if not level.has_found_player:
        return []
    size = f"Vector2({described.width}, {described.height})"
    return [
        "## Brings distances near to 1. It is fixed, so that the bot sees the same in any window.",
        f"const UNIT := {size if level.dimensions == 2 else _SIGHT_METRES}",
        "",
    ]


def _reward(level: Level) -> list[str]:
    player = level.players[0].node
    senders = [("player", player)] if level.has_found_player else []
    senders += [
        ("level" if node.path == "." else f"level.get_node({_literal(node.path)})", node)
        for node in level.nodes
        if node.dimensions or node.path == "."
        if all(node != one.node for one in level.players) or not level.has_found_player
    ]
    hints = [
        f"\t# {sender}.{name}.connect(_on_{'failure' if _SOUNDS_BAD.search(name) else 'success'}"
        + (f".unbind({count}))" if count else ")")
        for sender, node in senders
        for name, count in node.signals
    ]
    return [
        "\n\nfunc _ready() -> void:",
        "\t# TODO: say what is good and what is bad, by connecting the game's signals to the two",
        "\t# functions below. Or watch the game's variables in a _physics_process() here.",
        *(["\t# The game has these signals:", *hints[:_MOST_SIGNALS]] if hints else []),
        "\tpass",
        "\n\nfunc _on_success() -> void:",
        "\treward += 1.0",
        "\n\nfunc _on_failure() -> void:",
        "\treward -= 1.0",
        "\tend_episode()",
    ]


def _episode_begin(level: Level) -> list[str]:
    lines = [
        "\n\n## Called once the scene has been loaded anew.",
        "func on_episode_begin() -> void:",
    ]
    if level.start_button is None:
        return [*lines, "\t# If the level waits for a Start button, start it here.", "\tpass"]
    press = f"\tlevel.get_node({_literal(level.start_button.path)}).pressed.emit()"
    return [*lines, "\t# The level waits for this button.", press]


def _observation(level: Level) -> list[str]:
    lines = [
        "\n\n## What the bot sees. It needs all that you look at to play, and little else.",
        "func get_obs() -> Dictionary:",
    ]
    if not level.has_found_player:
        return [
            *lines,
            "\t# TODO: the player is made while the game runs. Find it under `level`, and return",
            "\t# its position and that of what it has to reach or avoid.",
            '\treturn {"time": float(n_steps) / reset_after}',
        ]
    if len(level.players) > 1:
        lines += [
            "\t# For self_play, mirror this for team 1, so that both sides see the same game."
        ]
    if level.dimensions == 2:
        lines += [
            "\t# Keeps the sensors upright. Remove it if the player steers like a car.",
            "\tglobal_rotation = 0.0",
        ]
    lines += [
        "\tvar seen := super()  # The sensors under this node.",
        '\tseen["position"] = player.global_position / UNIT',
    ]
    if "move_and_slide" in level.players[0].node.source:
        lines += ['\tseen["velocity"] = player.get("velocity") / UNIT']
    for mover in level.movers:
        node = f"level.get_node_or_null({_literal(mover.path)})"
        lines += [f"\tseen[{_literal(mover.path)}] = _offset_to({node}) / UNIT"]
    lines += ["\treturn seen"]
    if level.movers:
        vector = f"Vector{level.dimensions}"
        lines += [
            f"\n\nfunc _offset_to(node: Node{level.dimensions}D) -> {vector}:",
            f"\treturn to_local(node.global_position) if node != null else {vector}.ZERO",
        ]
    return lines
