"""Downloads Godot's official release, and verifies its checksums."""

from __future__ import annotations

import hashlib
import http.client
import logging
import shutil
import ssl
import sys
import tempfile
import urllib.request
import zipfile
from pathlib import Path

import truststore

from gdrl.bridge.errors import LaunchError
from gdrl.bridge.process import godot
from gdrl.engine_plugin.godot.export import architecture

VERSION = "4.6.3-stable"
RELEASES = "https://github.com/godotengine/godot/releases/download"

log = logging.getLogger("gdrl")


def unpack(folder: Path, templates: Path, mirror: str | None, version: str) -> None:
    arch, release = architecture(), mirror or f"{RELEASES}/{version}"
    flavour, wanted = {
        "win32": ("win64.exe" if arch == "x86_64" else "windows_arm64.exe", f"windows_*_{arch}*"),
        "darwin": ("macos.universal", "macos.zip"),
    }.get(sys.platform, (f"linux.{arch}", f"linux_*.{arch}"))
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        listing = _download(release, "SHA512-SUMS.txt", Path(scratch)).read_text(errors="replace")
        sums = {line.split()[-1]: line.split()[0] for line in listing.splitlines() if line.strip()}

        def fetch(name: str) -> zipfile.ZipFile:
            return zipfile.ZipFile(_verified(_download(release, name, Path(scratch)), sums))

        program = f"Godot_v{version}_{flavour}"
        with fetch(f"{program}.zip") as archive:
            archive.extractall(folder)
        if sys.platform != "darwin":
            (folder / program).rename(godot.cached_editor(folder))
        godot.cached_editor(folder).chmod(0o755)
        with fetch(f"Godot_v{version}_export_templates.tpz") as archive:
            for member in map(Path, archive.namelist()):
                if member.match(wanted):
                    extracted = archive.extract(member.as_posix(), scratch)
                    shutil.move(extracted, templates / member.name)


def _download(release: str, name: str, folder: Path) -> Path:
    address, file = f"{release.rstrip('/')}/{name}", folder / name
    # Python from python.org has no root certificates of its own on macOS.
    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        with (
            urllib.request.urlopen(address, timeout=60, context=context) as response,
            file.open("wb") as output,
        ):
            if (size := response.length or 0) > 1e6:
                log.info("Downloading %s (%.0f MB)", name, size / 1e6)
            shutil.copyfileobj(response, output)
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise LaunchError(
            f"Cannot download {address}: {error}\n"
            "Check the connection, or install Godot 4 yourself and set GODOT to its path."
        ) from None
    return file


def _verified(file: Path, sums: dict[str, str]) -> Path:
    with file.open("rb") as content:
        if hashlib.file_digest(content, "sha512").hexdigest() != sums.get(file.name):
            raise LaunchError(
                f"{file.name} does not match its published checksum, so nothing was installed.\n"
                "The download may have been cut short: try again."
            )
    return file
