"""gdrl sends nothing, and writes only where it says."""

import os
import re
import subprocess
from collections import Counter

from support import GDRL, loopback_only, need, param_flags

CALLS = "connect,sendto,sendmsg,sendmmsg,open,openat,creat,mkdir,mkdirat,rename,renameat,renameat2"


def traced(words, folder, variables):
    """The calls of a command and all its children that reach the network or a file."""
    trace = [need("strace"), "-f", "--seccomp-bpf", "-y", "-e", f"trace={CALLS}", "-o", "trace"]
    command = [*loopback_only(), *trace, *GDRL, *map(str, words)]
    done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return (folder / "trace").read_text(errors="replace")


def test_no_command_reaches_past_loopback_or_leaves_a_file_elsewhere(lab, editor, tmp_path):
    home, scratch = tmp_path / "home", tmp_path / "scratch"
    home.mkdir(), scratch.mkdir()
    moved = "ORT_", "XDG_", "GDRL_CACHE"
    inherited = {name: own for name, own in os.environ.items() if not name.startswith(moved)}
    variables = inherited | {"HOME": str(home), "TMPDIR": str(scratch), "GODOT": str(editor)}
    game = ["--env-path", lab, *param_flags(case="guess", agents=16)]
    commands = [
        ["train", *game, "--run-dir", "run", "--timesteps", 1],
        ["eval", "run"],
        ["export", "run"],
        ["check", *game, "--steps", 10],
        ["doctor"],
    ]
    text = "".join(traced(words, tmp_path, variables) for words in commands)
    addresses = Counter(re.findall(r'(?:inet_addr\(|AF_INET6, )"([^"]+)"', text))
    assert addresses.total() > 3 and set(addresses) <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}
    assert "htons(53)" not in text and "resolv.conf" not in text
    changes = re.findall(r"^\d+ +(?:mkdir|rename|creat|open.*O_CREAT).*", text, re.M)
    paths = {tmp_path / re.findall(r'"([^"]*)"', line)[-1] for line in changes}
    assert tmp_path / "run" / "policy.onnx" in paths
    # The engine keeps the shaders of any game that it draws, as it does for `gdrl check`.
    shaders = home / ".local/share/godot/app_userdata/lab/shader_cache"
    allowed = [tmp_path / "run", home / ".cache" / "gdrl", shaders]
    left = {path for path in paths if path.is_file() and "__pycache__" not in path.parts}
    assert not {path for path in left if not any(map(path.is_relative_to, allowed))}
    assert not any(scratch.iterdir())
