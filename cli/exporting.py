"""`gdrl export`."""

from __future__ import annotations

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from gdrl import training
from gdrl.bridge.errors import ConfigError
from gdrl.cli import events, options, terminal
from gdrl.cli.activity import Activity

if TYPE_CHECKING:
    from gdrl.settings.validation import Source
    from gdrl.training.evaluation.difficulties import Candidates


def export(
    run: Annotated[Path, Argument(help="A run folder, or one of its checkpoints.")],
    output: Annotated[
        Path | None, Option("--output", "-o", help="The file to write, if not the run's own.")
    ] = None,
    difficulties: Annotated[
        bool, Option("--difficulties", help="Writes easy.onnx, medium.onnx and hard.onnx.")
    ] = False,
    score: Annotated[
        float | None, Option(help="Exports the checkpoint whose score is nearest to this.")
    ] = None,
    episodes: Annotated[
        int, Option(min=1, max=10**7, help="With those two: how many score each checkpoint.")
    ] = 20,
    env_path: options.EnvPath = None,
    scene: options.Scene = None,
    game_arg: options.GameArgs = None,
    user_data: options.UserData = None,
    minari: Annotated[
        str | None, Option(metavar="ID", help="Makes a Minari dataset of a folder of recordings.")
    ] = None,
) -> None:
    """Export a policy to ONNX, to play inside the game. Or export recordings to Minari."""
    if sum([difficulties, score is not None, bool(minari)]) > 1:
        raise ConfigError("--difficulties, --score and --minari do not go together.\nKeep one.")
    if minari:
        from gdrl.training.demos.datasets import to_minari

        for name in to_minari(run, minari):
            terminal.say(f'Wrote the dataset. Open it with minari.load_dataset("{name}")')
        return
    if difficulties or score is not None:
        game = {"env_path": env_path, "scene": scene, "game_arg": game_arg, "user_data": user_data}
        flags = options.sources(None, None, **game)
        _export_by_score(run, output or run, score, episodes, flags)
    else:
        from gdrl.training.export.policy_file import PolicyFile

        files = training.export_policy(run, output)
        for file in files:
            terminal.say(f"Wrote {file}, which matches the trained policy.")
        events.emit("result", policies={PolicyFile.load(f).spec.name: f.absolute() for f in files})
    terminal.say(
        "To use it, set Sync's Onnx Model Path to it, and its Control Mode to Onnx Inference."
    )


def _export_by_score(
    run: Path, output: Path, score: float | None, episodes: int, flags: list[Source]
) -> None:
    from gdrl.training.evaluation.difficulties import score_checkpoints
    from gdrl.training.export.runs import output_file

    if score is None and (output.is_file() or output.suffix == ".onnx") and output != run:
        raise ConfigError(f"--difficulties writes three files, so {output} must be a folder.")
    if score is not None:
        if not math.isfinite(score):
            raise ConfigError(f"--score must be a number, not {score}.")
        is_folder = output == run or output.is_dir()
        output = output_file(output / f"score-{score:g}.onnx" if is_folder else output)
    with Activity("Checkpoint") as activity:
        candidates = score_checkpoints(run, flags, episodes, activity.update)
    if score is None:
        chosen = {output / f"{name}.onnx": own for name, own in candidates.by_difficulty().items()}
    else:
        chosen = {output: candidates.nearest(score)}
    low, high = (candidates.checkpoints[at].score for at in (0, -1))
    terminal.say(
        f"{len(candidates.checkpoints)} checkpoint(s) score from {low:.4g} to {high:.4g}, "
        f"as their {candidates.measure}."
    )
    for target, own in chosen.items():
        for file in training.export_policy(own.path, target):
            terminal.say(f"Wrote {file}, from step {own.step:,}, which scores {own.score:.4g}.")
    if score is None:
        _explain_any_gaps(candidates, output)


def _explain_any_gaps(candidates: Candidates, folder: Path) -> None:
    from gdrl.training.evaluation.difficulties import DIFFICULTIES

    found = candidates.by_difficulty()
    if not (missing := [f"{name}.onnx" for name in DIFFICULTIES if name not in found]):
        return
    steps: dict[str, list[int]] = {}
    for own in candidates.checkpoints:
        steps.setdefault(f"score {own.score:.4g}", []).append(own.step)
    terminal.facts(
        {
            score: "at step " + "; ".join(f"{at:,}" for at in sorted(own))
            for score, own in steps.items()
        }
    )
    stale = [f" {name} there is from before." for name in missing if (folder / name).exists()]
    terminal.complain(
        f"This run's checkpoints have only {len(found)} different score(s), so gdrl has not "
        f"written {' or '.join(missing)} to {folder}.{''.join(stale)}\n"
        "For more levels, weaken hard.onnx with a reaction delay and randomness.",
        "Warning",
        "yellow",
    )
