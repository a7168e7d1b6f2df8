"""What can be checked of every page of the manual: its flags, configs, code and links."""

import re

import pytest
import typer
from manual import PAGES, blocks, commands, having, text_of

from gdrl.bridge.process import godot
from gdrl.cli.main import app
from gdrl.envs import catalog
from gdrl.training.config import sources as config_sources
from gdrl.wrappers.gym import GameEnv


@pytest.mark.parametrize("page", PAGES)
def test_every_command_that_a_page_names_has_those_flags(page):
    quoted = re.findall(r"`(gdrl [^`]+)`", text_of(page))
    for words in [*commands(page, "console"), *map(str.split, quoted)]:
        if words[0] != "gdrl" or words[1] == "COMMAND":
            continue
        command, words = typer.main.get_command(app), words[1:]
        while words and words[0] in getattr(command, "commands", ()):
            command, words = command.commands[words[0]], words[1:]
        known = {flag for option in command.params for flag in option.opts} | {"--help", "--events"}
        assert {word for word in words if word.startswith("-")} <= known, words
        assert not hasattr(command, "commands") or words[0] in known, words


@pytest.mark.parametrize("page", having("yaml", "emulators", "experiments"))
def test_a_pages_configs_load(tmp_path, page):
    for block in blocks(page, "yaml"):
        (file := tmp_path / "config.yaml").write_text(block)
        source = config_sources.from_file(file)
        assert source.values.keys() <= config_sources.combine([source]).model_fields_set


@pytest.mark.parametrize("page", having("python", "plugins"))
def test_a_pages_python_runs(editor, tmp_path, monkeypatch, page):
    monkeypatch.chdir(tmp_path)
    chase = catalog.example("chase").runnable()
    with GameEnv(chase) as env:
        env.reset()
        for block in blocks(page, "python"):
            code = re.sub(r'"[/\w]+\.x86_64"', "build", block).replace("100_000", "1")
            exec(code, {"env": env, "build": str(chase)})


def test_gdscript_snippets_compile(editor, project):
    snippets = [own for page in having("gdscript", "tutorial") for own in blocks(page, "gdscript")]
    for number, snippet in enumerate(snippets):
        (project / f"made_{number}.gd").write_text(f"extends AIController2D\n{snippet}")
    loads = [f'const S{number} = preload("made_{number}.gd")' for number in range(len(snippets))]
    (project / "made.gd").write_text("\n".join(loads))
    done = godot.run_editor(editor, ["--path", project, "--check-only", "--script", "made.gd"])
    assert done.returncode == 0 and "SCRIPT ERROR" not in done.stdout, done.stdout


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    text = text_of(page)
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = PAGES[page].parent / name if name else PAGES[page]
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
