"""Turns the batches of a step message into checked arrays."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from gdrl.bridge.ahead import Span
from gdrl.bridge.batch import Arrays, Batch, Decisions, Endings, Reason, Stats, Terms
from gdrl.bridge.errors import GameError
from gdrl.bridge.rewards import OTHER
from gdrl.bridge.roster import Roster
from gdrl.bridge.spec import PolicySpec, Space
from gdrl.bridge.text import one_line
from gdrl.bridge.wire import limits

# Learners hold rewards as float32, where a larger one would become infinite.
_LARGEST_REWARD = 3e38
_IDS, _REWARDS = np.dtype("<i4"), np.dtype("<f8")
_WIRE_TYPES = {name: np.dtype(name).newbyteorder("<") for name in ("float32", "int32", "uint8")}


class BatchDecoder:
    """Decodes steps. A malformed one raises KeyError, IndexError, TypeError or ValueError."""

    def __init__(self, roster: Roster) -> None:
        self.step = 0
        #: While a span is decoded: how many agents decide in each of its steps.
        self._rows_per_step = 0
        self._roster = roster
        self._stat_names: set[str] = set()
        self._term_names: set[str] = set()
        #: What a stat or a term is called here, if its name would start a line in any message.
        self._without_breaks: dict[str, str] = {}
        #: The last ids of each policy, raw and decoded, which are checked again only on a change.
        self._last_ids: dict[int, tuple[bytes, np.ndarray]] = {}

    def decode_batches(
        self, policies: Sequence[PolicySpec], message: dict[str, Any]
    ) -> list[Batch]:
        entries = enumerate(zip(policies, message["batches"], strict=True))
        return [self._batch(index, policy, entry) for index, (policy, entry) in entries]

    def decode_span(self, policy: PolicySpec, span: dict[str, Any]) -> Span:
        """Decodes steps that the game has played by itself, and counts them."""
        entry, steps = span["batch"], int(span["steps"])
        given = np.frombuffer(entry["given"], "u1") != 0
        if len(given) * _IDS.itemsize != steps * len(entry["ids"]):
            raise ValueError("a span needs a row for each of its agents in each step")
        batch = self._batch(0, policy, entry, steps)
        actions = {
            space.key: _action(space, raw, len(given))
            for space, raw in zip(policy.actions, entry["actions"], strict=True)
        }
        self.step += steps
        return Span(batch, actions, given)

    def _batch(
        self, index: int, policy: PolicySpec, entry: dict[str, Any], steps: int = 1
    ) -> Batch:
        endings, self._rows_per_step = None, 0
        if "endings" in entry and (ended := entry["endings"]):
            rows = self._rows(policy, ended, self._ids(index, ended["ids"]))
            reasons = np.frombuffer(ended["reasons"], "u1").reshape(len(rows[0])).copy()
            if (reasons > Reason.TRUNCATED).any():
                raise ValueError("unknown reason for an ending")
            endings = Endings(*rows, reasons, terms=self._terms(ended, rows[0]))
        last = self._last_ids.get(index)
        if last is None or last[0] != entry["ids"]:
            last = self._last_ids[index] = entry["ids"], self._ids(index, entry["ids"])
        self._rows_per_step = len(last[1])
        rows = self._rows(policy, entry, np.tile(last[1], steps) if steps > 1 else last[1].copy())
        began = np.zeros(len(rows[0]), bool)
        if "began" in entry:
            began[np.frombuffer(entry["began"], "<u4")] = True
        masks = _masks(policy, entry["masks"], len(began)) if policy.masked else {}
        for key, mask in masks.items():
            if not (possible := mask.any(axis=1)).all():
                what = f'a mask for action "{key}" that allows nothing,'
                raise self._error(rows[0], np.argmin(possible), what, "End the episode instead.")
        return Batch(Decisions(*rows, began, masks, terms=self._terms(entry, rows[0])), endings)

    def _rows(
        self, policy: PolicySpec, entry: dict[str, Any], ids: np.ndarray
    ) -> tuple[np.ndarray, Arrays, np.ndarray, Any, Any]:
        obs = {
            space.key: self._observation(space, raw, ids)
            for space, raw in zip(policy.observations, entry["obs"], strict=True)
        }
        rewards = np.frombuffer(entry["rewards"], _REWARDS).copy()
        if len(rewards) != len(ids):
            raise ValueError("each agent needs one reward")
        if not sum(map(abs, rewards.tolist())) < _LARGEST_REWARD:
            row = int(np.argmax(np.abs(rewards)))
            raise self._error(ids, row, f"the reward {rewards[row]}", "Rewards must be finite.")
        infos, stats = entry.get("infos"), entry.get("stats")
        for maps in (infos, stats):
            if maps is not None and [type(item) for item in maps] != [dict] * len(ids):
                raise ValueError("infos and stats need a map for each agent")
        if infos is not None:
            limits.check_depth(infos, 3)
        if stats is not None:
            self._check_stats(stats, ids)
            stats = self._renamed(stats)
        return ids, obs, rewards, infos, stats

    def _ids(self, policy: int, raw: bytes) -> np.ndarray:
        ids: np.ndarray = np.add(np.frombuffer(raw, _IDS), self._roster.first_id, dtype=np.int64)
        members = self._roster.members
        listed = ids[: len(members)].tolist()
        own = {agent for agent in listed if agent in members and members[agent].policy == policy}
        if len(own) != len(ids):
            raise ValueError("a batch has an agent twice, or one that was not announced for it")
        return ids

    def _observation(self, space: Space, raw: bytes, ids: np.ndarray) -> np.ndarray:
        values = np.frombuffer(raw, _WIRE_TYPES[space.dtype]).reshape(len(ids), *space.shape)
        if space.choices:
            valid = (values >= 0) & (values < space.choices)
        elif space.dtype == "float32":
            valid = np.isfinite(values)
        else:
            return values.copy()
        if np.count_nonzero(valid) != valid.size:  # Three times as fast as all().
            at = int(np.argmin(valid))
            row, index = divmod(at, space.width)
            what = f'{values.flat[at]} for observation "{space.key}" at index {index},'
            if space.choices:
                raise self._error(ids, row, what, f"It must be from 0 to {space.choices - 1}.")
            raise self._error(
                ids, row, what, "Observations must be finite: look for a division by zero."
            )
        return values.astype(np.int64) if space.choices else values.copy()

    def _check_stats(self, stats: list[Stats], ids: np.ndarray) -> None:
        for row, recorded in enumerate(stats):
            for name, values in recorded.items():
                if not (values and isinstance(values, list) and isinstance(name, str)):
                    raise ValueError("a stat needs a name and a list of values")
                if not math.isfinite(total := sum(values)):
                    what = f'{total} for stat "{name}"'
                    raise self._error(ids, row, what, "Stats must be finite.")
                if name not in self._stat_names:
                    self._stat_names.add(name)
                    self._note_name(name)
                if len(self._stat_names) > limits.MAX_STAT_NAMES:
                    remedy = f"A game may use {limits.MAX_STAT_NAMES} names: keep numbers out."
                    raise self._error(ids, row, f'one stat too many, "{name}",', remedy)

    def _terms(self, entry: dict[str, Any], ids: np.ndarray) -> list[Terms] | None:
        if not any(given := entry.get("terms") or ()):
            return None
        terms = [dict(own or {}) for own in given]
        for row, own in zip(range(len(ids)), terms, strict=True):
            own.pop(OTHER, None)
            if not sum(map(abs, own.values())) < _LARGEST_REWARD:
                raise self._error(ids, row, f"the reward terms {own}", "Rewards must be finite.")
            for name in own.keys() - self._term_names:
                if not isinstance(name, str):
                    raise ValueError("a reward term needs a name")
                self._term_names.add(name)
                self._note_name(name)
                if len(self._term_names) > limits.MAX_TERM_NAMES:
                    remedy = f"A game may use {limits.MAX_TERM_NAMES} names: keep numbers out."
                    raise self._error(ids, row, f'one reward term too many, "{name}",', remedy)
        return self._renamed(terms)

    def _note_name(self, name: str) -> None:
        if "\n" in name:
            self._without_breaks[name] = name.replace("\n", "\\n")

    def _renamed(self, maps: list[dict[str, Any]]) -> list[dict[str, Any]]:
        if not (names := self._without_breaks):
            return maps
        return [{names.get(name, name): value for name, value in own.items()} for own in maps]

    def _error(self, ids: np.ndarray, row: int | np.intp, what: str, remedy: str) -> GameError:
        name = self._roster.members[int(ids[row])].name
        step = self.step + row // (self._rows_per_step or len(ids))
        problem = one_line(f"Agent {name} sent {what} at step {step}.")
        return GameError(f"{problem}\n{remedy}")


def _action(space: Space, raw: bytes, rows: int) -> np.ndarray:
    values = np.frombuffer(raw, _WIRE_TYPES[space.dtype]).reshape(rows, *space.shape)
    if space.choices and ((values < 0) | (values >= space.choices)).any():
        raise ValueError(f'it played a choice that "{space.key}" does not have')
    return values.astype(np.int64) if space.choices else values.copy()


def _masks(policy: PolicySpec, packed: list[bytes], rows: int) -> Arrays:
    discrete = [space for space in policy.actions if space.choices]
    return {
        space.key: np.frombuffer(raw, "u1").reshape(rows, space.choices) != 0
        for space, raw in zip(discrete, packed, strict=True)
    }
