"""What a config may say. docs/config.md describes each key."""

from __future__ import annotations

import functools
import operator
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    BeforeValidator,
    Field,
    JsonValue,
    PlainValidator,
    ValidationInfo,
    field_validator,
)

from gdrl.bridge.options import (
    EDITOR_PORT,
    LOOPBACK,
    MAX_DELAY,
    MAX_INSTANCES,
    MAX_RESTARTS,
    MAX_SEED,
    PoolOptions,
)
from gdrl.bridge.process import scenes
from gdrl.bridge.spec import Autoreset
from gdrl.engine_plugin.godot import staged
from gdrl.envs import catalog
from gdrl.settings.fields import AnyCase, Count, Fraction, Positive, Real, Section, Whole
from gdrl.training.config.algorithms import Algorithm, Settings, overlaid
from gdrl.training.config.bot import Description, PropertyPath
from gdrl.training.config.defaults import ALGORITHMS
from gdrl.training.config.levels import Levels, as_draw

FORMAT = 1

_MAP = BeforeValidator(lambda given: {} if given is None else given)
_LIST = BeforeValidator(lambda given: [] if given is None else given)
_SWITCH = BeforeValidator(lambda given: {} if given is True else None if given is False else given)


_Numbers = Annotated[dict[str, Real], _MAP]


def _count_or_all(given: Any) -> Any:
    if str(given).strip().lower() == "all":
        return "all"
    if isinstance(given, bool) or not str(given).isdecimal() or int(given) < 1:
        raise ValueError("should be a whole number above 0, or all")
    return int(given)


class EnvConfig(Section):
    path: str | None = None
    example: str | None = None
    scene: str | None = None
    args: Annotated[list[str], _LIST] = Field(default_factory=list)
    #: A folder whose files each episode finds in user://.
    user_data: str | None = None
    instances: Annotated[Count, Field(le=MAX_INSTANCES)] | None = None
    action_repeat: Annotated[Count, Field(lt=2**31)] | None = None
    reaction_delay: Annotated[Whole, Field(ge=0, le=MAX_DELAY)] | None = None
    params: Annotated[dict[str, JsonValue], _MAP] = Field(default_factory=dict)
    #: How a game with no agent is played. A config may name its file.
    bot: Description | None = None
    #: By the name of a stat: the property whose last value each episode records.
    stats: Annotated[dict[str, PropertyPath], _MAP, Field(max_length=64)] = Field(
        default_factory=dict
    )
    timeout: Positive = 60.0
    max_restarts: Annotated[Whole, Field(ge=0, lt=2**31)] = MAX_RESTARTS
    host: str = LOOPBACK
    port: Annotated[Count, Field(le=65535)] = EDITOR_PORT

    @property
    def name(self) -> str:
        """The game's short name, after which its runs are named."""
        path = Path(self.example or self.path or "editor")
        if scenes.is_scene_file(path):
            return f"{path.parent.name}-{path.stem}"
        return path.parent.name if path.name in ("project.godot", catalog.PROFILE) else path.stem

    @property
    def waits_for_play(self) -> bool:
        return self.path is None and self.example is None

    def target(self) -> Path | None:
        """The game to launch, or None to wait for Play."""
        if self.example is not None:
            return catalog.example(self.example).runnable()
        if self.path is None:
            return None
        return staged.with_addon(Path(self.path)) if self.bot else Path(self.path)


class PolicyConfig(Section):
    hyperparameters: Annotated[dict[str, Any], _MAP] = Field(default_factory=dict)


class SelfPlay(Section):
    pool_size: Annotated[Count, Field(le=1000)] = 20
    snapshot_steps: Count = 20_000
    #: How often the opponent is the newest snapshot, and not one drawn from the pool.
    latest_share: Fraction = 0.3


class Lesson(Section):
    params: Annotated[dict[str, JsonValue], _MAP] = Field(default_factory=dict)
    #: What episode_return, or a stat, must average for the next lesson to begin.
    until: _Numbers = Field(default_factory=dict)
    reward_weights: _Numbers = Field(default_factory=dict)


class Demos(Section):
    path: str
    epochs: Annotated[Whole, Field(ge=0)] = 20


class Curiosity(Section):
    weight: Positive = 0.3


class Gail(Section):
    weight: Positive = 1.0
    #: At 0, the policy learns from the demonstrations alone.
    game_weight: Annotated[Real, Field(ge=0)] = 1.0


