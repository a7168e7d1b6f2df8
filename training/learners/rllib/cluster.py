"""Starts Ray on this machine or joins a cluster, and carries the build to its nodes."""

from __future__ import annotations

import contextlib
import hashlib
import io
import logging
import os
import signal
import socket
import tarfile
import tempfile
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from filelock import FileLock

from gdrl.bridge.errors import ConfigError
from gdrl.bridge.process import godot
from gdrl.bridge.process.launcher import runs_in_godot
from gdrl.engine_plugin.godot import export
from gdrl.training.config.schema import Config

_LIBRARIES = (".so", ".dll", ".dylib")


def start(config: Config) -> int | None:
    """Starts Ray, or joins a cluster and returns how many games that will run."""
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    import ray

    logging.getLogger("ray.rllib").setLevel(logging.ERROR)
    quiet: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}
    if config.ray_address is None:
        if not ray.is_initialized():
            # Otherwise Ray finds its own address by routing towards a public one. Its processes
            # read the variable, but this one may have imported Ray already.
            os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
            ray._private.ray_constants.ENABLE_RAY_CLUSTER = False
            with _keeping_signals(), _home_of_a_local_cluster():
                ray.init(
                    "local",
                    num_cpus=0,
                    include_dashboard=False,
                    object_store_memory=1 << 29,
                    **quiet,
                )
        return None
    _require_listener(config.ray_address)
    try:
        with _keeping_signals():
            ray.init(config.ray_address, **quiet)
    except (ConnectionError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
        raise ConfigError(f"Cannot join the Ray cluster at {config.ray_address}: {error}") from None
    free = int(ray.available_resources().get("CPU", 0))
    # One spare CPU gives a lost runner somewhere to go.
    instances = config.env.instances or max(1, free - 1)
    if instances > free:
        raise ConfigError(
            f"{instances} game instances need a CPU each, and the cluster has {free} free.\n"
            "Lower --instances, or add nodes."
        )
    return instances


def _require_listener(address: str) -> None:
    """Refuses a dead address at once, where Ray would retry for minutes."""
    if address == "auto":
        return
    host, _, port = address.rpartition(":")
    try:
        socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
    except (OSError, ValueError, OverflowError):
        raise ConfigError(
            f"No Ray cluster answers at {address}.\n"
            "Give the HOST:PORT that `ray start --head` printed, and run gdrl on one of its nodes."
        ) from None


@contextlib.contextmanager
def _home_of_a_local_cluster() -> Iterator[None]:
    """Ray asks cloud metadata services where it runs, unless a file in the home folder says."""
    home = godot.cache_folder() / "ray_home"
    home.mkdir(parents=True, exist_ok=True)
    if not (marker := home / "ray_bootstrap_config.yaml").exists():
        marker.write_text("provider: {type: local}\n")
    before = dict(os.environ)
    os.environ.update(HOME=str(home), USERPROFILE=str(home))
    try:
        yield
    finally:
        for name in ("HOME", "USERPROFILE"):
            del os.environ[name]
            os.environ.update({name: before[name]} if name in before else {})


@contextlib.contextmanager
def _keeping_signals() -> Iterator[None]:
    """Puts our SIGTERM handler back, since Ray's would exit with no checkpoint."""
    handler = signal.getsignal(signal.SIGTERM)
    try:
        yield
    finally:
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, handler)


@dataclass(frozen=True)
class BuildArchive:
    """A build in Ray's object store."""

    name: str
    digest: str
    archive: Any

    @classmethod
    def of(cls, game: Path) -> BuildArchive | None:
        """Packs a Godot game. None for a script or a profile, which each node must have."""
        import ray

        if not runs_in_godot(game):
            return None
        with tempfile.TemporaryDirectory() as scratch:
            if game.name == "project.godot" or (game / "project.godot").exists():
                game = export.build(game, Path(scratch, f"game{export.build_suffix()}"))
            content = io.BytesIO()
            with tarfile.open(fileobj=content, mode="w", dereference=True) as archive:
                for file in sorted(game.parent.iterdir()):
                    dotnet = file.name.startswith("data_") and file.is_dir()
                    if (
                        file in (game, game.with_suffix(".pck"))
                        or file.suffix in _LIBRARIES
                        or dotnet
                    ):
                        archive.add(file, file.name)
        packed = content.getvalue()
        return cls(game.name, hashlib.sha256(packed).hexdigest()[:16], ray.put(packed))

    def unpack(self) -> Path:
        """Returns the build in this node's cache, unpacked once for all of its runners."""
        import ray

        folder = godot.cache_folder() / "builds" / self.digest
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / ".lock"):
            if not (folder / ".complete").exists():
                with tarfile.open(fileobj=io.BytesIO(ray.get(self.archive))) as archive:
                    archive.extractall(folder, filter="data")
                (folder / ".complete").touch()
        return folder / self.name

    def __deepcopy__(self, _memo: object) -> Self:
        return self
