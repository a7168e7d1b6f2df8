"""Commands that set up Godot and its projects."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from gdrl.bridge import versions
from gdrl.bridge.errors import ConfigError
from gdrl.bridge.shell import command
from gdrl.cli import discovering, events, options, terminal
from gdrl.cli.activity import Activity

if TYPE_CHECKING:
    from gdrl.engine_plugin.godot.migration.migrate import Report

Project = Annotated[Path, Argument(help="The folder that holds project.godot.")]


def install_addon(
    project: Project,
    dry_run: Annotated[bool, Option("--dry-run", help="Says what it would do.")] = False,
) -> None:
    """Add the gdrl addon to a Godot project, update it, or replace Godot RL Agents' with it."""
    from gdrl.engine_plugin.godot import addon
    from gdrl.engine_plugin.godot.migration import migrate

    folder, next_step = addon.project_folder(project), "To train:"
    if migrate.is_needed(folder):
        _show_migration(migrate.migrate(folder, dry_run), folder, dry_run)
    elif dry_run:
        terminal.say(f"Would put the addon in {folder / 'addons' / 'gdrl'}, and enable it.")
    else:
        terminal.say(f"The addon is in {addon.install(project)}, and is enabled.")
        terminal.say(
            "To write an agent for the game: " + command("gdrl", "new", "--agent", project)
        )
        next_step = "With a Sync node and an AIController2D or AIController3D in the scene, run:"
    if not dry_run:
        addon.remember_python(folder)
        terminal.say("If the project is open, choose Project > Reload Current Project.")
        terminal.say(f"{next_step}\n  " + command("gdrl", "train", "--env-path", project))


def zip_addon(
    output: Annotated[
        Path | None, Option("--output", "-o", help="The file to write, if not gdrl-VERSION.zip.")
    ] = None,
) -> None:
    """Write the addon as a zip for Godot's Asset Library."""
    from gdrl.engine_plugin.godot import asset_zip

    name = f"gdrl-{versions.installed()}.zip"
    output = output / name if output and output.is_dir() else output or Path(name)
    if output.suffix.lower() != ".zip":
        raise ConfigError(f"{output} should end in .zip, or be a folder that exists.")
    asset_zip.write(output)
    terminal.say(f"Wrote {output}. In Godot, open it with AssetLib > Import.")


def _show_migration(report: Report, folder: Path, dry_run: bool) -> None:
    from gdrl.engine_plugin.godot.migration.edits import BACKUP

    verb = "Would replace" if dry_run else "Replaced"
    terminal.say(f"{verb} the Godot RL Agents addon with gdrl's.", "bold")
    terminal.facts({"changed files": ", ".join(report.changed), "originals": folder / BACKUP})
    for title, wanted in (("Notes:", False), ("Not carried over:", True)):
        if notes := [note for note in report.notes if note.is_problem == wanted]:
            terminal.say(title, "bold yellow" if wanted else "bold")
            terminal.say("\n".join(f"  {note}" for note in notes))
    if dry_run:
        terminal.say("Nothing was changed. The real run also has Godot load every script.")


def build(
    project: Project,
    output: Annotated[
        Path | None, Option("--output", "-o", help="The build to write, if not in this folder.")
    ] = None,
    release: Annotated[
        bool, Option("--release", help="A release build, for players. It takes no trainer.")
    ] = False,
    for_training: Annotated[
        bool,
        Option(
            "--for-training",
            help="With --release: it takes a trainer. That is fastest, but hides script errors.",
        ),
    ] = False,
) -> None:
    """Export a project for this machine. It needs no export preset."""
    from gdrl.engine_plugin.godot import export

    output = output or Path(f"build{export.build_suffix()}")
    with Activity("Exporting"):
        built = export.build(project, output, release, for_training)
    if release and not for_training:
        terminal.say(f"Exported {built}, for players. It takes no trainer.")
        terminal.say("For a release build that trains, add --for-training.")
    else:
        terminal.say(f"Exported {built}. To train it:")
        terminal.say("  " + command("gdrl", "train", "--env-path", built))


