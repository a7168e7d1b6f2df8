"""Builds the examples' ROMs from their source."""

from __future__ import annotations

import shutil
import subprocess
import tempfile
from pathlib import Path

from gdrl.bridge.errors import LaunchError

_MIPS = "mips-linux-gnu-"
#: For each ROM, the Debian package with its tools, and their commands.
RECIPES = {
    "duel.nes": ("cc65", ["cl65 -t none -O -C cartridge.cfg -o duel.nes console.s duel.c"]),
    "rally.z64": (
        "binutils-mips-linux-gnu",
        [
            f"{_MIPS}as -mabi=o64 -march=vr4300 rally.s -o rally.o",
            f"{_MIPS}objcopy -O binary -j .text rally.o rally.z64",
        ],
    ),
}


def build_in(folder: Path) -> None:
    """Builds each ROM whose source is there."""
    for rom, (package, commands) in RECIPES.items():
        if not any(folder.glob(f"{Path(rom).stem}.[cs]")):
            continue
        with tempfile.TemporaryDirectory() as scratch:
            shutil.copytree(folder, scratch, dirs_exist_ok=True)
            for words in map(str.split, commands):
                if not shutil.which(words[0]):
                    raise LaunchError(
                        f"This example's ROM is built from source, with {words[0]}.\n"
                        f"Run: sudo apt-get install {package}"
                    )
                done = subprocess.run(words, cwd=scratch, capture_output=True, text=True)
                if done.returncode:
                    raise LaunchError(f"{words[0]} could not build {rom}:\n{done.stderr[-1000:]}")
            shutil.copyfile(Path(scratch, rom), folder / rom)
