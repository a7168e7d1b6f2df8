"""Recordings as data to learn from: for Minari, and for behaviour cloning."""

from __future__ import annotations

import dataclasses
import importlib.util
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from gdrl.bridge.errors import ConfigError
from gdrl.bridge.extras import install_command
from gdrl.bridge.input_order import InputOrder, InputsChangedError
from gdrl.bridge.spec import PolicySpec
from gdrl.training.demos import recordings
from gdrl.training.demos.recordings import RecordedEpisode, Recording
from gdrl.training.rollout.trajectories import Examples, concatenate
from gdrl.training.run.files import safe_file_name
from gdrl.wrappers import _spaces


def examples(source: Path, policies: Sequence[PolicySpec]) -> list[Examples]:
    loaded = list(map(Recording.load, recordings.files_at(source)))
    return [_examples(list(_episodes(loaded, policy, source)), policy) for policy in policies]


def to_minari(source: Path, dataset_id: str) -> list[str]:
    """Makes a dataset for each policy, and returns their ids. Several get their names in front."""
    if not importlib.util.find_spec("minari"):
        raise ConfigError(f"Minari is not installed.\nRun: {install_command('minari')}")
    import minari
    from minari.data_collector import EpisodeBuffer

    loaded, names = list(map(Recording.load, recordings.files_at(source))), []
    for policy in (policies := loaded[0].policies):
        buffers = [
            EpisodeBuffer(index, **_minari_fields(episode, policy))
            for index, episode in enumerate(_episodes(loaded, policy, source))
        ]
        names.append(f"{safe_file_name(policy.name)}/" * (len(policies) > 1) + dataset_id)
        try:
            with warnings.catch_warnings(action="ignore"):  # It asks for an author and an email.
                minari.create_dataset_from_buffers(
                    names[-1],
                    buffers,
                    observation_space=_spaces.dict_space(policy.observations),
                    action_space=_spaces.action_space(policy.actions),
                    algorithm_name=loaded[0].player,
                    jpeg_encoding=False,
                )
        except (TypeError, ValueError) as error:
            raise ConfigError(
                f"Minari refuses this: {error}\nAn id is like maze/expert-v0."
            ) from None
    return names


def _episodes(
    loaded: Sequence[Recording], policy: PolicySpec, source: Path
) -> Iterator[RecordedEpisode]:
    for recording in loaded:
        names = [own.name for own in recording.policies]
        index = names.index(policy.name) if policy.name in names else 0
        try:
            order = InputOrder(recording.policies[index], policy)
        except InputsChangedError as change:
            raise _other_spaces(source, [str(change)]) from None
        if changes := recording.policies[index].differences(order.spec):
            raise _other_spaces(source, changes)
        for episode in recording.episodes(index):
            masks, actions = order.choices_to_game(episode.masks), order.to_game(episode.actions)
            yield dataclasses.replace(episode, masks=masks, actions=actions)


def _other_spaces(source: Path, changes: Sequence[str]) -> ConfigError:
    return ConfigError(f"The recordings in {source} have other spaces: {'; '.join(changes)}.")


def _examples(episodes: Sequence[RecordedEpisode], policy: PolicySpec) -> Examples:
    if not episodes:
        raise ConfigError(f'The recordings have no finished episode of the policy "{policy.name}".')
    obs = concatenate([{key: own[:-1] for key, own in one.obs.items()} for one in episodes])
    masks = concatenate([one.masks for one in episodes])
    actions, lengths = (
        concatenate([one.actions for one in episodes]),
        [len(one.rewards) for one in episodes],
    )
    return Examples(obs, masks, actions, lengths, sum(one.terminated for one in episodes))


def _minari_fields(episode: RecordedEpisode, policy: PolicySpec) -> dict[str, Any]:
    actions, last = episode.actions, np.arange(len(episode.rewards))[::-1] == 0
    return {
        "observations": episode.obs,
        "actions": actions if len(policy.actions) > 1 else actions[policy.actions[0].key],
        "rewards": episode.rewards,
        "terminations": last & episode.terminated,
        "truncations": last & (not episode.terminated),
    }
