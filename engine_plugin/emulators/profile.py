"""Defines the schema of a game's profile. docs/emulators.md describes each key."""

from __future__ import annotations

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from gdrl.engine_plugin.emulators.conditions import NAME, NameOrWhen, When
from gdrl.settings.fields import AnyCase, Count, Positive, Real, Section, Whole

FORMAT = 1
MAX_FRAMES = 36_000
_TYPE = re.compile(r"(u|i|bcd)8|(u|i|bcd)(16|24|32)(le|be)|f32(le|be)")


def _short(key: str) -> BeforeValidator:
    """Lets a lone value stand for a map of this one key."""
    return BeforeValidator(lambda given: given if isinstance(given, dict) else {key: given})


def _listed(given: Any) -> Any:
    return given if isinstance(given, list) else [] if given is None else [given]


def _text(given: Any) -> Any:
    """Accepts a number as text, since some games, states and buttons are named by one."""
    return str(given) if type(given) is int else given


def _as_macro(given: Any) -> Any:
    parts = _listed(given)
    return parts if any(isinstance(part, dict) for part in parts) else [{"hold": parts}]


def _name(given: str) -> str:
    if not re.fullmatch(NAME, given):
        raise ValueError("should be a name of letters, digits and underscores")
    return given


Text = Annotated[str, BeforeValidator(_text)]
Name = Annotated[str, AfterValidator(_name)]
Frames = Annotated[Count, Field(le=MAX_FRAMES)]
Button = Annotated[str, AnyCase, BeforeValidator(_text)]
Buttons = Annotated[list[Button], BeforeValidator(_listed)]
Side = Annotated[Count, Field(le=2048)]
Margin = Annotated[Whole, Field(ge=0)]


class Cell(Section):
    """Says where a value is in memory, and how it is encoded."""

    address: Annotated[Whole, Field(ge=0, lt=2**32)]
    type: Annotated[str, AnyCase] = "u8"

    @field_validator("type")
    @classmethod
    def _known(cls, name: str) -> str:
        if not _TYPE.fullmatch(name):
            raise ValueError("should be like u8, i16le, u32be, bcd24be or f32be")
        return name


class Hold(Section):
    """Holds buttons for some frames, or for the whole step if `frames` is None."""

    hold: Buttons = []
    frames: Frames | None = None


class Wait(Hold):
    """Plays scripted input for `frames`, or until a condition with `frames` as the limit."""

    press: Buttons = []
    until: When | None = None

    @model_validator(mode="after")
    def _ends(self) -> Self:
        if self.until is None and self.frames is None:
            raise ValueError("each step needs `until` or `frames`")
        return self


def _timed(parts: list[Hold]) -> list[Hold]:
    if len(parts) > 1 and not all(part.frames for part in parts):
        raise ValueError("each part of a macro needs `frames`")
    return parts


Macro = Annotated[list[Hold], BeforeValidator(_as_macro), AfterValidator(_timed)]
Waits = Annotated[list[Wait], BeforeValidator(_listed)]


class Start(Section):
    """Says how the game reaches the point where episodes begin."""

    state: Text | None = None
    boot: Waits = []
    idle_frames: Annotated[Whole, Field(ge=0, le=MAX_FRAMES)] = 0


class Screen(Section):
    """Says how the screen is cropped and scaled for the agent."""

    width: Side = 84
    height: Side = 84
    grey: bool = False
    #: Pixels to cut from the left, top, right and bottom.
    crop: Annotated[list[Margin], Field(min_length=4, max_length=4)] = [0, 0, 0, 0]


class Observations(Section):
    """Says what the agent observes."""

    screen: Screen | None = Screen()
    #: Each value is divided by its number.
    memory: dict[str, Positive] = {}
    last_action: bool = False
    frame_stack: Annotated[Count, Field(le=64)] = 1

    @field_validator("screen", mode="before")
    @classmethod
    def _switch(cls, given: Any) -> Any:
        return {} if given is True else None if given is False else given

    @model_validator(mode="after")
    def _some(self) -> Self:
        if not (self.screen or self.memory):
            raise ValueError("needs `screen` or `memory`")
        return self


class Reward(Section):
    """Defines one term of the reward, from a value, its change, or a condition."""

    value: str | None = None
    change: str | None = None
    rise: str | None = None
    fall: str | None = None
    when: When | None = None
    times: Real = 1.0
    name: Text | None = None

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if len(self.model_fields_set - {"times", "name"}) != 1:
            raise ValueError("each rule needs one of value, change, rise, fall and when")
        return self


class Rounds(Section):
    """Says when a round is over, and how to reach the next one within an episode."""

    over: When
    next: Waits


class Profile(Section):
    """Describes a game as an environment: its emulator, actions, observations and rewards."""

    format: Annotated[Count, Field(le=FORMAT)] = FORMAT
    emulator: Annotated[Literal["retro", "coinrun", "mame", "n64"], AnyCase]
    description: str = ""
    rom: Text | None = None
    sha1: Annotated[str, AnyCase, Field(pattern=r"^[0-9a-f]{40}$")] | None = None
    #: Each of these four is for one emulator.
    game: str | None = None
    system: Text | None = None
    render_3d: bool = False
    difficulty: Annotated[Literal["easy", "hard"], AnyCase] = "easy"
    memory: dict[Name, Annotated[Cell, _short("address")]] = {}
    start: Start = Start()
    frame_skip: Frames = 4
    #: Each group is a choice among named buttons or macros.
    actions: dict[Text, Annotated[dict[Text, Macro], Field(min_length=1)]] = {}
    axes: dict[Text, Button] = {}
    observations: Observations = Observations()
    rewards: Annotated[list[Reward], BeforeValidator(_listed)] = []
    rounds: Rounds | None = None
    end: When | None = None
    truncate: When | None = None
    max_steps: Count | None = None
    stats: dict[Text, NameOrWhen] = {}
