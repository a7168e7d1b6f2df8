"""Tracks which agents are in one instance as they join and leave."""

from __future__ import annotations

from dataclasses import dataclass
from operator import index
from typing import Any

from gdrl.bridge.errors import GameError
from gdrl.bridge.wire.limits import MAX_AGENTS


@dataclass(frozen=True, slots=True)
class Member:
    """Describes one agent: its policy's index, its name, its side in self-play, and its arena."""

    policy: int
    name: str
    team: int = 0
    #: The name of the copy of the game that it plays in, if the scene has such copies.
    arena: str = ""
    #: The name of the group with which it shares a reward, if any.
    group: str = ""


class Roster:
    """Maps the ids of an instance's current agents to their descriptions."""

    def __init__(self, first_id: int) -> None:
        #: Added to the game's own ids, which keeps those of different instances apart.
        self.first_id = first_id
        #: By id, in the order of arrival.
        self.members: dict[int, Member] = {}
        self._leaving: list[int] = []

    def update(self, message: dict[str, Any], policies: int) -> None:
        """Applies a message's joins and leaves. A leaver stays known for its last step."""
        if self._leaving or "left" in message:
            for agent in self._leaving:
                self.members.pop(agent, None)
            self._leaving = [self.first_id + int(own_id) for own_id in message.get("left", ())]
        for own_id, policy, name, *more in message.get("agents", ()):
            if not (0 <= index(policy) < policies and 0 <= index(own_id) < 1 << 31):
                raise ValueError("an agent needs an id and a policy")
            team, names = int(more[0]) if more else 0, map(str, more[1:3])
            self.members[self.first_id + own_id] = Member(policy, str(name), team, *names)
            if len(self.members) - len(self._leaving) > MAX_AGENTS:
                raise GameError(
                    f"The game has more than {MAX_AGENTS:,} agents, which is the limit.\n"
                    "Spread them over several instances."
                )

    def of_policy(self, policy: int) -> list[int]:
        return [agent for agent, member in self.members.items() if member.policy == policy]
