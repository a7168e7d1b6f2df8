"""Says what a run's numbers suggest about its rewards and actions, if they suggest anything."""

from __future__ import annotations

import difflib
import logging
import math
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from statistics import fmean

import numpy as np

from gdrl.bridge.rewards import OTHER
from gdrl.bridge.spec import PolicySpec, Space
from gdrl.settings.validation import suggestion
from gdrl.training.config.schema import Config
from gdrl.training.rollout import usage
from gdrl.training.rollout.scorer import TERM, Scores, under
from gdrl.training.run.metrics import WINDOW, Line

#: Before this many steps, a run's numbers are those of random play.
FEWEST_STEPS = 10_000
#: A run is looked at for flatness here, and whenever its steps have doubled.
FIRST_LOOK = 50_000
#: How many lines of metrics "lately" covers, and how many episodes are kept.
RECENT_LINES, KEPT_EPISODES = 8, 200
#: How many times all others a term must be to drown them: if paid at most steps, and if not.
DROWNS_IF_DENSE, DROWNS = 20, 200
#: A choice counts as unused below this share of what an even spread would give it.
UNUSED = 0.03
AT_BOUND = 0.9
#: With its stat `success` at this, an agent is doing what its game wants.
SUCCEEDS = 0.8

NO_REWARD = (
    "The agent has never had a reward, so it has nothing to learn from. Check that the game pays "
    "one. If luck cannot earn it, also pay a little for progress."
)
DROWNING = (
    'The reward term "{}" drowns the rest: it is {:,.0f} times as large as {}. If the rest '
    "matters, scale it down with reward_weights."
)
ENDING_EARLY = (
    "Ending early pays better than playing: the shorter an episode is, the more it earns. Unless "
    "a quick end is the goal, lower what each step costs, or make failing cost more."
)
NO_EXPLORATION = (
    "The policy has stopped exploring. Earlier episodes earned up to {:.3g}, and it has settled "
    "for {:.3g} at the most. Start again with a higher ent_coef, or a lower learning_rate."
)

log = logging.getLogger("gdrl")


