"""What a sweep may vary: a range or a list of values for each key of the config."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, JsonValue, model_validator

from gdrl.bridge.errors import ConfigError
from gdrl.settings import yaml_file
from gdrl.settings.fields import Positive, Real, Section, Whole
from gdrl.settings.validation import validated
from gdrl.training.config.schema import Config


class Range(Section):
    uniform: tuple[Real, Real] | None = None
    log_uniform: tuple[Positive, Positive] | None = None
    integers: tuple[Whole, Whole] | None = None
    choice: Annotated[list[JsonValue], Field(min_length=1)] | None = None

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if len(self.model_fields_set) != 1:
            raise ValueError("needs one of uniform, log_uniform, integers and choice")
        if not self.choice and self.extremes()[0] > self.extremes()[1]:
            raise ValueError("needs the lower number first")
        return self

    def extremes(self) -> list[Any]:
        return list(self.uniform or self.log_uniform or self.integers or self.choice or ())

    def draw(self, trial: Any, name: str) -> Any:
        if self.choice:
            return self.choice[trial.suggest_categorical(name, range(len(self.choice)))]
        if self.integers:
            return trial.suggest_int(name, *self.integers)
        drawn = trial.suggest_float(name, *self.extremes(), log=bool(self.log_uniform))
        low, high = self.extremes()
        return min(max(float(f"{drawn:.3g}"), low), high)


#: By a dotted key of the config.
SearchSpace = dict[str, Range]


def read(path: Path) -> SearchSpace:
    file = yaml_file.read(path, "search space", "hyperparameters.gamma: {uniform: [0.9, 0.99]}")
    if not (found := _ranges(dict(file.values), ())):
        raise ConfigError(f"{path} names nothing to vary.")
    return {".".join(map(str, keys)): validated(Range, own, keys, [file]) for keys, own in found}


def default(config: Config) -> SearchSpace:
    """Around what a run with this resolved config used."""
    own = config.hyperparameters
    choices: dict[str, list[Any]] = {"gamma": [0.9, 0.95, 0.97, 0.99, 0.995]}
    rate = "learning_rate" if "learning_rate" in own else "lr"
    schedule, joint, start = str(own.get(rate)).rpartition("_")
    if isinstance(own.get(rate), float | str):
        rates = [float(f"{float(start) * factor:.2g}") for factor in (0.1, 0.3, 0.6, 1, 2, 4)]
        choices[rate] = [f"{schedule}_{one}" for one in rates] if joint else list(rates)
    for name, values in _USUAL.items():
        if name in own and not isinstance(own[name], str):
            choices[name] = values
    return {f"hyperparameters.{name}": Range(choice=values) for name, values in choices.items()}


_LAMBDAS, _ENTROPIES, _EPOCHS = [0.7, 0.8, 0.9, 0.95], [0.0, 0.001, 0.003, 0.01, 0.03], [2, 4, 8]
#: Under SB3's names and RLlib's. A run has only those of its algorithm.
_USUAL: dict[str, list[Any]] = {
    **dict.fromkeys(("gae_lambda", "lambda_"), _LAMBDAS),
    **dict.fromkeys(("ent_coef", "entropy_coeff"), _ENTROPIES),
    **dict.fromkeys(("n_epochs", "num_epochs"), _EPOCHS),
    "tau": [0.003, 0.01, 0.03],
    "weight_decay": [0.03, 0.1, 0.3, 1.0],
    "action_noise": [0.1, 0.2, 0.4],
}


def _ranges(values: dict[Any, Any], under: tuple[Any, ...]) -> list[tuple[tuple[Any, ...], Any]]:
    """Keys may be dotted, or nested as in a config."""
    found = []
    for key, own in values.items():
        if isinstance(own, dict) and own and all(isinstance(one, dict) for one in own.values()):
            found += _ranges(own, (*under, key))
        else:
            found.append(((*under, key), own))
    return found
