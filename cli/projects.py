"""Commands that set up Godot and its projects."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from gdrl.cli import options, terminal
from gdrl.cli.terminal import command

Project = Annotated[Path, Argument(help="The folder that holds project.godot.")]


def install_addon(project: Project) -> None:
    """Add the gdrl addon to a Godot project, or update it."""
    from gdrl.engine_plugin.godot import addon

    terminal.say(f"The addon is in {addon.install(project)}, and is enabled.")
    terminal.say("If the project is open, choose Project > Reload Current Project.")
    terminal.say("Add a Sync node and an AIController2D or AIController3D to the scene, then run:")
    terminal.say("  " + command("gdrl", "train", "--env-path", project))


def build(
    project: Project,
    output: Annotated[
        Path | None, Option("--output", "-o", help="The build to write, if not in this folder.")
    ] = None,
    release: Annotated[
        bool, Option("--release", help="A release build: faster, but it hides script errors.")
    ] = False,
) -> None:
    """Export a project for this machine. It needs no export preset."""
    from gdrl.engine_plugin.godot import export

    built = export.build(project, output or Path(f"build{export.build_suffix()}"), release)
    terminal.say(f"Exported {built}. To train it:")
    terminal.say("  " + command("gdrl", "train", "--env-path", built))


def install_godot(
    mirror: Annotated[
        str | None, Option(metavar="URL", help="A copy of the official release's files.")
    ] = None,
) -> None:
    """Put Godot and its export templates into gdrl's cache."""
    from gdrl.bridge import godot
    from gdrl.engine_plugin.godot.install import install

    editor = install(mirror)
    terminal.say(f"Godot {godot.version_of(editor)} is at {editor}")
    if (preferred := godot.find_editor()) != editor.absolute():
        terminal.say(
            f"gdrl still prefers {preferred}. To change that, set GODOT to the path above."
        )


def examples() -> None:
    """List the example games."""
    from gdrl.envs import catalog

    terminal.facts({example.name: example.description for example in catalog.examples()})
    terminal.say("To train one: gdrl train --example chase")


def new(
    folder: Annotated[Path, Argument(metavar="DIR", help="A new or empty folder.")],
    example: options.Example = None,
) -> None:
    """Make a small working Godot project to start from, or a copy of an example."""
    from gdrl.bridge import godot
    from gdrl.engine_plugin.godot import addon
    from gdrl.envs import catalog

    source = catalog.example(example).folder if example else addon.STARTER
    terminal.say(f"Made {addon.new_project(folder, source)}")
    train = ("gdrl", "train", "--config", folder / "ppo.yaml")
    editor = godot.find_editor() if godot.can_find_editor() else None
    terminal.facts(
        {
            "open it": command(editor, "-e", "--path", folder) if editor else "gdrl godot install",
            "train on Play": command(*train),
            "or with no editor": command(*train, "--env-path", folder),
        }
    )
