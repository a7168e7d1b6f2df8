"""`gdrl compare`, and `gdrl train --seeds`."""

import json
import re
import shutil
from pathlib import Path

import pytest
from PIL import Image
from support import ROOT, gdrl, guess, metrics

from gdrl.training.config.schema import Config
from gdrl.training.experiments.compare import compare
from gdrl.training.experiments.runs import Group, Run, load


@pytest.mark.slow
def test_seeds_form_a_group_that_beats_a_run_that_cannot_learn(lab, tmp_path):
    good, bad, short = tmp_path / "good", tmp_path / "[b]$\\ad$", ["--timesteps", 4000]
    assert "95% interval" in gdrl(*guess(lab, good), *short, "--seed", 4, "--seeds", 3)
    assert {path.name for path in good.iterdir()} == {"seed-4", "seed-5", "seed-6", "compare.png"}
    assert (
        gdrl(*guess(lab, good), *short, "--seed", 4, "--seeds", 3, "--resume").count("is complete")
        == 3
    )
    gdrl(*guess(lab, bad), *short, "--set=hyperparameters.learning_rate=1e-9")
    result = json.loads(gdrl("compare", bad, good, good / "seed-4", "--json", cwd=tmp_path))
    best, other = result["groups"]
    finals = [metrics(Path(run))[-1]["episode_return"] for run in best["runs"]]
    assert (best["name"], len(finals), other["verdict"]) == ("good", 3, "worse")
    assert best["final_return"] == pytest.approx(sum(finals) / 3, abs=0.08)
    assert re.search(r"game: '?\w{10}\b", (bad / "config.yaml").read_text())
    assert other["settings"] == {"hyperparameters.learning_rate": 1e-9}
    assert Image.open(tmp_path / "compare.png").width > 1000
    assert "[b]$\\ad$" in gdrl("compare", bad, good, cwd=tmp_path)


def group(*finals, **config):
    def run(final):
        lines = [
            {"step": step, "seconds": step / 10, "episodes": 50, "episode_return": final * step / 4}
            for step in range(1, 5)
        ]
        return Run(Path(str(final)), Config(**config), lines, [final - 1, final, final + 1])

    return Group(list(map(run, finals)))


@pytest.mark.parametrize(
    ("other", "verdict"),
    [
        # Welch's t is 2.45 and 3.67, and 2.78 is significant.
        (group(7, 8, 9), "within the noise"),
        (group(6, 7, 8), "worse"),
        (group(6), "within the noise"),
        (group(4), "worse"),
        (group(4, reward_weights={"coin": 0}), "has other rewards"),
    ],
)
def test_a_gap_is_held_against_the_spread_of_seeds(other, verdict):
    assert [row["verdict"] for row in compare([other, group(9, 10, 11)])["groups"]] == [
        "best",
        verdict,
    ]


def test_one_seed_each_is_never_called_more_than_that():
    result = compare([group(5), group(20), group(19)])
    rows = [(row["verdict"], row["steps_to_common_return"]) for row in result["groups"]]
    assert rows == [("best", 1), ("within the noise", 2), ("worse on this seed", 4)]
    assert result["common_return"] == 5


def test_missing_runs_and_other_games_are_said(tmp_path):
    stored = [ROOT / "tests/stored" / name for name in ("format-1-sb3", "format-2-sb3-self-play")]
    assert "are of different games" in gdrl("compare", *stored, cwd=tmp_path)
    assert "gone does not exist" in gdrl("compare", stored[0], "gone", cwd=tmp_path, code=1)
    assert "holds no run" in gdrl("compare", tmp_path, cwd=tmp_path, code=1)
    assert "starts the game itself" in gdrl("train", "--seeds", 2, cwd=tmp_path, code=1)


def test_runs_from_before_and_after_an_edit_of_the_game_are_kept_apart(tmp_path, caplog):
    for seed, version in enumerate(["before", "before", "after"]):
        stored = ROOT / "tests/stored/format-2-sb3-self-play"
        config = shutil.copytree(stored, tmp_path / str(seed)) / "config.yaml"
        text = config.read_text().replace("seed: 0", f"seed: {seed}")
        config.write_text(f"{text}  game: {version}\n")
    rows = compare(load([tmp_path]))["groups"]
    assert {row["name"]: row["settings"] for row in rows} == {
        "0, 1": {"game version": "before"},
        "2": {"game version": "after"},
    }
    assert "The game was edited between these runs" in caplog.text
