"""Brings checkpoints and replay buffers of earlier formats to the present one, as they are read."""

from __future__ import annotations

from typing import Any

import numpy as np
import torch

from gdrl.training.rollout.observations import ObservationLayout

#: The id of a run's policy if it has no others.
ONLY_POLICY = "default_policy"


def checkpoint(data: dict[str, Any]) -> dict[str, Any]:
    data = _from_format_1(data) if data["format"] == 1 else data
    if data["format"] < 4:
        # The encoder of Q(λ) lay within an extractor, a name that no other network has.
        states = [own for own in data["learner"].values() if "parameters" in own]
        past_selves = [own["weights"] for own in data["opponents"]]
        for weights in [own["parameters"]["policy"] for own in states] + past_selves:
            for name in [name for name in weights if ".extractor.vision." in name]:
                weights[name.replace(".extractor.vision.", ".encoder.")] = weights.pop(name)
    return data


def _from_format_1(data: dict[str, Any]) -> dict[str, Any]:
    """In format 1, each library kept its own normalisers, and past selves had none."""
    learner = dict(data["learner"])
    moments, league = learner.pop("moments"), learner.pop("league", None)
    if "parameters" in learner:  # SB3's, which had one policy.
        updates = learner.pop("counters")["_n_updates"]
        learner = {ONLY_POLICY: {**learner, "updates": updates, "returns": moments.get("returns")}}
        moments = {ONLY_POLICY: moments.get("observations")}
    normalizers = moments if data["config"]["normalize"] else {}
    opponents = [
        {"step": step, **snapshot, "normalizer": normalizers.get(ONLY_POLICY)}
        for step, snapshot in (sorted(league["snapshots"].items()) if league else ())
    ]
    rating = {"rating": league["rating"]} if league else {}
    return {
        **data,
        "learner": learner,
        "normalizers": normalizers,
        "opponents": opponents,
        **rating,
    }


def replay(data: dict[str, Any], layout: ObservationLayout) -> dict[str, Any]:
    """In format 1, pictures were float32, and SB3's buffer had a column for each agent."""
    if data["format"] > 1:
        return data
    if "timeouts" in data:
        agents = data["rewards"].shape[1]
        data = {name: data[name].flatten(0, 1) for name in data.keys() - {"format"}}
        done, truncated = data.pop("dones") > 0, data.pop("timeouts") > 0
        after = torch.arange(len(done)) + agents
        data["successors"] = torch.where(done | (after >= len(done)), -1, after)
        data["terminated"] = done & ~truncated
    for name in data.keys() & {"observations", "next_observations"}:
        numbers, pixels = np.split(data[name].numpy(), [layout.numbers], axis=1)
        data[name] = torch.from_numpy(layout.pack(numbers, pixels.astype(np.uint8)))
    return data
