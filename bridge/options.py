"""Defines and validates the options with which a pool runs its games."""

from __future__ import annotations

import ipaddress
import os
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from gdrl.bridge import random_params
from gdrl.bridge.errors import ConfigError
from gdrl.bridge.spec import Autoreset
from gdrl.bridge.wire import protocol

LOOPBACK = "127.0.0.1"
EDITOR_PORT = 11008
MAX_RESTARTS = 5
MAX_INSTANCES = 256
MAX_DELAY = 10_000
MAX_SEED = 2**63 - 1


@dataclass(frozen=True)
class PoolOptions:
    """Says how many instances a pool runs, how it starts them, and how it reaches them."""

    instances: int = 1
    seed: int | None = None
    action_repeat: int | None = None
    params: Mapping[str, Any] = field(default_factory=dict)
    autoreset: Autoreset = Autoreset.SAME_STEP
    #: The first instance shows its window and runs in real time.
    watch: bool = False
    timeout: float = 60.0
    max_restarts: int = MAX_RESTARTS
    host: str = LOOPBACK
    port: int = EDITOR_PORT
    token: str | None = field(default=None, repr=False)
    #: Decisions come with what the game's get_action() would do, in their infos.
    demonstrate: bool = False
    #: Keeps the actions since each reset, for snapshots.
    journal: bool = False
    #: Lets both sides poll briefly for an answer, where there are cores to spare.
    spin: bool = True
    log_dir: Path | None = None
    #: Seconds that a game has to quit before it is killed.
    grace: float = 2.0
    #: The scene to start in, if not the game's main one.
    scene: str | None = None
    #: What the game reads from OS.get_cmdline_user_args().
    args: Sequence[str] = ()
    #: A folder whose files each episode finds in user://. It is only read.
    user_data: str | os.PathLike[str] | None = None
    #: The caller needs the same agents throughout, so one that replaces another takes its id.
    fixed_agents: bool = False
    #: The caller will ask for pictures of the game, so it needs a display.
    renders: bool = False
    #: Ticks from a decision to its action, by team. The last holds for all later teams.
    reaction_delays: Sequence[int] = ()
    #: What bot.yaml says, for a game with no agent. If it is empty, the game plays trials.
    bot: Mapping[str, Any] | None = None
    #: By the name of a stat: the property whose last value each episode records.
    stats: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        check_whole("instances", self.instances, 1, MAX_INSTANCES)
        check_whole("port", self.port, 1, 65535)
        check_whole("max_restarts", self.max_restarts, 0, 2**31)
        if self.action_repeat is not None:
            check_whole("action_repeat", self.action_repeat, 1, 2**31)
        if self.seed is not None:
            check_whole("seed", self.seed, 0, MAX_SEED)
        if not self.timeout > 0:
            raise ConfigError(f"timeout must be above 0 seconds, not {self.timeout}.")
        if self.scene is not None and not _is_text(self.scene):
            raise ConfigError(f'scene must be a path such as "res://a.tscn", not {self.scene!r}.')
        if not isinstance(self.args, list | tuple) or not all(map(_is_text, self.args)):
            raise ConfigError(f'args must be a list of texts, as in ["--hard"], not {self.args!r}.')
        check_params(self.params)

    def required_token(self) -> str:
        """Returns the token that a game we did not launch must send. Loopback needs none."""
        token = (self.token or os.environ.get("GDRL_TOKEN", "")).strip()
        if not token and not _is_loopback(self.host):
            raise ConfigError(
                f"Other machines can reach the host {self.host}, so a token is required.\n"
                f"Add --token {secrets.token_hex(8)} or set GDRL_TOKEN, and give the game the same."
            )
        return token


def check_params(params: Mapping[str, Any]) -> None:
    protocol.encode({"params": dict(params)})
    random_params.check(params)


def _is_text(value: object) -> bool:
    return isinstance(value, str) and "\0" not in value


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def check_whole(name: str, value: object, least: int, most: int) -> None:
    if not isinstance(value, int | np.integer) or not least <= int(value) <= most:
        raise ConfigError(f"{name} must be a whole number from {least} to {most}, not {value!r}.")


def instance_seed(seed: int, index: int, restarts: int = 0) -> int:
    """Derives an instance's seed. With seed + index, neighbouring runs would share episodes."""
    if index == restarts == 0:
        return int(seed)
    sequence = np.random.SeedSequence([seed, index], spawn_key=[restarts] if restarts else [])
    return int(sequence.generate_state(1, np.uint64)[0] >> 1)
