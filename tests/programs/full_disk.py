"""Fills a small disk under a trainer, and copies what is left of its run.

full_disk.py DISK COPY COMMAND...
"""

import contextlib
import shutil
import subprocess
import sys
import time
from pathlib import Path

disk, copy, *command = sys.argv[1:]
with subprocess.Popen(command) as trainer:
    while trainer.poll() is None:
        time.sleep(0.01)
        if len(list(Path(disk).glob("run/checkpoints/step-*"))) >= 5:
            with contextlib.suppress(OSError), Path(disk, "filler").open("ab") as filler:
                filler.write(bytes(16 << 20))
shutil.copytree(Path(disk, "run"), copy)
sys.exit(trainer.returncode)
