"""Guesses which scene is a game's level, who its players are, and what they press."""

from __future__ import annotations

import functools
import operator
import re
from collections import Counter
from dataclasses import dataclass
from typing import Any

from gdrl.bridge.errors import ConfigError
from gdrl.engine_plugin.godot.new_agent.project import Node, Project

MOUSE_PIXELS_PER_SECOND = 600
MOST_GROUPS = MOST_MOVERS = 3
MOST_LAYERS = 5

_READS_INPUT = re.compile(r"\bInput\.|func _(unhandled_)?input\(")
_TEXTS = re.compile(r"""(["'])(.+?)\1""")
_MOVES = re.compile(r"func _(physics_)?process\(")
_STARTS = re.compile(r"(?<!re)start|(?<!re)play(?!er)|new_?game|begin", re.I)
#: Actions with one of these words lead out of the game, so a bot has no use for them.
_NOT_PLAY = {
    *("cancel", "console", "debug", "esc", "escape", "exit", "fullscreen", "menu"),
    *("pause", "quit", "reset", "restart", "retry", "screenshot", "start"),
}
_OPPOSITES = [
    *(("left", "right"), ("up", "down"), ("accelerate", "brake"), ("accelerate", "reverse")),
    *(
        (one, other)
        for one in ("forward", "forwards")
        for other in ("back", "backward", "backwards")
    ),
]


@dataclass(frozen=True)
class Player:
    #: The node that the agent goes under. It is the scene's root if no player was found.
    node: Node
    input_actions: list[Any]


@dataclass(frozen=True)
class Level:
    path: str
    nodes: list[Node]
    players: list[Player]
    has_found_player: bool
    dimensions: int
    #: Groups of things that the agent may need to see, such as enemies.
    groups: list[str]
    #: Single things that move, such as a ball.
    movers: list[Node]
    #: The bits of the physics layers that tell kinds of things apart, if they do.
    layers: int
    start_button: Node | None


def level_of(project: Project, scene: str | None) -> Level:
    path = scene or _likely_level(project)
    if path not in project.scenes:
        raise ConfigError(f"Godot cannot load the scene {path}.\nName the level with --scene.")
    nodes = project.scenes[path]
    found = _players_in(nodes, project)
    players = found or [Player(nodes[0], _entries(_likely_actions(project), ""))]
    if not players[0].input_actions:
        raise ConfigError(
            "The project's Input Map has no actions that a bot could press.\n"
            "Add them in Project Settings > Input Map, or give the agent a set_action()."
        )
    kinds = Counter(node.dimensions for node in nodes if node.dimensions)
    dimensions = players[0].node.dimensions or max(kinds, key=kinds.__getitem__, default=2)
    others = [
        node
        for node in nodes
        if node.dimensions == dimensions and not any(one.node.contains(node) for one in found)
    ]
    movers = [
        one for one in others if one.collides and _MOVES.search(one.source) and not one.groups
    ]
    scripts = Counter(one.source for one in movers)
    movers = [one for one in movers if scripts[one.source] == 1]
    everything = (node for own in project.scenes.values() for node in own)
    layers = functools.reduce(
        operator.or_, (one.layers for one in everything if one.source != players[0].node.source), 0
    )
    buttons = (node for node in nodes if node.is_button and _STARTS.search(node.name))
    return Level(
        path,
        nodes,
        players,
        bool(found),
        dimensions,
        _groups_in(project, dimensions, players),
        movers if len(movers) <= MOST_MOVERS else [],
        layers if 2 <= layers.bit_count() <= MOST_LAYERS else 0,
        next(buttons, None),
    )


def _likely_level(project: Project) -> str:
    """The main scene if it has a player. Otherwise the first that holds one, as level 1 does."""
    with_players = [
        path
        for path, nodes in sorted(project.scenes.items())
        if any(player.node.path != "." for player in _players_in(nodes, project))
    ]
    if with_players and project.main_scene not in with_players:
        return with_players[0]
    if not project.main_scene:
        raise ConfigError("The project has no main scene.\nName the level with --scene.")
    return project.main_scene


