"""Each piece of advice, on a game that has its fault, and none on games that do not."""

import pytest
from support import gdrl, param_flags, sets, slow

ADVICE = {
    "silent": "has never had a reward",
    "drowned": 'term "alive" drowns the rest',
    "suicide": "Ending early pays better",
    "unused": '"pick" is almost never used with the choice 3.',
    "bound": '"gas" is almost always at its upper bound.',
    "settles": "has stopped exploring",
    "none": "",
}


def train(lab, run, fault, steps):
    job = ["--env-path", lab, "--run-dir", run, "--timesteps", steps, "--instances", 1]
    return gdrl("train", *job, *param_flags(case="misled", agents=32, fault=fault))


@pytest.mark.parametrize(
    "fault", ["silent", "drowned", "none", *map(slow, ["unused", "suicide", "bound", "settles"])]
)
def test_a_fault_gets_its_own_advice_and_no_other(lab, tmp_path, fault):
    output = train(
        lab,
        tmp_path,
        fault,
        {"silent": 3000, "drowned": 11_000, "suicide": 11_000}.get(fault, 25_000),
    )
    given = output.partition("Advice:\n")[2].partition("Next:")[0].splitlines()
    assert [ADVICE[fault] in line for line in given] == [True] * (fault != "none"), output


@pytest.mark.slow
def test_a_run_that_is_flat_for_long_is_told_before_it_ends(lab, tmp_path):
    output = train(lab, tmp_path, "silent", 53_000)
    assert output.count("Advice: The agent has never had a reward") == 1


@pytest.mark.parametrize(
    "example",
    [*map(slow, ["chase", "platformer", "maze", "recall", "tag", "tictactoe", "orchard"])],
)
@pytest.mark.timeout(900)
def test_the_examples_get_none(editor, tmp_path, example):
    job = ["--example", example, "--run-dir", tmp_path, *sets(checkpoint_seconds=1000)]
    assert "Advice" not in gdrl("train", *job)