def install_godot(
    mirror: Annotated[
        str | None, Option(metavar="URL", help="A copy of the official release's files.")
    ] = None,
    version: Annotated[
        str | None, Option(metavar="4.N", help="That official release, beside any other.")
    ] = None,
) -> None:
    """Put Godot and its export templates into gdrl's cache."""
    from gdrl.bridge.process import godot
    from gdrl.engine_plugin.godot.install import install

    with Activity("Installing Godot"):
        editor = install(mirror, version)
    terminal.say(f"Godot {godot.version_of(editor)} is at {editor}")
    if not version and (preferred := godot.find_editor()) != editor.absolute():
        terminal.say(
            f"gdrl still prefers {preferred}. To change that, set GODOT to the path above."
        )


def examples() -> None:
    """List the example games."""
    from gdrl.envs import catalog

    terminal.facts({example.name: example.description for example in catalog.examples()})
    terminal.say("To train one: gdrl train --example chase")


def new(
    folder: Annotated[
        Path, Argument(metavar="DIR", help="A new or empty folder. With --agent, your project.")
    ],
    example: options.Example = None,
    agent: Annotated[
        bool, Option("--agent", help="Adds a bot's scene and script to an existing game.")
    ] = False,
    scene: Annotated[
        str | None, Option(metavar="PATH", help="With --agent: the level that the bot plays.")
    ] = None,
    bot: options.Bot = None,
) -> None:
    """Add a bot to your game, make a small Godot project to start from, or copy an example."""
    from gdrl.bridge.process import godot
    from gdrl.engine_plugin.godot import addon
    from gdrl.envs import catalog

    if agent and example:
        raise ConfigError(
            "--agent is for a game of your own, and --example copies ours.\nKeep one."
        )
    if agent:
        _add_agent(folder, scene, bot)
        return
    if scene or bot:
        flag = "--scene names the level" if scene else "--bot describes the game"
        raise ConfigError(f"{flag} for --agent.\nAdd --agent, or leave it out.")
    chosen = catalog.example(example) if example else None
    train = ("gdrl", "train", "--config", folder / "ppo.yaml")
    if isinstance(chosen, catalog.EmulatorExample):
        terminal.say(f"Made {chosen.copy_to(addon.empty_folder(folder))}. To train it:")
        terminal.say("  " + command(*train, "--env-path", folder / catalog.PROFILE))
        return
    terminal.say(f"Made {addon.new_project(folder, chosen.folder if chosen else addon.STARTER)}")
    addon.remember_python(folder)
    editor = godot.find_editor() if godot.can_find_editor() else None
    terminal.facts(
        {
            "open it": command(editor, "-e", "--path", folder) if editor else "gdrl godot install",
            "train on Play": command(*train),
            "or with no editor": command(*train, "--env-path", folder),
        }
    )


def _add_agent(project: Path, scene: str | None, bot: Path | None) -> None:
    from gdrl.engine_plugin.godot import addon
    from gdrl.envs.catalog import SCENE
    from gdrl.training.config.sources import combine
    from gdrl.training.discovery import agent_files

    folder = addon.project_folder(project)
    agent_files.require_unwritten(folder)
    flags = options.sources(None, None, env_path=folder, scene=scene, bot=bot)
    found = discovering.found_for(combine(flags))
    addon.install(folder)
    addon.remember_python(folder)
    agent_files.write(folder, found.description, found.root, found.tick_rate)
    events.emit("result", scene=f"res://{SCENE}", script=f"res://{agent_files.SCRIPT}")
    discovering.show(found)
    terminal.say(f"Wrote {folder / SCENE} and {folder / agent_files.SCRIPT} from that.", "bold")
    terminal.say(f"Read {agent_files.SCRIPT}, and change what you like. Then run:")
    scene_file = (project.parent if project.is_file() else project) / SCENE
    for verb in ("check", "train"):
        terminal.say("  " + command("gdrl", verb, "--env-path", scene_file))
