"""The collector against a plain reference, on simulated games in which anything may happen."""

import itertools
import random
from collections import defaultdict
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gdrl.bridge.batch import Batch, Decisions, Endings, Reason, merge
from gdrl.bridge.spec import PolicySpec, Space
from gdrl.training.learners.q_lambda.targets import targets_of
from gdrl.training.learners.replay import ReplayBuffer
from gdrl.training.rollout.collector import Collector
from gdrl.training.rollout.normalizer import Normalizer
from gdrl.training.rollout.observations import Preprocessor
from gdrl.training.rollout.players import ActionInfo
from gdrl.training.rollout.returns import RewardScaler, advantages
from gdrl.training.rollout.scorer import Scorer

POLICY = PolicySpec("p", (Space("serial", (1,)),), (Space("push", (1,)),))
GAMMA, LAMBDA = 0.9, 0.8


class Game:
    """One instance. It keeps each episode as plain lists, and no observation occurs twice."""

    def __init__(self, index, rng, serials, log):
        self.first_id, self.rng, self.serials, self.log = index << 32, rng, serials, log
        self.start()

    def start(self):
        self.ids, self.agents = itertools.count(self.first_id), {}
        for policy in (0, 1):
            self.agents[next(self.ids)] = SimpleNamespace(policy=policy, episode=None)

    def step(self):
        rng, asked, ended = self.rng, ([], []), ([], [])
        if rng.random() < 0.04:  # A new game takes its place, and uses the same ids again.
            for agent, own in self.agents.items():
                if own.episode:
                    own.episode.ending = Reason.LOST
                    ended[own.policy].append((agent, own.episode.obs[-1], 0, Reason.LOST))
            self.start()
        elif rng.random() < 0.3:
            self.agents[next(self.ids)] = SimpleNamespace(policy=rng.randrange(2), episode=None)
        for agent, own in list(self.agents.items()):
            if rng.random() < 0.15 and agent not in (row[0] for part in ended for row in part):
                reason, obs, reward = Reason(rng.randrange(2)), next(self.serials), rng.random()
                ended[own.policy].append((agent, obs, reward, reason))
                if own.episode:  # Or else it ends before its first decision.
                    own.episode.obs.append(obs), own.episode.rewards.append(reward)
                    own.episode.ending, own.episode = reason, None
                if rng.random() < 0.4:
                    del self.agents[agent]
                    continue
            if rng.random() < 0.6:  # It is this agent's turn.
                began, reward = own.episode is None, rng.random()
                if began:
                    own.episode = SimpleNamespace(obs=[], actions=[], rewards=[], ending=None)
                    self.log[own.policy].append(own.episode)
                else:
                    own.episode.rewards.append(reward)
                own.episode.obs.append(next(self.serials))
                asked[own.policy].append((agent, own.episode.obs[-1], reward * (not began), began))
        self.asked = asked
        return [
            Batch(Decisions(*columns(own, bool), {}), Endings(*columns(over, np.uint8)) or None)
            for own, over in zip(asked, ended, strict=True)
        ]


def columns(rows, last_type):
    ids, obs, rewards, last = ([row[at] for row in rows] for at in range(4))
    obs = {"serial": np.array(obs, np.float32)[:, None]}
    return np.array(ids, np.int64), obs, np.array(rewards), None, None, np.array(last, last_type)


class SimulatedPool:
    spec = SimpleNamespace(policies=(POLICY, POLICY))

    def __init__(self, instances, rng):
        self.log, serials = ([], []), itertools.count(1)
        self.games = [Game(index, rng, serials, self.log) for index in range(instances)]

    def groups(self, count):
        return [part for at in range(count) if (part := self.games[at::count])]

    def send_reset(self, seed, options):
        self.stepping = set(self.games)

    def send(self, actions, rows, group):
        assert not self.stepping & set(group)
        self.stepping |= set(group)
        for policy, own in enumerate(actions):
            asked = [game.agents[row[0]] for game in group for row in game.asked[policy]]
            for agent, action in zip(asked, own["push"][:, 0], strict=True):
                agent.episode.actions.append(action)

    def receive(self, group):
        assert self.stepping >= set(group)
        self.stepping -= set(group)
        return [merge(parts) for parts in zip(*(game.step() for game in group), strict=True)]


