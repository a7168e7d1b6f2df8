"""Where a run keeps its files, and which run a command means."""

from __future__ import annotations

import contextlib
import glob
import itertools
import platform
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from filelock import FileLock, Timeout
from ruamel.yaml import YAML

from gdrl.bridge.errors import ConfigError
from gdrl.training.config.bot import Description
from gdrl.training.config.bot_file import BotFile
from gdrl.training.config.schema import Config
from gdrl.training.config.sources import read_bot
from gdrl.training.run.files import PARTIAL_FILES, append, atomic_write, discard

HOME = Path("runs")
_LOCK = ".lock"


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @property
    def config(self) -> Path:
        return self.path / "config.yaml"

    @property
    def bot(self) -> Path:
        return self.path / "bot.yaml"

    @property
    def metrics(self) -> Path:
        return self.path / "metrics.jsonl"

    @property
    def score(self) -> Path:
        """That of the exported policies, as they play in a shipped game."""
        return self.path / "score.json"

    @property
    def curve(self) -> Path:
        return self.path / "curve.png"

    @property
    def tensorboard(self) -> Path:
        return self.path / "tensorboard"

    @property
    def checkpoints(self) -> Path:
        return self.path / "checkpoints"

    @property
    def best(self) -> Path:
        return self.checkpoints / "best.pt"

    @property
    def replay(self) -> Path:
        """Format 1 has the whole replay buffer in this one file."""
        return self.checkpoints / "replay.pt"

    @property
    def logs(self) -> Path:
        return self.path / "logs"

    @property
    def policy(self) -> Path:
        return self.path / "policy.onnx"

    @property
    def _marker(self) -> Path:
        return self.path / ".gdignore"

    def checkpoint_at(self, step: int) -> Path:
        return self.checkpoints / f"step-{step:012d}.pt"

    def checkpoint_steps(self) -> list[int]:
        return self._steps_of("step-")

    def milestone_at(self, step: int) -> Path:
        return self.checkpoints / f"milestone-{step:012d}.pt"

    def milestone_steps(self) -> list[int]:
        return self._steps_of("milestone-")

    def steps_done(self) -> int:
        return max(self.checkpoint_steps(), default=0)

    def newest_checkpoint(self) -> Path | None:
        return self.checkpoint_at(done) if (done := self.steps_done()) else None

    @classmethod
    def new(cls, name: str) -> RunFolder:
        """runs/NAME-1, or the first number after it that is free."""
        with _explained(HOME):
            HOME.mkdir(exist_ok=True)
        for number in itertools.count(1):
            run = cls(HOME / f"{name}-{number}")
            with _explained(run.path), contextlib.suppress(FileExistsError):
                run.path.mkdir()
                break
        return run

    @classmethod
    def around(cls, path: Path) -> RunFolder | None:
        """The run that this folder is, or that this policy or checkpoint lies in."""
        folder = path if path.is_dir() else path.parent
        run = cls(folder.absolute().parent if path.suffix == ".pt" else folder)
        return run if run.config.is_file() and run.checkpoints.is_dir() else None

    @classmethod
    def latest(cls, name: str | None) -> RunFolder | None:
        configs = HOME.glob(f"{glob.escape(name) + '-[0-9]*' if name else '*'}/config.yaml")
        newest = max(configs, key=lambda config: config.stat().st_mtime_ns, default=None)
        return cls(newest.parent) if newest else None

    @contextlib.contextmanager
    def claimed(self, config: Config, resume: bool) -> Iterator[None]:
        """Keeps other trainers out. If training never begins, a new run's files go again."""
        with _explained(self.path):
            self.path.mkdir(parents=True, exist_ok=True)
            lock = FileLock(self.path / _LOCK, timeout=0)
            try:
                lock.acquire()
            except Timeout:
                raise ConfigError(
                    f"Another trainer is using {self.path}.\nChoose another --run-dir."
                ) from None
        with contextlib.ExitStack() as undo:
            undo.callback(lock.release)
            if not resume:
                self._require_unused()
                undo.callback(self._remove_unless_begun, lock, self._marker.exists())
                # At once, so that --resume works however early the trainer is killed.
                self.write_config(config)
            for partial in (*self.path.glob(PARTIAL_FILES), *self.checkpoints.glob(PARTIAL_FILES)):
                discard(partial)
            yield

    def write_config(self, config: Config, engine: str = "", *libraries: str) -> None:
        """With the versions of the game's engine and of the libraries, once those are known."""
        versions = {name.replace("_", "-"): version(name) for name in ("gdrl", *libraries)}
        versions |= {"python": platform.python_version(), "engine": engine}
        if engine:  # Until the game has connected, they may be another run's.
            versions = config.versions | versions
        yaml = YAML(typ="safe", pure=True)
        yaml.default_flow_style = False
        yaml.representer.sort_base_mapping_type_on_output = False
        values = {
            key: value for key, value in config.model_dump().items() if value not in (None, {})
        }
        if not config.names_algorithm:
            del values["algorithm"]
        if config.levels:
            values["levels"] = config.levels.model_dump(exclude_none=True)
        values["env"] = {key: own for key, own in values["env"].items() if own not in (None, [])}
        if not config.env.stats:
            del values["env"]["stats"]
        if config.env.bot:
            values["env"]["bot"] = self.bot.name
            if not self._describes(config.env.bot):
                self.write_bot(BotFile.of(config.env.bot))
        # Inside a Godot project, this keeps the run out of its imports and exports.
        if not (self.path / "project.godot").exists():
            append(self._marker, b"")
        with atomic_write(self.config) as file:
            yaml.dump({**values, "versions": versions}, file)

    def write_bot(self, description: BotFile) -> None:
        with atomic_write(self.bot) as file:
            file.write(description.as_yaml().encode())

    def _describes(self, description: Description) -> bool:
        return self.bot.is_file() and read_bot(self.bot) == description

    def _steps_of(self, prefix: str) -> list[int]:
        names = (path.stem.removeprefix(prefix) for path in self.checkpoints.glob(f"{prefix}*.pt"))
        return sorted(int(name) for name in names if name.isdecimal() and len(name) == 12)

    def _require_unused(self) -> None:
        if self.config.exists():
            raise ConfigError(
                f"{self.path} holds a run already.\n"
                "Add --resume to continue it, or choose another --run-dir."
            )
        for own in (self.metrics, self.curve, self.checkpoints, self.policy, self.bot):
            if own.exists():
                raise ConfigError(f"{own} would be overwritten.\nChoose another --run-dir.")

    def _remove_unless_begun(self, lock: FileLock, keeps_marker: bool) -> None:
        if self.metrics.exists():
            return
        if not keeps_marker:
            discard(self._marker)
        for file in (self.config, self.bot, *self.logs.glob("instance-*.log")):
            discard(file)
        lock.release()
        discard(self.path / _LOCK)
        for folder in (self.logs, self.path):
            with contextlib.suppress(OSError):
                folder.rmdir()


@contextlib.contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ConfigError(
            f"Cannot make the run folder {path}: {error.strerror}.\nChoose another --run-dir."
        ) from None
