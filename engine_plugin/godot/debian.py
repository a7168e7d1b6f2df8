"""Unpacks Godot and its libraries from Debian's packages, without root rights.

Debian 12 and 13 have only Godot 3, so the packages come from a later suite, through the system's
own mirror and keyring. The programs are then pointed at that suite's loader and libraries.
"""

from __future__ import annotations

import getpass
import logging
import os
import platform
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from gdrl.bridge.errors import LaunchError
from gdrl.bridge.process import godot
from gdrl.engine_plugin.godot.export import architecture

SUITE = "forky"
_KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
_PACKAGES = ["godot", "godot-template-debug", "godot-template-release", "patchelf"]
# Godot loads these when it opens a window, so its package does not require them.
_GRAPHICS = ["libgl1", "libglx-mesa0", "libgl1-mesa-dri"]

log = logging.getLogger("gdrl")


def is_this_system() -> bool:
    return (
        sys.platform == "linux"
        and shutil.which("apt-get") is not None
        and platform.freedesktop_os_release().get("ID") == "debian"
    )


def unpack(folder: Path, templates: Path) -> None:
    root = folder / "debian"
    log.info("Downloading Godot and its libraries from Debian %s", SUITE)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        for package in _download(Path(scratch)):
            _run("dpkg", "--extract", package, root)
    (libraries,) = root.glob("usr/lib/*-linux-gnu")
    loader = next(libraries.glob("ld-linux*.so.*"))
    patchelf = (loader, "--library-path", libraries, root / "usr/bin/patchelf")
    # A library with a search path of its own would ignore the program's.
    for library in (*libraries.glob("libpulse*"), *libraries.glob("libLLVM*")):
        if library.is_file() and not library.is_symlink():
            _run(*patchelf, "--remove-rpath", library)
    search = f"{libraries}:{libraries / 'pulseaudio'}"
    for name, place in {
        "godot": godot.cached_editor(),
        "godot-template-debug": templates / f"linux_debug.{architecture()}",
        "godot-template-release": templates / f"linux_release.{architecture()}",
    }.items():
        program = root / "usr/bin" / name
        # Unlike RUNPATH, the RPATH that this forces also covers what libraries load.
        rpath = ("--force-rpath", "--set-rpath", search)
        _run(*patchelf, "--set-interpreter", loader, *rpath, program)
        program.rename(place)


def _download(scratch: Path) -> list[Path]:
    """Runs apt on a private state in which nothing is installed, so it fetches every dependency."""
    known = _run("apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)").split()
    mirror = next((uri for uri in known if "security" not in uri and "debian" in uri), None)
    if mirror is None:
        raise LaunchError(
            "apt has no Debian mirror among its sources.\n"
            "Add one, or install Godot 4 yourself and set GODOT to its path."
        )
    suite = os.environ.get("GDRL_DEBIAN_SUITE", SUITE)
    (scratch / "sources.list").write_text(f"deb [signed-by={_KEYRING}] {mirror} {suite} main\n")
    (scratch / "status").touch()
    for folder in ("lists/partial", "cache/archives/partial", "sources.list.d"):
        (scratch / folder).mkdir(parents=True)
    settings = {
        "Dir::Etc::SourceList": scratch / "sources.list",
        "Dir::Etc::SourceParts": scratch / "sources.list.d",
        "Dir::State::Lists": scratch / "lists",
        "Dir::State::status": scratch / "status",
        "Dir::Cache": scratch / "cache",
        "APT::Sandbox::User": getpass.getuser(),
        "APT::Update::Error-Mode": "any",
        "Acquire::Retries": 3,
    }
    apt = ["apt-get", "-qq", *(f"-o{name}={value}" for name, value in settings.items())]
    _run(*apt, "update")
    packages = _PACKAGES + _GRAPHICS
    _run(*apt, "install", "-y", "--download-only", "--no-install-recommends", *packages)
    return sorted(scratch.glob("cache/archives/*.deb"))


def _run(*command: str | Path) -> str:
    try:
        return subprocess.run(
            command,
            check=True,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=3600,
        ).stdout
    except (OSError, subprocess.SubprocessError) as error:
        detail = getattr(error, "stderr", None) or error
        raise LaunchError(
            f"Could not get Godot from Debian:\n{str(detail).strip()[-1500:]}\n"
            "Install Godot 4 yourself, and set GODOT to its path."
        ) from None
