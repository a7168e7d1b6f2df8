"""Translates the JSON protocol of Godot RL Agents 0.3 to 0.7 to and from our own messages."""

from __future__ import annotations

import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gdrl.bridge.errors import GameError
from gdrl.bridge.spec import Autoreset, PolicySpec, Space
from gdrl.bridge.wire import godot_json
from gdrl.bridge.wire.framing import frame

Message = dict[str, Any]

ADDON = "godot_rl_agents"
NOTICE = (
    "This game has the Godot RL Agents addon. It gives no final observations and no truncation, "
    "and takes no reset seeds, params or options.\nFor those, and more speed: gdrl addon install "
    "PROJECT"
)
FROM_PLAY = "It runs at its Sync node's own Speed Up and Action Repeat."


def _frames(*messages: Message) -> bytes:
    return b"".join(frame(json.dumps(message).encode()) for message in messages)


#: Such a game says nothing until it gets this. Our own engines skip it.
GREETING = _frames(
    {"type": "handshake", "major_version": "0", "minor_version": "7"}, {"type": "env_info"}
)


def recognises(first_frame: bytearray) -> bool:
    return first_frame.startswith(b"{")


def arguments(port: int, seed: int, action_repeat: int | None) -> list[str]:
    """Returns such a game's arguments. At a speed-up of 1, --fixed-fps runs it at full speed."""
    repeat = [f"--action_repeat={action_repeat}"] if action_repeat else []
    return [f"--port={port}", f"--env_seed={seed}", "--speedup=1", *repeat]


@dataclass
class _PolicyGroup:
    """Holds the agents that share a policy, and their last observations."""

    spec: PolicySpec
    agents: list[int] = field(default_factory=list)
    #: Those who were asked last, as indices into `agents`.
    asked: np.ndarray = field(default_factory=lambda: np.empty(0, int))
    obs: list[np.ndarray] = field(default_factory=list)