class Advisor:
    """Follows a run from where it starts or resumes."""

    def __init__(self, config: Config, policies: Sequence[PolicySpec], lines: list[Line]) -> None:
        """`lines` are the run's metrics, to which its new ones are added."""
        self._config, self._policies, self._lines = config, policies, lines
        self._first_step = int(lines[-1]["step"]) if lines else 0
        self._next_look = self._first_step + FIRST_LOOK
        self._was_rewarded = any(line.get("episode_return") for line in lines)
        self._usage: dict[str, deque[float]] = defaultdict(lambda: deque(maxlen=RECENT_LINES))
        self._failures: deque[float] = deque(maxlen=KEPT_EPISODES)
        #: The length and the return of the first episodes, and of the latest.
        self._early: list[tuple[float, float]] = []
        self._late: deque[tuple[float, float]] = deque(maxlen=KEPT_EPISODES)
        self._lowest, self._highest = math.inf, -math.inf
        self._unseen = set(config.weights()) - {OTHER}
        self._said: set[str] = set()

    def take_from(self, scores: Scores) -> None:
        """Notes the new episodes, and removes what is no metric."""
        self._was_rewarded |= bool(scores.pop(usage.REWARDED, None))
        self._failures += scores.pop(usage.FAILED, ())
        for name in [name for name in scores if name.startswith(usage.USAGE)]:
            self._usage[name].append(fmean(scores.pop(name)))
        returns = scores.get("episode_return", [])
        episodes = list(zip(scores.get("episode_length", ()), returns, strict=True))
        self._early += episodes[: KEPT_EPISODES - len(self._early)]
        self._late += episodes
        self._lowest, self._highest = min([self._lowest, *returns]), max([self._highest, *returns])

    def while_running(self) -> list[str]:
        """Call it after each line. Gives the advice that is new, if the run has long been flat."""
        self._check_weights(is_final=self._lines[-1]["episodes"] >= 10 * WINDOW)
        if (step := int(self._lines[-1]["step"])) < self._next_look:
            return []
        self._next_look = 2 * step
        returns = self._returns()
        *_, before, lately = np.array_split(returns, 4)
        if len(lately) and lately.mean() - before.mean() > 0.05 * np.ptp(returns):
            return []
        new = {topic: text for topic, text in self._findings() if topic not in self._said}
        self._said.update(new)
        return list(new.values())

    def at_the_end(self) -> list[str]:
        if not self._lines:
            return []
        self._check_weights(is_final=True)
        return [text for _, text in self._findings()]

    def _check_weights(self, is_final: bool) -> None:
        """A game names a term only as it pays it, so a weight's name cannot be checked sooner."""
        if not self._unseen:
            return
        seen = {*under(TERM, self._lines[-1]), *under(usage.PAID, dict.fromkeys(self._usage, 0))}
        self._unseen -= seen
        for name in sorted(self._unseen):
            if is_final or difflib.get_close_matches(
                name, seen - {*self._config.weights()}, 1, 0.8
            ):
                self._unseen.remove(name)
                problem = f'reward_weights has "{name}", but the game has paid no such term so far.'
                log.warning("%s %s", problem, suggestion(name, sorted(seen)))

    def _findings(self) -> Iterator[tuple[str, str]]:
        """Each with its topic."""
        steps = self._lines[-1]["step"] - self._first_step
        if not self._was_rewarded:
            if steps >= FEWEST_STEPS / 5:
                yield "no reward", NO_REWARD
        elif steps >= FEWEST_STEPS:
            yield from self._drowning()
            yield from self._ending_early()
            yield from self._no_exploration()
            # A winner may well run at full speed, or have no need of a move.
            if self._lines[-1].get("stats/success", 0) < SUCCEEDS:
                yield from self._one_sided_actions()

    def _one_sided_actions(self) -> Iterator[tuple[str, str]]:
        shares = self._shares()
        for at, policy in enumerate(self._policies):
            whose = f" of {policy.name}" if self._policies[1:] else ""
            for key in policy.actions:
                found = _unused if key.choices else _saturated
                if text := found(at, key, shares, policy.masked):
                    yield f"{at}/{key.key}", f'The action "{key.key}"{whose} {text}'

    def _drowning(self) -> Iterator[tuple[str, str]]:
        weights, sizes = self._config.weights(), defaultdict[str, float](float)
        for line in self._lines[len(self._lines) // 2 :]:
            for name, value in under(TERM, line).items():
                sizes[name] += abs(value)
        # A term that the policy has learned to avoid was once larger.
        for line in self._lines[: len(self._lines) // 2]:
            for name, value in under(TERM, line).items():
                sizes[name] = max(sizes[name], abs(value) * math.ceil(len(self._lines) / 2))
        terms = sorted((name for name in sizes if weights.get(name, 1)), key=sizes.__getitem__)
        if rest := sum(sizes[name] for name in terms[:-1]):
            *others, largest = terms
            is_dense = self._shares().get(usage.PAID + largest, 0) > 0.5
            if (ratio := sizes[largest] / rest) >= (DROWNS_IF_DENSE if is_dense else DROWNS):
                yield "drowning", DROWNING.format(largest, ratio, ", ".join(others))

    def _ending_early(self) -> Iterator[tuple[str, str]]:
        if len(self._late) < WINDOW / 2 or self._config.self_play or self._policies[1:]:
            return
        earns_nothing = fmean(total <= 0 for _, total in self._late) > 0.9
        # Once it has learned to quit at once, only the early episodes still vary.
        samples = [*self._late], [*self._early, *self._late]
        if earns_nothing and fmean(self._failures) > 0.8 and any(map(_shorter_is_better, samples)):
            yield "ending early", ENDING_EARLY

    def _no_exploration(self) -> Iterator[tuple[str, str]]:
        """A policy that has solved its game is sure of itself too, so that alone is no fault."""
        entropies = [
            -own["train/entropy_loss"] for own in self._lines if "train/entropy_loss" in own
        ]
        if not entropies or not self._late or self._config.self_play:
            return
        is_discrete = all(key.choices for key in self._policies[0].actions)
        width = sum(key.width for key in self._policies[0].actions)
        # A Gaussian loses one unit of entropy whenever its spread shrinks by a factor of e.
        limit = 0.1 * max(entropies) if is_discrete else max(entropies) - 2 * width
        best_lately = max(total for _, total in self._late)
        once_did_better = self._highest - best_lately > 0.25 * (self._highest - self._lowest)
        is_one_task = not self._config.curriculum
        if fmean(entropies[-3:]) < limit and once_did_better and is_one_task:
            yield "exploration", NO_EXPLORATION.format(self._highest, best_lately)

    def _returns(self) -> np.ndarray:
        scores = (line.get("elo", line.get("episode_return")) for line in self._lines)
        return np.array([score for score in scores if score is not None])

    def _shares(self) -> dict[str, float]:
        return {name: fmean(values) for name, values in self._usage.items()}


def _shorter_is_better(episodes: list[tuple[float, float]]) -> bool:
    lengths, returns = np.array(episodes).T
    return bool(lengths.std() and returns.std() and np.corrcoef(lengths, returns)[0, 1] < -0.3)


def _unused(policy: int, key: Space, shares: dict[str, float], is_masked: bool) -> str:
    used = [shares.get(usage.chosen(policy, key, choice), 1) for choice in range(key.choices)]
    if not (unused := [str(at) for at, share in enumerate(used) if share < UNUSED / key.choices]):
        return ""
    cause = "its mask may forbid it, or " if is_masked else ""
    return (
        f"is almost never used with the choice {', '.join(unused)}. If the agent should use that, "
        f"{cause}nothing rewards it. If not, removing it makes learning faster."
    )


def _saturated(policy: int, key: Space, shares: dict[str, float], _is_masked: bool) -> str:
    for index in range(min(key.width, usage.MOST_COLUMNS)):
        for side, adjective in (("low", "lower"), ("high", "upper")):
            if shares.get(usage.at_bound(policy, key, index, side), 0) >= AT_BOUND:
                which = f" with its value {index}" if key.width > 1 else ""
                return (
                    f"is almost always at its {adjective} bound{which}. Either its range is too "
                    "small, or going to the limit costs nothing. Widen the range, or charge for it."
                )
    return ""