class Config(Section):
    format: Annotated[Count, Field(le=FORMAT)] = FORMAT
    trainer: Annotated[str, AnyCase] = "sb3"
    algorithm: Annotated[str, AnyCase] = "ppo"
    timesteps: Count = 1_000_000
    #: Of training in all. The run is complete at these or at its timesteps, whichever comes first.
    minutes: Positive | None = None
    seed: Annotated[Whole, Field(ge=0, le=MAX_SEED)] = 0
    device: Annotated[str, AnyCase, Field(pattern=r"^(auto|cpu|mps|cuda(:\d+)?)$")] = "auto"
    normalize: bool = True
    checkpoint_seconds: Positive = 60.0
    keep_checkpoints: Annotated[int | str, PlainValidator(_count_or_all)] = 5
    #: What episode_return, or a stat, must average for the run to be complete.
    stop_when: _Numbers = Field(default_factory=dict)
    reward_weights: _Numbers = Field(default_factory=dict)
    #: A run, a checkpoint or an exported policy, whose weights a new run starts from.
    init_from: str | None = None
    env: EnvConfig = EnvConfig()
    #: Checked against the algorithm's own list when the config is loaded.
    hyperparameters: Annotated[dict[str, Any], _MAP] = Field(default_factory=dict)
    #: What differs for single policies, by name.
    policies: Annotated[dict[str, PolicyConfig], _MAP] = Field(default_factory=dict)
    self_play: Annotated[SelfPlay | None, _SWITCH] = None
    levels: Levels | None = None
    curriculum: list[Lesson] | None = None
    demos: Demos | None = None
    curiosity: Annotated[Curiosity | None, _SWITCH] = None
    gail: Annotated[Gail | None, _SWITCH] = None
    ray_address: str | None = None
    #: Written into a run's copy, for the record.
    versions: dict[str, str] = Field(default_factory=dict)

    @property
    def method(self) -> Algorithm:
        return ALGORITHMS[self.trainer][self.algorithm]

    @property
    def names_algorithm(self) -> bool:
        """If not, the game decides it, once it has connected."""
        return "algorithm" in self.model_fields_set

    def is_time_up(self, seconds: float) -> bool:
        return self.minutes is not None and seconds >= 60 * self.minutes

    def hyperparameters_of(self, policy: str) -> Settings:
        """The run's, with what differs for this policy."""
        own = self.policies.get(policy, PolicyConfig())
        return overlaid(self.hyperparameters, own.hyperparameters)

    def params(self, lesson: int = -1) -> dict[str, Any]:
        """What the game reads. Outside training, the last lesson is the task."""
        levels = {"level": as_draw(self.levels.sets["train"])} if self.levels else {}
        taught = (one.params for one in self._lessons_up_to(lesson))
        return functools.reduce(operator.or_, [levels, *taught, self.env.params], {})

    def weights(self, lesson: int = -1) -> dict[str, float]:
        """Of the reward's terms. A lesson's hold until a later one changes them."""
        taught = (one.reward_weights for one in self._lessons_up_to(lesson))
        return functools.reduce(operator.or_, taught, self.reward_weights)

    def _lessons_up_to(self, lesson: int) -> list[Lesson]:
        return (self.curriculum or [])[: None if lesson < 0 else lesson + 1]

    def pool_options(self, **more: Any) -> PoolOptions:
        own = self.env.model_dump(exclude={"path", "example", "reaction_delay"})
        own["reaction_delays"] = [self.env.reaction_delay or 0]
        own |= {"instances": self.env.instances or 1, "params": self.params(), "seed": self.seed}
        if self.env.example and not self.env.scene:
            own["scene"] = catalog.example(self.env.example).scene
        return PoolOptions(**own | more)

    def single_arena_options(self, **more: Any) -> PoolOptions:
        """For `Collector.play_once`: one instance, and one arena unless the params ask for more."""
        params = {"arenas": 1, **more.pop("params", self.params())}
        fixed = {"instances": 1, "autoreset": Autoreset.NEXT_STEP, "max_restarts": 0}
        return self.pool_options(params=params, **fixed, **more)

    @field_validator("curriculum")
    @classmethod
    def _has_goals(cls, lessons: list[Lesson] | None) -> list[Lesson] | None:
        for number, lesson in enumerate((lessons or [])[:-1], 1):
            if not lesson.until:
                raise ValueError(f"lesson {number} needs `until`, such as {{episode_return: 5}}")
        return lessons

    @field_validator("trainer")
    @classmethod
    def _known_trainer(cls, name: str) -> str:
        if name not in ALGORITHMS:
            raise ValueError(f"should be one of {', '.join(ALGORITHMS)}")
        return name

    @field_validator("algorithm")
    @classmethod
    def _known_algorithm(cls, name: str, so_far: ValidationInfo) -> str:
        name = "recurrent_ppo" if name in ("recurrentppo", "ppo_lstm") else name
        trainer = so_far.data.get("trainer", "sb3")
        if name not in ALGORITHMS[trainer]:
            others = [
                f" ({name} needs trainer: {key})" for key in ALGORITHMS if name in ALGORITHMS[key]
            ]
            raise ValueError(f"should be one of {', '.join(ALGORITHMS[trainer])}{''.join(others)}")
        return name
