"""Trains a game that runs in a second network namespace. Run it in an empty one.

remote_game.py GAME
"""

import contextlib
import json
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from support import GDRL, wait_until

HOST = "10.9.0.1"
assert [name for _, name in socket.if_nameindex() if name.startswith(("e", "w"))] == []

with contextlib.ExitStack() as cleanup:

    def start(*words, **options):
        process = cleanup.enter_context(subprocess.Popen(words, **options))
        cleanup.callback(process.kill)
        return process

    def play(token, **options):
        setup = {"Sync": {"host": HOST}, "params": {"agents": 16, "reset_after": 6}}
        variables = os.environ | {"LAB": json.dumps(setup), "GDRL_TOKEN": token}
        return start(*over_there, sys.argv[1], "--headless", env=variables, **options)

    far = start("unshare", "--net", "sleep", "300").pid
    wait_until(lambda: os.readlink(f"/proc/{far}/ns/net") != os.readlink("/proc/self/ns/net"))
    over_there = ["nsenter", f"--net=/proc/{far}/ns/net"]
    subprocess.check_call(f"ip link add near type veth peer name far netns {far}".split())
    for place, device, address in (([], "near", HOST), (over_there, "far", "10.9.0.2")):
        subprocess.check_call([*place, "ip", "address", "add", f"{address}/24", "dev", device])
        subprocess.check_call([*place, "ip", "link", "set", device, "up"])

    job = ["--host", "0.0.0.0", "--token", "sesame", "--timesteps", "5e3", "--run-dir", "run"]
    trainer = start(*GDRL, "train", *job, stderr=subprocess.STDOUT)
    impostor = play("guess", stdout=subprocess.PIPE, text=True)
    assert any("not connected: its token" in line for line in impostor.stdout)
    cleanup.enter_context(socket.create_connection(("127.0.0.1", 11008)))
    play("sesame", stdout=subprocess.DEVNULL)
    while trainer.poll() is None:
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", 11008)) as web:
            web.sendall(b"GET / HTTP/1.1\r\n\r\n")
            time.sleep(0.2)
sys.exit(trainer.returncode)