def _players_in(nodes: list[Node], project: Project) -> list[Player]:
    """Returns the player, or several of one kind if each has actions of its own."""
    readers: dict[str, list[Node]] = {}
    for node in nodes:
        if _READS_INPUT.search(node.source) and _actions_of(node, project):
            # A gun or a state machine reads input for the body that it is under.
            above = [one for one in nodes if one.dimensions and one.contains(node)]
            if above:
                body = next((one for one in above if one.collides), above[-1])
                readers.setdefault(body.path, []).append(node)
    players = []
    for node in (node for node in nodes if node.path in readers):
        own = readers[node.path]
        actions = list(dict.fromkeys(name for one in own for name in _actions_of(one, project)))
        players.append(Player(node, _entries(actions, "".join(one.source for one in own))))
    if not players:
        return []
    best = max(players, key=lambda one: (one.node.collides, len(_names_in(one))))
    rivals = [best]
    for player in players:
        is_apart = not any(_names_in(player) & _names_in(rival) for rival in rivals)
        if is_apart and player.node.source == best.node.source and _shape(player) == _shape(best):
            rivals.append(player)
    return rivals


def _actions_of(node: Node, project: Project) -> list[str]:
    """The actions that its script names, also where it joins a name with a player's prefix."""
    texts = [text for _, text in _TEXTS.findall(re.sub(r"(?m)^\s*#.*", "", node.source))]
    affixes = [own for own in (*node.exported, node.name, node.name.lower()) if own]
    joined = [
        name
        for text in texts
        for affix in affixes
        for name in (
            *(gap.join(pair) for gap in ("", "_") for pair in ((affix, text), (text, affix))),
            re.sub("%[ds]", affix.replace("\\", ""), text) if "%" in text else "",
        )
    ]
    for candidates in (joined, [*texts, *node.exported]):
        if named := [name for name in candidates if name in project.actions and _is_play(name)]:
            return list(dict.fromkeys(named))
    return []


def _likely_actions(project: Project) -> list[str]:
    """Without a player in the level: what the player of another scene presses, or else all."""
    for nodes in project.scenes.values():
        if players := _players_in(nodes, project):
            return sorted(_names_in(players[0]) - {"mouse"})
    return [name for name in project.actions if _is_play(name) and not name.startswith("ui_")]


def _entries(actions: list[str], source: str) -> list[Any]:
    """Puts opposite actions in one list, since holding both does nothing."""
    entries: list[Any] = []
    rest = list(actions)
    for first, second in _OPPOSITES:
        for name in [name for name in rest if first in _words(name)]:
            wanted = [second if word == first else word for word in _words(name)]
            other = next((other for other in rest if _words(other) == wanted), None)
            if other and name in rest:
                entries.append([name, other])
                rest = [one for one in rest if one not in (name, other)]
    looks = "InputEventMouseMotion" in source and "relative" in source
    return [*entries, *rest, *([{"mouse": MOUSE_PIXELS_PER_SECOND}] if looks else [])]


def _groups_in(project: Project, dimensions: int, players: list[Player]) -> list[str]:
    groups = Counter(
        group
        for nodes in project.scenes.values()
        for node in nodes
        if node.dimensions == dimensions
        for group in node.groups
        if group not in players[0].node.groups
    )
    return [group for group, _ in groups.most_common(MOST_GROUPS)]


def _words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", name)]


def _is_play(action: str) -> bool:
    return _NOT_PLAY.isdisjoint(_words(action))


def _names_in(player: Player) -> set[str]:
    entries = ([entry] if isinstance(entry, str) else entry for entry in player.input_actions)
    return {name for entry in entries for name in entry}


def _shape(player: Player) -> list[int]:
    return [0 if isinstance(entry, str) else len(entry) for entry in player.input_actions]
