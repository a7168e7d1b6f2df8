"""The manual's commands and snippets. Other tests follow the two guides.

A block of type `sh` is run, with training cut short. One of type `console` needs a person, the
network or another machine, so its flags are only checked.
"""

import re
import shlex
import shutil

import pytest
import typer
from support import GAMES, ROOT, emulator_example, gdrl, need, slow

from gdrl.bridge.process import godot
from gdrl.cli.main import app
from gdrl.engine_plugin.emulators import loading
from gdrl.envs import catalog
from gdrl.training.config import sources as config_sources
from gdrl.wrappers.gym import GameEnv

PAGES = {page.stem: page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
SHORT = ["--timesteps=1", "--instances=1", "--set=hyperparameters.n_steps=32"]
SLOW = ("emulators", "reproducibility", "troubleshooting")


def blocks(page, kind):
    return re.findall(rf"(?s)```{kind}\n(.*?)```", PAGES[page].read_text(encoding="utf-8"))


def having(kind, *but):
    return [page for page in PAGES if blocks(page, kind) and page not in but]


def commands(page, kind):
    return [shlex.split(line, comments=True) for line in "".join(blocks(page, kind)).splitlines()]


@pytest.mark.parametrize("page", [*having("sh", "tutorial", "add-a-bot", *SLOW), *map(slow, SLOW)])
def test_a_pages_commands_run(editor, tmp_path, monkeypatch, page):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "minari"))
    if page == "emulators":
        emulator_example("mame")
    elif page == "reproducibility":
        need("Xvfb")
    shutil.copytree(GAMES / "old", tmp_path / "my_game")
    (tmp_path / "ppo.yaml").write_text("".join(blocks("config", "yaml")))
    (tmp_path / "cart_pole.py").write_text("".join(blocks("plugins", "python")))
    for program, *words in commands(page, "sh"):
        assert program == "gdrl"
        gdrl(*words, *(SHORT if words[0] == "train" else ()), cwd=tmp_path)


@pytest.mark.parametrize("page", PAGES)
def test_every_command_that_a_page_names_has_those_flags(page):
    quoted = re.findall(r"`(gdrl [^`]+)`", PAGES[page].read_text(encoding="utf-8"))
    for words in [*commands(page, "console"), *map(str.split, quoted)]:
        if words[0] != "gdrl" or words[1] == "COMMAND":
            continue
        command, words = typer.main.get_command(app), words[1:]
        while words and words[0] in getattr(command, "commands", ()):
            command, words = command.commands[words[0]], words[1:]
        known = {flag for option in command.params for flag in option.opts} | {"--help", "--events"}
        assert {word for word in words if word.startswith("-")} <= known, words
        assert not hasattr(command, "commands") or words[0] in known, words


@pytest.mark.parametrize("page", having("yaml", "emulators"))
def test_a_pages_configs_load(tmp_path, page):
    for block in blocks(page, "yaml"):
        (file := tmp_path / "config.yaml").write_text(block)
        source = config_sources.from_file(file)
        assert source.values.keys() <= config_sources.combine([source]).model_fields_set


def test_the_profile_plays(tmp_path):
    shutil.copy(emulator_example("mame").with_name("duel.nes"), tmp_path)
    (profile := tmp_path / "game.yaml").write_text(*blocks("emulators", "yaml"))
    game = loading.open_game(profile, None, set())
    try:
        assert game.reset(seed=0, options=None)[1] == {"mode": 1, "health": 16, "rival_health": 16}
    finally:
        game.close()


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
    for page in having("gdscript", "tutorial"):
        (project / "made.gd").write_text(
            "\n".join(["extends AIController2D", *blocks(page, "gdscript")])
        )
        done = godot.run_editor(editor, ["--path", project, "--check-only", "--script", "made.gd"])
        assert done.returncode == 0, done.stdout


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    text = PAGES[page].read_text(encoding="utf-8")
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = PAGES[page].parent / name if name else PAGES[page]
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
