"""The refusals and the manual's table follow what each algorithm declares."""

import dataclasses

import pytest
from manual import text_of
from policies import GAS, TOOL

from gdrl.bridge.errors import ConfigError
from gdrl.bridge.spec import PolicySpec, Space
from gdrl.training import plan
from gdrl.training.config import sources
from gdrl.training.config.algorithms import ANY, CONTINUOUS, ONE_CHOICE
from gdrl.training.config.defaults import ALGORITHMS
from gdrl.training.learners.registry import POLICY_TRAINERS

ALL = [(trainer, name) for trainer, family in ALGORITHMS.items() for name in family]
ACTIONS = {ANY: "Any", CONTINUOUS: "Continuous", ONE_CHOICE: "One discrete key"}
COLUMNS = {
    "Masks": "masks",
    "Memory": "memory",
    "Several policies": "several_policies",
    "Replay buffer": "keeps_replay",
    "Demos": "demos",
    "Curiosity and GAIL": "reward_signals",
}


def test_the_manuals_table_says_what_the_algorithms_declare():
    rows = [["`trainer`", "`algorithm`", "Actions", *COLUMNS]]
    for trainer, name in ALL:
        own = ALGORITHMS[trainer][name]
        answers = ["Yes" if getattr(own, ability) else "No" for ability in COLUMNS.values()]
        rows.append([f"`{trainer}`", f"`{name}`", ACTIONS[own.actions], *answers])
    title, *lines = (f"| {' | '.join(row)} |" for row in rows)
    table = "\n".join([title, "|---" * len(rows[0]) + "|", *lines])
    assert f"\n{table}\n\n" in text_of("config"), f"docs/config.md should have:\n{table}"


def refuses(job):
    try:
        job()
    except ConfigError:
        return True
    return False


@pytest.mark.parametrize(("trainer", "name"), ALL)
def test_an_algorithm_refuses_just_what_it_does_not_declare(tmp_path, trainer, name):
    own = ALGORITHMS[trainer][name]
    policy = PolicySpec("p", (Space("seen", (1,)),), (GAS if own.actions == CONTINUOUS else TOOL,))

    def takes_game(*policies):
        return not refuses(lambda: own.check(policies, ALGORITHMS[trainer]))

    def takes_config(**more):
        given = sources.from_python({"trainer": trainer, "algorithm": name, **more}, "train()")
        return not refuses(lambda: plan.make(given, [], tmp_path / "run"))

    assert takes_game(policy) and takes_config()
    assert takes_game(policy, policy) == own.several_policies
    assert takes_game(dataclasses.replace(policy, masked=True)) == own.masks
    assert takes_game(dataclasses.replace(policy, actions=(GAS, TOOL))) == (own.actions == ANY)
    assert takes_config(demos="recordings") == own.demos
    assert takes_config(curiosity=True) == own.reward_signals


def test_each_algorithm_of_the_default_trainer_has_a_class_that_trains_it():
    assert POLICY_TRAINERS.keys() == ALGORITHMS["sb3"].keys()
