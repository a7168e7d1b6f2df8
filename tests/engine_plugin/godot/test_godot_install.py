"""Installing the official release, from a stand-in for its server."""

import functools
import hashlib
import http.server
import os
import sys
import threading
import zipfile

import pytest
from support import gdrl

from gdrl.engine_plugin.godot.export import architecture
from gdrl.engine_plugin.godot.official import VERSION

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="its editor is a shell script")

PROGRAM = f"Godot_v{VERSION}_linux.{architecture()}"
TEMPLATES = f"Godot_v{VERSION}_export_templates.tpz"


@pytest.fixture
def release(tmp_path):
    folder = tmp_path / "release"
    folder.mkdir()
    with zipfile.ZipFile(folder / f"{PROGRAM}.zip", "w") as archive:
        archive.writestr(PROGRAM, "#!/bin/sh\necho 4.6.3.stable.official.0123abc\n")
    with zipfile.ZipFile(folder / TEMPLATES, "w") as archive:
        for name in (f"linux_debug.{architecture()}", "android_debug.apk"):
            archive.writestr(f"templates/{name}", name)
    sums = [f"{hashlib.sha512(f.read_bytes()).hexdigest()}  {f.name}\n" for f in folder.iterdir()]
    (folder / "SHA512-SUMS.txt").write_text("".join(sums))
    return folder


@pytest.fixture
def install(release, tmp_path):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=release)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        variables = {"GDRL_CACHE": str(tmp_path / "cache"), "GODOT": "", "no_proxy": "127.0.0.1"}
        words = ["godot", "install", "--mirror", f"http://127.0.0.1:{server.server_port}"]
        yield functools.partial(gdrl, *words, env=os.environ | variables)
        server.shutdown()


def test_the_editor_and_this_systems_templates_land_in_the_cache_once(install, release, tmp_path):
    assert "Godot 4.6.3.stable is at" in install()
    templates = tmp_path / "cache/godot/editor_data/export_templates/4.6.3.stable"
    assert [file.name for file in templates.iterdir()] == [f"linux_debug.{architecture()}"]
    (release / TEMPLATES).unlink()
    assert "Godot 4.6.3.stable is at" in install()


def test_a_version_that_is_asked_for_gets_a_folder_of_its_own(install, tmp_path):
    assert "godot-4.6.3" in install("--version", "4.6.3")
    assert not (tmp_path / "cache" / "godot").exists()
    assert "4.5 or later" in install("--version", "../4.4", code=1)


@pytest.mark.parametrize("name", [f"{PROGRAM}.zip", TEMPLATES])
def test_a_damaged_or_missing_download_installs_nothing(install, release, tmp_path, name):
    (release / name).write_bytes((release / name).read_bytes()[:-1])
    assert "does not match its published checksum" in install(code=1)
    (release / name).unlink()
    assert "Cannot download" in install(code=1)
    assert not (tmp_path / "cache" / "godot").exists()
