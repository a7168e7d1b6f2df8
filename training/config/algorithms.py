"""What an algorithm can train, and how its settings follow from a game."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from gdrl.bridge.errors import ConfigError
from gdrl.bridge.spec import PolicySpec
from gdrl.training.config.sb3_hyperparameters import Hyperparameters

Settings = dict[str, Any]

ANY, CONTINUOUS, ONE_CHOICE = "any", "actions that are all continuous", "a single discrete action"


@dataclass(frozen=True)
class Algorithm:
    """Declares what it can do. Refusals, defaults and the table in docs/config.md follow that."""

    name: str
    settings: type[Hyperparameters]
    #: Gives the defaults, from the number of agents and the user's own settings.
    defaults: Callable[[int, Settings], Settings]
    #: Gives those that differ with pictures, from the agents, the pixels and the user's settings.
    for_pictures: Callable[[int, int, Settings], Settings] = lambda *_: {}
    actions: str = ANY
    #: Whether it honours masks, remembers what it saw, and trains several policies together.
    masks: bool = False
    memory: bool = False
    several_policies: bool = False
    #: Whether it can clone demos, and learn from the rewards of curiosity and GAIL.
    demos: bool = False
    reward_signals: bool = False
    #: The setting that says how many steps its replay buffer holds, if it has one.
    replay_size: str | None = None
    #: Whether its default gamma follows from the game time of a step.
    discounts_by_time: bool = False
    #: Whether its updates take most of a run's time, which more instances would not shorten.
    is_update_bound: bool = False
    #: Whether its updates are so rare that each gets a line of metrics.
    reports_each_update: bool = False
    #: What may differ between the policies of one run, if not every setting.
    per_policy: type[Hyperparameters] | None = None

    @property
    def keeps_replay(self) -> bool:
        return self.replay_size is not None

    def check(self, policies: Sequence[PolicySpec], family: Mapping[str, Algorithm]) -> None:
        """Refuses a game that it cannot train, and names those of its `family` that can."""
        if problem := self.problem_with(policies):
            able = [name for name, other in family.items() if not other.problem_with(policies)]
            raise ConfigError(
                f"{self.name} {problem}.\n"
                f"These can train this game: {', '.join(able)}. Try --set algorithm={able[0]}"
            )

    def lacks(self, setting: str, family: Mapping[str, Algorithm]) -> str | None:
        """Says so, if only other algorithms of its `family` have this setting."""
        owners = [name for name, other in family.items() if setting in other.settings.names()]
        if not owners or self.name in owners:
            return None
        return (
            f"hyperparameters.{setting} is not a setting of {self.name}.\n"
            f"Leave it out, or {how_to_choose(owners[0])}"
        )

    def resolve(self, agents: int, given: Settings, pixels: int = 0) -> Settings:
        """Fills in the defaults. `pixels` counts the bytes of one observation's pictures."""
        if pixels:
            given = overlaid(self.for_pictures(agents, pixels, given), given)
        return overlaid(self.defaults(agents, given), given)

    def resume(self, settings: Settings, before: int, now: int, pixels: int) -> Settings:
        """Keeps a run's settings. Only defaults for its earlier number of agents are made anew."""
        old, new = (self.resolve(agents, {}, pixels) for agents in (before or now, now))
        sized = {name for name in old if old[name] != new[name]}
        stale = {name for name in sized if settings.get(name) == old[name]}
        kept = {name: value for name, value in settings.items() if name not in stale}
        resolved = self.resolve(now, kept, pixels)
        return {name: resolved[name] if name in stale else kept[name] for name in settings}

    def problem_with(self, policies: Sequence[PolicySpec]) -> str | None:
        """Why it cannot train these policies, or None if it can."""
        if len(policies) > 1 and not self.several_policies:
            return "trains one policy, since it would replay play against rivals that have changed"
        for policy in policies:
            listed = ", ".join(map(str, policy.actions))
            discrete = [key.choices > 0 for key in policy.actions]
            suits = {ANY: True, CONTINUOUS: not any(discrete), ONE_CHOICE: discrete == [True]}
            if not suits[self.actions]:
                return f"needs {self.actions}, and this game has {listed}"
            if policy.masked and not self.masks:
                return f"cannot honour masks on {listed}"
        return None


def how_to_choose(name: str) -> str:
    return f"choose {name} with the line `algorithm: {name}`, or with --set algorithm={name}"


def overlaid(base: Settings, over: Settings) -> Settings:
    """Settings on top of others. A network's are overlaid one by one."""
    nested = {k: {**v, **over.get(k, {})} for k, v in base.items() if isinstance(v, dict)}
    return {**base, **over, **nested}