class Echo:
    """Answers an observation with a multiple of it, which shows who played and for whom."""

    def __init__(self, factor):
        self.factor = factor

    def act(self, decisions, episodes):
        assert [episode.agent for episode in episodes] == decisions.ids.tolist() != []
        obs = decisions.obs["serial"]
        return ActionInfo(
            {"push": obs * self.factor}, {"observations": obs, "actions": obs * self.factor}
        )


def value(obs):
    return np.sin(np.float64(obs))


def play(seed, instances, groups, cuts):
    """Gives the pool, each policy's scorer, and each policy's trajectories cut by cut."""
    rng = random.Random(seed)
    pool, scorers, rollouts = SimulatedPool(instances, rng), [Scorer(), Scorer()], ([], [])
    others = [None, None, None, Echo(-1), Echo(-2)]
    collector = Collector(pool, [Echo(2), Echo(3)], scorers, lambda *_: rng.choice(others), groups)
    steps = collector.play()
    for count, policies in [*cuts, (1, {0, 1})]:
        list(itertools.islice(steps, count))
        for policy in policies:
            promised = collector.builders[policy].steps
            rollouts[policy].append(collector.builders[policy].cut())
            assert promised == sum(map(len, rollouts[policy][-1]))
    return pool, scorers, [list(filter(None, own)) for own in rollouts]


def own_episodes(pool, policy):
    """Those that the policy's own player played. One player must have had the whole of each."""
    for episode in pool.log[policy]:
        factors = {action / obs for action, obs in zip(episode.actions, episode.obs, strict=False)}
        assert len(factors) <= 1
        if factors == {2 + policy}:
            yield episode


def reference_advantage(episode, step, end):
    """By the definition: a discounted sum of TD errors, up to the trajectory's end."""
    total = 0
    for at in range(step, end):
        is_terminal = at == len(episode.rewards) - 1 and episode.ending == Reason.TERMINATED
        after = 0 if is_terminal else value(episode.obs[at + 1])
        error = episode.rewards[at] + GAMMA * after - value(episode.obs[at])
        total += (GAMMA * LAMBDA) ** (at - step) * error
    return total


SCHEDULES = (
    st.integers(0, 2**32),
    st.integers(1, 3),
    st.integers(1, 3),
    st.lists(st.tuples(st.integers(1, 12), st.sets(st.integers(0, 1))), min_size=3, max_size=8),
)


@settings(max_examples=150)
@given(*SCHEDULES)
def test_trajectories_advantages_and_scores_are_those_of_a_plain_reference(
    seed, instances, groups, cuts
):
    pool, scorers, rollouts = play(seed, instances, groups, cuts)
    for policy, scorer in enumerate(scorers):
        episodes, done = list(own_episodes(pool, policy)), defaultdict(int)
        episode_at = {obs: episode for episode in episodes for obs in episode.obs}
        for rollout in rollouts[policy]:
            expected = []
            for piece in rollout:
                episode = episode_at[piece.steps["observations"][0, 0]]
                start = done[id(episode)]
                end = done[id(episode)] = start + len(piece)
                seen = [*piece.steps["observations"][:, 0], *piece.final_obs["serial"]]
                assert seen == episode.obs[start : end + 1] and piece.first == (start == 0)
                assert piece.steps["actions"][:, 0].tolist() == episode.actions[start:end]
                assert piece.rewards == episode.rewards[start:end]
                ending = episode.ending if end == len(episode.rewards) else None
                # A game may be lost just after a cut, and that adds no step.
                assert piece.ending == ending or (piece.ending, ending) == (None, Reason.LOST)
                expected += [reference_advantage(episode, at, end) for at in range(start, end)]
            rewards = np.concatenate([piece.rewards for piece in rollout])
            values = value(np.concatenate([piece.steps["observations"][:, 0] for piece in rollout]))
            finals = value([piece.final_obs["serial"][0] for piece in rollout])
            found = advantages(rollout, rewards, values, finals, GAMMA, LAMBDA)
            assert found == pytest.approx(expected, abs=1e-5)
        assert [done[id(one)] for one in episodes] == [len(one.rewards) for one in episodes]
        finished = [one for one in episodes if one.ending in (Reason.TERMINATED, Reason.TRUNCATED)]
        scores = zip(scorer.scores["episode_return"], scorer.scores["episode_length"], strict=True)
        assert sorted(scores) == sorted((sum(one.rewards), len(one.rewards)) for one in finished)
        assert len(scorer.scores["episodes_lost"]) == [e.ending for e in episodes].count(
            Reason.LOST
        )


