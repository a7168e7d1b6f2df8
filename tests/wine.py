"""Runs pytest under the Windows build of Python, in Wine. `python dev.py wine` starts this.

gdrl is installed as a user without a clone would do it: Windows' pip puts the wheel of the addon's
zip into a virtual environment. There is no Windows Godot, so the tests that need one are skipped.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from gdrl.engine_plugin.godot import asset_zip

ROOT = Path(__file__).parents[1]
HOME = Path(sys.prefix, "wine")
DRIVE = HOME / "prefix" / "drive_c"
#: A space and an accent, as in many people's home folders.
USER = "Zoë Smith"
PYTHON = rf"C:\{USER}\venv\Scripts\python.exe"
PROGRAMS = "wine", "micromamba", "x86_64-w64-mingw32-ld"
PACKAGES = "hypothesis", "pytest", "pytest-timeout", "pytest-xdist"
EXTRAS = "minari,rllib,sweep,video"
VARIABLES = {
    "WINEPREFIX": str(DRIVE.parent),
    "WINEDEBUG": "-all",
    # No prompts to download Mono and Gecko. NumPy needs the C runtime that comes with Python.
    "WINEDLLOVERRIDES": "mscoree,mshtml,winedbg.exe=;ucrtbase=n,b",
    # torch's OpenMP would ask for a function that Wine 8 lacks.
    "KMP_AFFINITY": "disabled",
    # A missing Godot is a skip here.
    "CI": "false",
}


def wine(*words, check=True):
    """Windows' Python needs plain pipes for its standard streams, so the output is passed on."""
    with subprocess.Popen(
        ["wine", *words],
        cwd=ROOT,
        env=os.environ | VARIABLES,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    ) as process:
        for line in process.stdout:
            print(line.decode("cp1252", "replace").rstrip(), flush=True)
    if check and process.returncode:
        sys.exit(process.returncode)
    return process.returncode


def add_random_library():
    """Extensions in Rust, such as pydantic's, import one function that Wine 8 keeps elsewhere."""
    library = DRIVE / "windows" / "system32" / "bcryptprimitives.dll"
    if not library.exists():
        (exports := HOME / "exports.def").write_text(
            "EXPORTS ProcessPrng=advapi32.SystemFunction036"
        )
        subprocess.check_call([PROGRAMS[-1], "--shared", "--entry=0", exports, "-o", library])


def make_environment():
    print(f"Making {HOME}. This takes a few minutes.", flush=True)
    shutil.rmtree(HOME, ignore_errors=True)
    create = ["micromamba", "create", "--yes", "--quiet", "--prefix", HOME / "python"]
    subprocess.check_call([*create, "--platform=win-64", "--channel=conda-forge", "python=3.11"])
    wine("wineboot", "--init")
    add_random_library()
    wine(HOME / "python" / "python.exe", "-m", "venv", rf"C:\{USER}\venv")
    (DRIVE / USER / "temp").mkdir()


def install_gdrl():
    with tempfile.TemporaryDirectory(dir=HOME) as scratch:
        asset_zip.write(archive := Path(scratch, "addon.zip"))
        with zipfile.ZipFile(archive) as files:
            (name,) = (own for own in files.namelist() if own.endswith(".whl"))
            wheel = os.path.relpath(files.extract(name, scratch), ROOT)
        pip = [PYTHON, "-m", "pip", "install", "--quiet", "--no-compile", "-c", "constraints.txt"]
        wine(*pip, "--force-reinstall", "--no-deps", wheel)
        wine(*pip, f"{wheel}[{EXTRAS}]", *PACKAGES)


if __name__ == "__main__":
    if not all(map(shutil.which, PROGRAMS)):
        sys.exit("Install micromamba, and Debian's wine, wine64 and binutils-mingw-w64-x86-64.")
    if not (DRIVE / USER / "temp").exists():
        make_environment()
    install_gdrl()
    temp = rf"--basetemp=C:\{USER}\temp"
    sys.exit(wine(PYTHON, "-m", "pytest", temp, "-n2", "--color=no", *sys.argv[1:], check=False))
