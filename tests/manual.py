"""Reads the manual's code blocks.

A block of type `sh` is run by a test, with training cut short. One of type `console` needs a
person, the network or another machine, so only its flags are checked. No guide has one of those.
"""

import re
import shlex

from ruamel.yaml import YAML
from support import ROOT

PAGES = {page.stem: page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
_SHORT = {
    "train": ["--timesteps=1", "--instances=1"],
    "sweep": ["--timesteps=600", "--instances=1", "--trials=2"],
    "playtest": ["--steps=2500", "--no-clips"],
    "check": ["--steps=20"],
    "eval": ["--episodes=2"],
}


def shortened(words):
    """Adds flags that cut a command short. They come last, and so win over its own."""
    flags = ["--trials=3"] if words[0] == "sweep" and "--resume" in words else _SHORT.get(words[0])
    return [*words, *(flags or ())]


def text_of(page):
    return PAGES[page].read_text(encoding="utf-8")


def blocks(page, kind):
    return re.findall(rf"(?s)```{kind}\n(.*?)```", text_of(page))


def having(kind, *but):
    return [page for page in PAGES if blocks(page, kind) and page not in but]


def commands(page, kind):
    return [shlex.split(line, comments=True) for line in "".join(blocks(page, kind)).splitlines()]


def guides():
    (listed,) = (
        own["Guides"] for own in YAML().load(ROOT / "mkdocs.yml")["nav"] if "Guides" in own
    )
    return [name.removesuffix(".md") for name in listed]
