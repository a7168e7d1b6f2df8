"""What a config may say. docs/config.md describes each key."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, JsonValue, field_validator

from gdrl.bridge.options import EDITOR_PORT, MAX_INSTANCES, MAX_SEED, PoolOptions
from gdrl.envs import catalog
from gdrl.training.algorithms import ALGORITHMS
from gdrl.training.fields import AnyCase, Count, Positive, Section, Whole

FORMAT = 1

_MAP = BeforeValidator(lambda given: {} if given is None else given)


class EnvConfig(Section):
    path: str | None = None
    example: str | None = None
    instances: Annotated[Count, Field(le=MAX_INSTANCES)] | None = None
    action_repeat: Annotated[Count, Field(lt=2**31)] | None = None
    params: Annotated[dict[str, JsonValue], _MAP] = Field(default_factory=dict)
    timeout: Positive = 60.0
    port: Annotated[Count, Field(le=65535)] = EDITOR_PORT

    @property
    def name(self) -> str:
        """For naming runs."""
        path = Path(self.example or self.path or "editor")
        return path.parent.name if path.name == "project.godot" else path.stem

    @property
    def waits_for_play(self) -> bool:
        return self.path is None and self.example is None

    def target(self) -> Path | None:
        if self.example is not None:
            return catalog.example(self.example).runnable()
        return None if self.path is None else Path(self.path)

    def pool_options(self, **more: Any) -> PoolOptions:
        own = self.model_dump(include={"action_repeat", "params", "timeout", "port"})
        return PoolOptions(**{"instances": self.instances or 1, **own, **more})


class Config(Section):
    format: Annotated[Count, Field(le=FORMAT)] = FORMAT
    trainer: Annotated[Literal["sb3"], AnyCase] = "sb3"
    algorithm: Annotated[str, AnyCase] = "ppo"
    timesteps: Count = 1_000_000
    seed: Annotated[Whole, Field(ge=0, le=MAX_SEED)] = 0
    device: Annotated[str, AnyCase, Field(pattern=r"^(auto|cpu|mps|cuda(:\d+)?)$")] = "auto"
    normalize: bool = True
    checkpoint_seconds: Positive = 60.0
    env: EnvConfig = EnvConfig()
    #: Checked against the algorithm's own list when the config is loaded.
    hyperparameters: Annotated[dict[str, Any], _MAP] = Field(default_factory=dict)
    #: Written into a run's copy, for the record.
    versions: dict[str, str] = Field(default_factory=dict)

    @field_validator("algorithm")
    @classmethod
    def _known(cls, name: str) -> str:
        name = "recurrent_ppo" if name in ("recurrentppo", "ppo_lstm") else name
        if name not in ALGORITHMS:
            raise ValueError(f"should be one of {', '.join(ALGORITHMS)}")
        return name
