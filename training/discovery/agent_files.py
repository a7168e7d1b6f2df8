"""Writes a scene and a script that play a game as its description says, to go on with by hand."""

from __future__ import annotations

import json
import re
from pathlib import Path

from gdrl.bridge.errors import ConfigError
from gdrl.envs.catalog import SCENE
from gdrl.training.config.bot import SECONDS, Description, Ending, Sees

SCRIPT = "train_agent.gd"
_ALL_LAYERS = 2**32 - 1
_MOST_KINDS = 4


def require_unwritten(project: Path) -> None:
    for name in (SCENE, SCRIPT):
        if (project / name).exists():
            raise ConfigError(f"{project / name} exists already.\nMove it away to start afresh.")


def write(project: Path, found: Description, root: str, tick_rate: int) -> None:
    """`root` is the path of the level's root, as in /root/Main."""
    files = _Files(found, root, tick_rate)
    for name, lines in ((SCRIPT, files.script()), (SCENE, files.scene())):
        (project / name).write_text("\n".join(lines) + "\n", encoding="utf-8", newline="\n")


def _literal(value: object) -> str:
    """GDScript and scene files read JSON's texts and lists as they are."""
    return json.dumps(value, ensure_ascii=False)


class _Files:
    def __init__(self, found: Description, root: str, tick_rate: int) -> None:
        assert found.sees and found.decision_seconds and found.episode_seconds
        self._found, self._root = found, root
        self._sees: Sees = found.sees
        self._repeat = max(2, round(found.decision_seconds * tick_rate))
        self._limit = round(found.episode_seconds * tick_rate)
        self._node = f"Node{found.sees.dimensions}D"
        player = found.player or ""
        is_fixed = player.startswith(f"{root}/") and not found.player_kind
        #: The node that the agent goes under, from the level's root.
        self._parent = player.removeprefix(f"{root}/") if is_fixed else "."
        kinds = [one for one in found.sees.things or () if one.kind.startswith("res://")]
        #: By kind: the group that the script puts them in, and how many are seen.
        self._groups = {
            one.kind: (f"seen_{re.sub(r'[^0-9A-Za-z]', '_', Path(one.kind).stem)}", one.count)
            for one in kinds[:_MOST_KINDS]
        }

    def scene(self) -> list[str]:
        """An inherited scene, so that every node keeps the path that the game's scripts know."""
        sees, sensors = (
            self._sees,
            f"res://addons/gdrl/sensors/%s_sensor_{self._sees.dimensions}d.gd",
        )
        scripts = {"sync": "res://addons/gdrl/sync.gd", "agent": f"res://{SCRIPT}"}
        scripts |= {"rays": sensors % "raycast"} if sees.walls else {}
        scripts |= {"nearest": sensors % "nearest"} if self._groups else {}
        lines = ["[gd_scene format=3]", ""]
        lines += [
            f'[ext_resource type="PackedScene" path={_literal(self._found.scene)} id="level"]'
        ]
        lines += [
            f'[ext_resource type="Script" path="{at}" id="{id}"]' for id, at in scripts.items()
        ]
        name = _literal(self._root.rpartition("/")[2])
        lines += ["", f'[node name={name} instance=ExtResource("level")]']
        lines += _node(
            "Sync", "Node", ".", "sync", action_repeat=self._repeat, reload_on_reset=True
        )
        lines += _node("Agent", self._node, self._parent, "agent", reset_after=self._limit)
        agent = f"{self._parent}/Agent".removeprefix("./")
        if sees.walls:
            rays = {"collision_mask": _ALL_LAYERS, "ray_length": sees.range / 2}
            fan = {"n_rays_width": 12, "n_rays_height": 3, "cone_width": 360.0}
            lines += _node(
                "Rays", self._node, agent, "rays", **rays, **(fan if sees.dimensions == 3 else {})
            )
        for group, count in self._groups.values():
            own = {
                "group": group,
                "count": count,
                "max_distance": sees.range,
                "include_velocity": True,
            }
            lines += _node(group.title().replace("_", ""), self._node, agent, "nearest", **own)
        # The editor shows what is under an instance only if that is editable.
        above = Path(self._parent).parents[:-1]
        return lines + [f"\n[editable path={_literal(one.as_posix())}]" for one in above]

    def script(self) -> list[str]:
        found = self._found
        return [
            f"extends AIController{self._sees.dimensions}D",
            f"## A bot for {found.scene}, as gdrl discovered it. Every line is yours to change.",
            "##",
            f"## In {SCENE}, Sync's Action Repeat makes it decide every "
            f"{found.decision_seconds:g} s, and this node's Reset After",
            f"## ends an episode after {found.episode_seconds:g} s. Both count physics ticks.",
            "",
            "## Brings distances near to 1. It is fixed, so the bot sees the same in any window.",
            f"const UNIT := {float(self._sees.range)}",
            "## By scene or script: the group in which a sensor looks for such things.",
            f"const GROUPS := {_literal({kind: own[0] for kind, own in self._groups.items()})}",
            "",
            "## By the path of a property: its value at the last tick.",
            "var _last := {}",
            "",
            "@onready var level: Node = owner",
            "\n\nfunc _init() -> void:",
            "\t# What the bot can press. A name is a button. Of a list, it holds one at the most.",
            f"\tinput_actions = {_literal(found.controls)}",
            "\n\nfunc _ready() -> void:",
            "\tget_tree().node_added.connect(_add_to_its_group)",
            '\tfor node in level.find_children("*", "", true, false):',
            "\t\t_add_to_its_group(node)",
            *self._rewards(),
            *self._leaving(),
            *self._beginning(),
            *self._observation(),
            _HELPERS,
        ]

    def _rewards(self) -> list[str]:
        lines = [
            "\n\n## The bot does whatever earns it the most reward.",
            "func _physics_process(delta: float) -> void:",
        ]
        for term in self._found.score or ():
            if term.path == SECONDS:
                lines += [f"\treward += {term.weight} * delta"]
            elif term.path.startswith("/"):
                change = f"_change_of({_literal(term.path)})"
                change = f"maxf({change}, 0.0)" if term.gains_only else change
                lines += [f"\treward += {term.weight} * {change}"]
            else:
                lines += [
                    f"\t# TODO: add {term.weight} to the reward for each change of {term.path}."
                ]
        for ending in self._found.ends or ():
            if ending.when.startswith("/") and ending.equals is not None:
                path, value = _literal(ending.when), _literal(ending.equals)
                lines += [f"\tif is_same(_read({path}), {value}) and not done:"]
                lines += [f"\t\treward += {ending.reward}", "\t\tend_episode()"]
            elif not self._takes_agent_along(ending):
                cause = " ".join(filter(None, [ending.when, ending.of]))
                lines += [f"\t# TODO: call end_episode() on this ending: {cause}."]
        if not any("delta" in line for line in lines[2:]):
            lines[1] = lines[1].replace("delta", "_delta")
        return lines + ["\tpass"] * all(line.startswith("\t#") for line in lines[2:])

    def _takes_agent_along(self, ending: Ending) -> bool:
        is_with_player = ending.when == "player_gone" and self._parent != "."
        return is_with_player or ending.when in ("reload", "scene")

    def _leaving(self) -> list[str]:
        if not (endings := list(filter(self._takes_agent_along, self._found.ends or ()))):
            return []
        return [
            "\n\n## An episode also ends when the game takes this node away, as with its scene.",
            "func on_episode_end(truncated: bool) -> void:",
            "\tif not truncated and not done:",
            f"\t\treward += {endings[0].reward}",
        ]

    def _beginning(self) -> list[str]:
        lines = [
            "\n\n## Called once the scene has been loaded anew.",
            "func on_episode_begin() -> void:",
        ]
        for step in self._found.start or ():
            if step.click and step.click.startswith(f"{self._root}/"):
                lines += [f"\tget_node({_literal(step.click)}).pressed.emit()"]
            elif step.click or step.press:
                lines += [f"\t# A person gets here by way of {step.click or step.press}."]
        return [*lines, "\t_last = {}"]

    def _observation(self) -> list[str]:
        lines = [
            "\n\n## What the bot sees. It needs all that you look at to play, and little else.",
            "func get_obs() -> Dictionary:",
        ]
        if self._parent == "." and self._found.player:
            lines += [
                f"\tvar player := get_node_or_null({_literal(self._found.player)}) as {self._node}",
                "\tif player != null:",
                "\t\tglobal_position = player.global_position",
            ]
        if self._sees.dimensions == 2 and not self._sees.turns:
            lines += ["\t# Keeps the sensors upright.", "\tglobal_rotation = 0.0"]
        lines += ["\tvar seen := super()  # The sensors under this node."]
        lines += ['\tseen["position"] = global_position / UNIT']
        if self._parent != ".":
            lines += ['\tif "velocity" in get_parent():']
            lines += ['\t\tseen["velocity"] = get_parent().get("velocity") / UNIT']
        for variable in (one for one in self._sees.variables or () if not one.values):
            lines += [f"\tseen[{_literal(variable.path)}] = _number_at({_literal(variable.path)})"]
        if self._sees.board:
            lines += ["\t# TODO: add the board, with a number for each cell."]
        return [*lines, "\treturn seen"]


def _node(name: str, kind: str, parent: str, script: str, **properties: object) -> list[str]:
    header = f'[node name={_literal(name)} type="{kind}" parent={_literal(parent)}]'
    values = (f"{key} = {_literal(value)}" for key, value in properties.items())
    return ["", header, f'script = ExtResource("{script}")', *values]


_HELPERS = """

func _read(path: String) -> Variant:
	var node := get_node_or_null(path.get_slice(":", 0))
	return node.get_indexed(path.substr(path.find(":") + 1)) if node != null else null


func _number_at(path: String) -> float:
	var value: Variant = _read(path)
	return float(value) if value != null else 0.0


func _change_of(path: String) -> float:
	var before: float = _last.get(path, _number_at(path))
	_last[path] = _number_at(path)
	return _last[path] - before


func _add_to_its_group(node: Node) -> void:
	var script: Script = node.get_script()
	for kind: String in [node.scene_file_path, script.resource_path if script != null else ""]:
		if GROUPS.has(kind):
			node.add_to_group(GROUPS[kind])"""