class OldDialect:
    """Translates one connection. Every agent acts at every step, with zeros if it sits out."""

    has_token = False
    #: Parsed JSON takes many times its size.
    frame_limit = 64 << 20

    def __init__(self, launched: bool) -> None:
        self._launched = launched
        self._groups: dict[str, _PolicyGroup] = {}
        self._welcome: Message = {}
        self._resting = np.empty(0, bool)
        self._step = 0

    def read(self, body: bytearray) -> Iterator[Message]:
        message = godot_json.loads(body.decode(errors="replace"))
        if not self._welcome and message["type"] == "env_info":
            yield self._hello(message)
            # The welcome has been written by the time that this goes on.
            yield {"type": "warning", "message": NOTICE + f"\n{FROM_PLAY}" * (not self._launched)}
            yield self._spec(message)
        elif message["type"] in ("reset", "step"):
            yield self._batches(message)
        elif message["type"] != "call" or not self._welcome:
            raise ValueError(f'"{message["type"]}" is out of turn')

    def write(self, message: Message) -> bytes:
        if message["type"] == "welcome":
            self._welcome = message
            return b""
        if message["type"] == "act":
            # What a reset has left behind would end, or be paid to, the new episodes.
            cleanup = ("set_done_false", "zero_reward") if self._step == 0 else ()
            self._step += 1
            calls = ({"type": "call", "method": method} for method in cleanup)
            return _frames(*calls, {"type": "action", "action": self._actions(message)})
        if message["type"] == "reset":
            self._step = 0
            self._resting = np.isin(np.arange(len(self._resting)), message.get("resting", ()))
        return _frames({"type": message["type"]})

    def _hello(self, info: Message) -> Message:
        keys = (key for own in _per_agent(info["observation_space"], 1) for key in own)
        wanted = {"debugger": not self._launched, "render_loop": any("2d" in key for key in keys)}
        capabilities = [name for name, needed in wanted.items() if needed]
        identity = {"game": "", "engine": "Godot, with the Godot RL Agents addon"}
        return {"type": "hello", "protocol": 1, **identity, "capabilities": capabilities}

    def _spec(self, info: Message) -> Message:
        count, agents = min(int(info["n_agents"]), 1 << 20), []
        names = info.get("agent_policy_names") or ["shared_policy"] * count
        sides = (_per_agent(info[side], count) for side in ("observation_space", "action_space"))
        for agent, (name, observations, actions) in enumerate(zip(names, *sides, strict=True)):
            inputs = [_observation(*entry) for entry in observations.items()]
            outputs = [_action(*entry) for entry in actions.items()]
            spec = PolicySpec.parse({"name": name, "observations": inputs, "actions": outputs})
            group = self._groups.setdefault(name, _PolicyGroup(spec))
            if changes := group.spec.differences(spec):
                raise GameError(
                    f'Agent {agent} differs from the others of the policy "{name}": {changes[0]}.\n'
                    "Give it a policy_name of its own."
                )
            group.agents.append(agent)
            agents.append([agent, list(self._groups).index(name), str(agent)])
        self._resting = np.zeros(count, bool)
        return {
            "type": "spec",
            "tick_rate": 60,
            "action_repeat": self._welcome["action_repeat"] if self._launched else None,
            "autoreset": self._welcome["autoreset"],
            "policies": [group.spec.describe() for group in self._groups.values()],
            "agents": agents,
        }

    def _actions(self, message: Message) -> list[Message]:
        actions: list[Message] = [{} for _ in self._resting]
        for index, group in enumerate(self._groups.values()):
            rows = group.asked
            if "ids" in message:
                rows = np.searchsorted(group.agents, np.frombuffer(message["ids"][index], "<i4"))
            for space, given in zip(group.spec.actions, message["actions"][index], strict=True):
                values = np.zeros((len(group.agents), *space.shape), space.dtype)
                values[rows] = given.reshape(len(rows), *space.shape)
                for agent, value in zip(group.agents, values.tolist(), strict=True):
                    actions[agent][space.key] = value
        return actions

    def _batches(self, message: Message) -> Message:
        nobody = np.zeros(len(self._resting), bool)
        rewards = np.array(message.get("reward", nobody), "<f8")
        if message["type"] == "reset":
            ended, began = nobody, ~self._resting
        else:
            ended = np.array(message["done"], bool) & ~self._resting
            same_step = self._welcome["autoreset"] == Autoreset.SAME_STEP
            began = ended if same_step else self._resting
            self._resting = nobody if same_step else ended
        groups = self._groups.values()
        batches = [self._batch(group, message, rewards, ended, began) for group in groups]
        return {"type": "step", "batches": batches}

    def _batch(
        self,
        group: _PolicyGroup,
        message: Message,
        rewards: np.ndarray,
        ended: np.ndarray,
        began: np.ndarray,
    ) -> Message:
        ids, infos = np.array(group.agents, "<i4"), message.get("info")

        def part(rows: np.ndarray, obs: list[np.ndarray], step_rewards: np.ndarray) -> Message:
            fields = {"ids": ids[rows].tobytes(), "obs": [values[rows].tobytes() for values in obs]}
            own = [dict(infos[agent]) for agent in ids[rows]] if infos and any(infos) else None
            return {**fields, "rewards": step_rewards[ids[rows]].tobytes(), "infos": own}

        # The game has reset by now, so the last observation of the episode stands in for its final.
        before, over = group.obs, np.flatnonzero(ended[ids])
        spaces = group.spec.observations
        group.obs = [self._column(space, group.agents, message["obs"]) for space in spaces]
        group.asked = np.flatnonzero(~self._resting[ids])
        batch = part(group.asked, group.obs, np.where(began, 0.0, rewards))
        batch["began"] = np.flatnonzero(began[ids[group.asked]]).astype("<u4").tobytes()
        if len(over):
            batch["endings"] = {**part(over, before, rewards), "reasons": bytes(len(over))}
        return batch

    def _column(self, space: Space, agents: list[int], obs: list[Message]) -> np.ndarray:
        column = np.empty((len(agents), space.width), space.dtype)
        for row, agent in enumerate(agents):
            try:
                column[row] = _values(space, obs[agent][space.key])
            except (KeyError, TypeError, ValueError) as error:
                problem = "it is missing" if isinstance(error, KeyError) else str(error)[:200]
                raise GameError(
                    f"Agent {agent} sent a bad observation {space} at step {self._step}: {problem}."
                    "\nget_obs() must return numbers, and the same keys and sizes at every step."
                ) from None
        return column


def _values(space: Space, given: Any) -> np.ndarray:
    """Converts one observation from JSON. NaN arrives as null, and becomes NaN again."""
    values: np.ndarray
    if space.is_picture:
        height, width, channels = space.shape
        pixels = np.frombuffer(bytes.fromhex(given), np.uint8).reshape(height, width, -1)
        # An opaque viewport may send alpha too.
        values = pixels[..., :channels].ravel()
    else:
        values = np.array(given, np.float32).ravel()
    if len(values) != space.width:
        raise ValueError(f"it has {len(values)} values")
    if space.choices and not float(values[0]).is_integer():
        raise ValueError(f"{values[0]} is not a whole number")
    return values


def _per_agent(spaces: Any, count: int) -> Any:
    """Returns the spaces of each agent. Before 0.7, one map stands for all agents."""
    return [spaces] * count if isinstance(spaces, Mapping) else spaces


def _observation(key: str, entry: Message) -> Message:
    size = np.ravel(entry["size"]).tolist()
    if entry["space"] == "discrete":
        return {"key": key, "kind": "discrete", "choices": size[0]}
    if "2d" in key and len(size) == 3:
        # Declared channels first, and laid out channels last.
        return _box(key, [*size[1:], size[0]], 0, 255, "uint8")
    box = _box(key, size, entry.get("low", -math.inf), entry.get("high", math.inf))
    return {**box, "kind": entry["space"]}


def _action(key: str, entry: Message) -> Message:
    if entry["action_type"] == "discrete":
        return {"key": key, "kind": "discrete", "choices": entry["size"]}
    return _box(key, [entry["size"]], -1, 1)


def _box(key: str, shape: list[int], low: Any, high: Any, dtype: str = "float32") -> Message:
    return {"key": key, "kind": "box", "dtype": dtype, "shape": shape, "low": low, "high": high}