@settings(max_examples=60)
@given(*SCHEDULES, st.integers(1, 3), st.sampled_from([3, 20, 10_000]))
def test_replayed_returns_follow_one_episode_across_cuts_and_a_restart(
    seed, instances, groups, cuts, n_steps, capacity
):
    pool, _, (rollouts, _) = play(seed, instances, groups, cuts)
    options = {"buffer_size": capacity, "gamma": GAMMA, "n_steps": n_steps}
    first, resumed = (
        ReplayBuffer(options, Preprocessor(POLICY, None), "cpu", np.random.default_rng(0))
        for _ in "ab"
    )
    for rollout in rollouts:
        first.add(rollout)
    if not rollouts:
        return
    for part in first.unsaved(10_000):
        resumed.restore(part)
    places = {obs: (one, at) for one in own_episodes(pool, 0) for at, obs in enumerate(one.obs)}
    for buffer in (first, resumed):
        for obs, action, after, done, reward, discount in zip(*buffer.sample(30), strict=True):
            episode, at = places[obs.item()]
            rewards = episode.rewards[at : at + n_steps]
            is_last = at + len(rewards) == len(episode.rewards)
            assert (action, after) == (episode.actions[at], episode.obs[at + len(rewards)])
            assert done == (is_last and episode.ending == Reason.TERMINATED)
            expected = sum(GAMMA**k * own for k, own in enumerate(rewards)), GAMMA ** len(rewards)
            assert (reward.item(), discount.item()) == pytest.approx(expected, abs=1e-5)


@settings(max_examples=30)
@given(*SCHEDULES, st.integers(5, 300))
def test_lambda_returns_of_replayed_slices_stay_within_an_episode(
    seed, instances, groups, cuts, capacity
):
    pool, _, (rollouts, _) = play(seed, instances, groups, cuts)
    options, rng = {"buffer_size": capacity, "gamma": GAMMA}, np.random.default_rng(0)
    buffer = ReplayBuffer(options, Preprocessor(POLICY, None), "cpu", rng)
    for rollout in rollouts:
        buffer.add(rollout)
    if not rollouts:
        return
    steps = buffer.slices(9, 4) | {"explored": np.zeros((4, 9), bool)}
    for name in ("observations", "next_observations"):
        steps[name] = buffer.raw(name)[steps["rows"], 0]
    returns = targets_of(steps, np.sin(steps["next_observations"]), GAMMA, LAMBDA)
    places = {obs: (one, at) for one in own_episodes(pool, 0) for at, obs in enumerate(one.obs)}

    def expected(serials):
        episode, at = places[serials[0]]
        after = episode.obs[at + 1]
        is_over = at + 1 == len(episode.rewards) and episode.ending == Reason.TERMINATED
        value = 0 if is_over else np.sin(after)
        rest = expected(serials[1:]) if serials[1:2] == [after] else value
        return episode.rewards[at] + GAMMA * ((1 - LAMBDA) * value + LAMBDA * rest)

    for (step, column), found in np.ndenumerate(returns):
        serials = steps["observations"][step:, column].tolist()
        assert found == pytest.approx(expected(serials), abs=1e-4)


@settings(max_examples=30)
@given(*SCHEDULES)
def test_rewards_are_scaled_by_the_spread_of_their_discounted_sums(seed, instances, groups, cuts):
    pool, _, (rollouts, _) = play(seed, instances, groups, cuts)
    scaler = RewardScaler(GAMMA)
    for rollout in rollouts:
        scaler.update(rollout)
    scaled = scaler.normalizer.scale(np.array([0.001]))
    sums = [
        total
        for episode in own_episodes(pool, 0)
        for total in itertools.accumulate(episode.rewards, lambda so_far, r: GAMMA * so_far + r)
    ]
    assert not sums or scaled == pytest.approx(0.001 / np.sqrt(np.var(sums) + 1e-6), rel=1e-4)


def test_a_normaliser_fed_in_parts_has_the_moments_of_all_rows():
    rows = np.random.default_rng(0).normal(5, 3, (100, 4))
    ours, other = Normalizer.empty(4), Normalizer.empty(4)
    ours.update(rows[:1]), other.update(rows[1:7]), other.update(rows[7:])
    ours.merge(Normalizer.empty(4)), ours.merge(other)
    assert [*ours.mean, *ours.variance] == pytest.approx([*rows.mean(0), *rows.var(0)])
