"""Every way of ending an episode, from every place in a game's code, in real Godot."""

import itertools
import re
from collections import defaultdict

import numpy as np
import pytest
from policies import TOOL, export, random_policy_of
from support import play_alone

from gdrl.bridge.batch import Reason
from gdrl.bridge.options import PoolOptions
from gdrl.bridge.pool import Pool
from gdrl.bridge.spec import Autoreset, PolicySpec, Space

IN_A_TICK = ["_physics_process", "_process", "deferred", "set_action"]
AT_A_DECISION = ["get_reward", "get_obs", "get_info", "get_action_mask"]
STAYING = ["end_episode", "truncate", "done"]
#: Where, how, and whether the prize is paid before the episode is ended.
ENDINGS = [
    ("another's get_obs", "end_episode", True),
    *itertools.product(IN_A_TICK + AT_A_DECISION, STAYING, [True, False]),
    *itertools.product(IN_A_TICK, ["queue_free", "free"], [True, False]),
]


def params_of(dimension, endings):
    return {"case": f"ending_{dimension}", "agents": len(endings), "endings": endings}


def episodes_of(lab, params, autoreset):
    """By agent: the return, the length, the final observation and the reason of each episode."""
    episodes, totals, lengths = defaultdict(list), defaultdict(float), defaultdict(int)
    with Pool(lab, PoolOptions(params=params, autoreset=autoreset)) as pool:
        (batch,) = pool.reset()
        for _ in range(6):
            for agent, reward in zip(batch.decisions.ids, batch.decisions.rewards, strict=True):
                totals[agent] += reward
                lengths[agent] += 1
            pool.send([{"tool": np.zeros(len(batch.decisions), np.int64)}])
            (batch,) = pool.receive()
            for row, agent in enumerate(batch.endings.ids if batch.endings else ()):
                total = totals.pop(agent) + batch.endings.rewards[row]
                seen, reason = batch.endings.obs["decisions"][row, 0], batch.endings.reasons[row]
                episodes[agent].append((total, lengths.pop(agent), seen, reason))
    return episodes


@pytest.mark.parametrize("autoreset", Autoreset)
@pytest.mark.parametrize("dimension", ["2d", "3d"])
def test_the_last_reward_counts_once_in_the_step_that_earned_it(lab, dimension, autoreset):
    episodes = episodes_of(lab, params_of(dimension, ENDINGS), autoreset)
    expected = {}
    for ending in ENDINGS:
        reason = Reason.TRUNCATED if ending[1] == "truncate" else Reason.TERMINATED
        # One that has been freed cannot be asked, so its last observation stands in.
        stays = ending[1] in STAYING
        expected[ending] = [(10, 2, 2, reason)] * 2 if stays else [(10, 2, 1, reason)]
    assert {ending: episodes[agent][:2] for agent, ending in enumerate(ENDINGS)} == expected


@pytest.mark.parametrize("dimension", ["2d", "3d"])
def test_a_shipped_game_has_the_same_episodes(lab, tmp_path, dimension):
    policy = PolicySpec("p", (Space("decisions", (1,)),), (TOOL,))
    (file := tmp_path / "policy.onnx").write_bytes(export(random_policy_of(policy)))
    # Nothing asks for a reward or an info there.
    endings = [own for own in ENDINGS if own[0] not in ("get_reward", "get_info")]
    lengths = defaultdict(list)
    output = play_alone(lab, file, params_of(dimension, endings), frames=40)
    for agent, length in re.findall(r"ENDED Agent(\d+) (\d+)", output):
        lengths[endings[int(agent)]].append(int(length))
    expected = {own: [2, 2] if own[1] in STAYING else [2] for own in endings}
    assert {own: found[:2] for own, found in lengths.items()} == expected
