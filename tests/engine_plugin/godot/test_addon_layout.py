"""The order of the addon's folders, which docs/architecture.md describes."""

import graphlib
import re

import support

# Each refers only to those after it. "nodes" are the other scripts at the top.
LAYERS = [
    *["plugin.gd", "editor", "startup.gd", "inspector", "link", "sandbox", "bot.gd", "bot"],
    *["nodes", "runtime", "inference", "headless", "sensors", "input", "spaces", "common"],
]
ROOT = support.ROOT.resolve() / "engine_plugin" / "godot" / "addons" / "gdrl"
CODE = {file: re.sub(r"(?m)^\s*#.*", "", file.read_text("utf-8")) for file in ROOT.rglob("*.gd")}
CLASSES = {
    name: file for file, code in CODE.items() for name in re.findall(r"(?m)^class_name (\w+)", code)
}
CHANGE = r"(?:\[[^]]*\])? [-+*]?= |\.(?:append|append_array|assign|clear|erase|merge|sort_custom)\("


def layer_of(file):
    top = file.relative_to(ROOT).parts[0]
    return "nodes" if top.endswith(".gd") and top not in LAYERS else top


def references_of(file):
    paths = {(file.parent / path).resolve() for path in re.findall(r'"([\w./]+\.gd)"', CODE[file])}
    words = set(re.findall(r"\w+", re.sub(r'"[^"\n]*"', "", CODE[file])))
    return (paths & CODE.keys() | {CLASSES[name] for name in words & CLASSES.keys()}) - {file}


def test_a_script_refers_only_to_its_own_folder_and_those_below():
    upwards = [
        f"{file.relative_to(ROOT)} refers to {other.relative_to(ROOT)}"
        for file in CODE
        for other in references_of(file)
        if LAYERS.index(layer_of(other)) < LAYERS.index(layer_of(file))
    ]
    assert upwards == []


def test_no_scripts_refer_to_each_other_in_a_circle():
    graph = {file: references_of(file) for file in CODE}
    assert ROOT / "runtime" / "session.gd" in graph[ROOT / "sync.gd"]
    graphlib.TopologicalSorter(graph).prepare()


def test_a_field_of_the_runtime_or_the_link_is_changed_only_by_its_own_script():
    fields = {
        name
        for file, code in CODE.items()
        if layer_of(file) in ("runtime", "link")
        for name in re.findall(r"(?m)^(?:static )?var (\w+)", code)
    }
    changes = [
        f"{file.relative_to(ROOT)} changes {owner}.{name}"
        for file, code in CODE.items()
        if layer_of(file) in ("inspector", "link", "sandbox", "nodes", "runtime")
        for owner, name in re.findall(rf"(\w+)\]?\.(\w+)(?:{CHANGE})", code)
        # A node is the game's controller, whose properties the addon sets for it.
        if name in fields and owner not in ("node", "rng")
    ]
    assert "began_at" in fields
    assert changes == []
