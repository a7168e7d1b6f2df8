"""How Q(λ) plays and learns. `learn` is its whole update."""

from __future__ import annotations

import copy
import functools
import logging
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from gdrl.bridge.batch import Decisions
from gdrl.training.learners import schedules
from gdrl.training.learners.interface import Network, other_network
from gdrl.training.learners.networks.distributions import held_epsilon_greedy
from gdrl.training.learners.optimizer import Adam
from gdrl.training.learners.policy_trainer import Pause, ReplayTrainer
from gdrl.training.learners.q_lambda import mirroring, novelty
from gdrl.training.learners.q_lambda.network import QNetwork
from gdrl.training.learners.q_lambda.planner import MOST_WEIGHTS, SHORTEST_BLOCK, BlockPlanner
from gdrl.training.learners.q_lambda.route_search import RouteSearch
from gdrl.training.learners.q_lambda.targets import targets_of
from gdrl.training.rollout.players import ActionInfo, Episode, Planner
from gdrl.training.rollout.returns import RewardScaler
from gdrl.training.rollout.trajectories import Trajectory
from gdrl.training.run.checkpoints import restored, stored

#: The replay buffer is drawn from in slices of this many consecutive steps.
SLICE_STEPS = 16
#: Targets are worked out for this many minibatches at once.
MINIBATCHES_PER_DRAW = 32
#: `early_update_factor` has halved after three times this many steps.
EARLY_STEPS = 20_000
#: The discount has risen from `initial_gamma` to `gamma` after this many steps, or half of a run.
RISING_STEPS = 40_000
#: Whether rewards are rare is judged by this many of the newest steps.
RECENT_STEPS = 10_000

log = logging.getLogger("gdrl")


class QLambdaTrainer(ReplayTrainer):
    """One network takes the gradient steps. Its running average plays, and is exported."""

    def __post_init__(self) -> None:
        super().__post_init__()
        layers = self.settings["policy_kwargs"]
        shape = layers["net_arch"], layers["activation_fn"], layers.get("skip_connection", False)
        axes = len(mirroring.OPPOSITES) if layers.get("mirroring") else 0
        self._network = QNetwork(self.preprocessor, *shape, axes)
        self._averaged = copy.deepcopy(self._network).requires_grad_(False)
        networks = {"learning": self._network, "averaged": self._averaged}
        self.module = nn.ModuleDict(networks).to(self.device)
        weights, decay = list(self._network.parameters()), self.settings["weight_decay"]
        groups: list[dict[str, Any]] = [
            {"params": [one for one in weights if one.ndim > 1], "weight_decay": decay},
            {"params": [one for one in weights if one.ndim == 1], "weight_decay": 0.0},
        ]
        self._optimizer = Adam(groups, betas=(0.9, 0.99), fused=True, decoupled_weight_decay=True)
        self._learning_rate = schedules.of(self.settings["learning_rate"], self.config.timesteps)
        self._rewards = RewardScaler(self.settings["gamma"])
        self._updates, self.reward_scale = 0, 1.0
        self._search: RouteSearch | None = None
        self._may_search = bool(self.settings.get("search_steps"))

    def act(self, decisions: Decisions, episodes: Sequence[Episode]) -> ActionInfo:
        layout, head = self.preprocessor.actions, self._averaged.output
        rows, outputs = self._look_at(decisions)
        choices = best = head.best(outputs)
        if self._search:
            self._search.guide(episodes)
        if self.learning:
            choices = held_epsilon_greedy(best, head.sizes, self._epsilon(), episodes, self.rng)
        return ActionInfo(
            layout.split(head.flat_actions(choices), len(rows)),
            {"observations": rows, "actions": choices, "explored": (choices != best).any(1)},
            lambda: ("values", layout.choice_scores(outputs.numpy(force=True))),
        )

    def planner(self, export: Callable[[], bytes]) -> Planner | None:
        planner = BlockPlanner(
            self,
            self._averaged.output,
            self._look_at,
            self._epsilon,
            export,
            lambda: self._search is None,
        )
        is_small = sum(own.numel() for own in self._averaged.parameters()) <= MOST_WEIGHTS
        is_quick = is_small and not self.preprocessor.layout.pixels
        return planner if is_quick and planner.length >= SHORTEST_BLOCK else None

    def learn(self, trajectories: Sequence[Trajectory], step: int, pause: Pause) -> None:
        network, head, settings = self._network, self._network.output, self.settings
        batch_size, lambda_ = settings["batch_size"], settings["lambda_"]

        gradient_steps, losses = round(self.store(trajectories, step) * self._update_factor()), []
        self._search_for_reward(trajectories)
        if self.config.normalize:
            self._rewards.update(trajectories)
            self.reward_scale = self._rewards.factor(self.replay.largest_reward)
        rate = self._learning_rate(1 - step / self.config.timesteps)
        for group in self._optimizer.param_groups:
            group["lr"] = rate
        lack = self._lack_of_rewards()
        gamma, worth = self._gamma(lack), self._worth_of_novelty(lack)

        for done in range(0, gradient_steps, MINIBATCHES_PER_DRAW):
            # Draw slices of old steps for several minibatches.
            count = min(MINIBATCHES_PER_DRAW, gradient_steps - done)
            slices = self.replay.slices(math.ceil(count * batch_size / SLICE_STEPS), SLICE_STEPS)
            rows, normalize = slices["rows"].ravel(), self.replay.normalizer()
            before, after = map(self.replay.raw, ("observations", "next_observations"))
            draw = mirroring.MirroredDraw(self._mirrors, before, slices["rows"].shape, self.rng)
            choices = draw.choices(np.concatenate(slices["actions"]), head)

            # Work out their targets. Observations can be large, so they are read in parts.
            outputs_after, states = [], []
            for part in (slice(at, at + batch_size) for at in range(0, len(rows), batch_size)):
                seen = after.take(rows[part], axis=0)
                if worth:
                    states.append(normalize(seen) @ self._grid_axes)
                inputs = network.observations(normalize(draw.observations(seen, part)))
                with torch.no_grad():
                    outputs_after.append(network(inputs, draw.flags[part]))
            outputs = torch.cat(outputs_after)
            values = head.value_of(outputs, head.best(outputs)).numpy(force=True)
            next_values = values.reshape(SLICE_STEPS, -1)
            rarity = (
                novelty.bonuses(np.concatenate(states)).reshape(SLICE_STEPS, -1) if worth else 0
            )
            bonuses = worth * (1 - gamma) * rarity
            returns = targets_of(
                slices, next_values, gamma, lambda_, self.reward_scale, bonuses
            ).ravel()

            # Move the values of the actions that were taken towards them.
            for batch in np.array_split(torch.randperm(len(rows)).numpy(), count):
                seen = draw.observations(before.take(rows[batch], axis=0), batch)
                outputs = network(network.observations(normalize(seen)), draw.flags[batch])
                targets = torch.from_numpy(returns[batch]).to(self.device)
                loss = nn.functional.mse_loss(head.value_of(outputs, choices[batch]), targets)
                self._optimizer.zero_grad()
                loss.backward()
                self._optimizer.step()
                losses.append(loss.detach())
                pause()

            # Move the average. The first weights are arbitrary, so it forgets them at once.
            self._updates += count
            share = max(1 - (1 - settings["tau"]) ** count, min(1, 4 * count / self._updates))
            for mean, own in zip(self._averaged.parameters(), network.parameters(), strict=True):
                mean.mul_(1 - share).add_(own.detach(), alpha=share)

        if losses:
            self.metrics["train/learning_rate"] = rate
            self.metrics["train/gamma"] = gamma
            self.metrics["train/n_updates"] = self._updates
            self.metrics["train/loss"] = torch.stack(losses).mean().item()
        self.metrics["rollout/exploration_rate"] = self._epsilon()

    def remeasure_rewards(self) -> None:
        self._rewards = RewardScaler(self.settings["gamma"])
        if len(self.replay):
            self._rewards.normalizer.update(self.replay.discounted_sums()[:, None])

    def network(self) -> Network:
        return self._averaged.describe()

    def state(self) -> dict[str, Any]:
        own = {"policy": self.module.state_dict(), "policy.optimizer": self._optimizer.state_dict()}
        returns = stored(self._rewards.normalizer)
        return {"parameters": own, "updates": self._updates, "returns": returns}

    def restore(self, state: dict[str, Any]) -> None:
        try:
            self.module.load_state_dict(state["parameters"]["policy"])
        except RuntimeError:
            raise other_network("policy_kwargs") from None
        self._optimizer.load_state_dict(state["parameters"]["policy.optimizer"])
        # The optimiser's state has the earlier setting in it.
        self._optimizer.param_groups[0]["weight_decay"] = self.settings["weight_decay"]
        self._updates, self._rewards.normalizer = state["updates"], restored(state["returns"])

    @torch.inference_mode()
    def _look_at(self, decisions: Decisions) -> tuple[np.ndarray, Tensor]:
        """Gives the observations as raw rows, and the outputs of the network that plays."""
        rows = self.preprocessor.layout.flatten(decisions.obs)
        inputs = self.preprocessor.normalize(rows, self.learning)
        return rows, self._averaged.forward(self._averaged.observations(inputs))

    def _search_for_reward(self, trajectories: Sequence[Trajectory]) -> None:
        """The search begins once random play is over, if that has earned nothing."""
        since = self.step - self.settings["exploration_steps"]
        has_time = since < self.settings.get("search_steps", 0)
        if search := self._search:
            search.note(trajectories)
            self._search = search if has_time and not search.has_succeeded else None
        elif self._may_search and since >= 0:
            self._may_search, rewards = False, self.replay.newest("rewards", len(self.replay))
            if has_time and self._counts_states() and not (rewards > 0).any():
                log.info("Luck has found no reward, so the bot returns to rare states to seek one.")
                scale, axes = copy.deepcopy(self.preprocessor), self._grid_axes
                self._search = RouteSearch(
                    self._averaged.output.sizes,
                    lambda rows: novelty.cells(scale.normalize(rows) @ axes),
                    self.rng,
                )

    def _counts_states(self) -> bool:
        return bool(self.normalizer) and not self.preprocessor.layout.pixels

    def _update_factor(self) -> float:
        """Early samples are few, so each is learned from more often."""
        first: float = self.settings.get("early_update_factor", 1.0)
        return max(1.0, first / math.sqrt(1 + self.step / EARLY_STEPS))

    def _gamma(self, lack_of_rewards: float) -> float:
        """Rewards that come soon are learned soonest, so the horizon begins short and grows.

        The rarer they are, the further it has to reach from the start.
        """
        last: float = self.settings["gamma"]
        first = self.settings.get("initial_gamma", last)
        done = self.step / min(RISING_STEPS, self.config.timesteps / 2)
        if first == last or done >= 1:
            return last
        done = max(done, lack_of_rewards)
        return float(1 - (1 - first) ** (1 - done) * (1 - last) ** done)

    @functools.cached_property
    def _mirrors(self) -> list[mirroring.Mirror]:
        bot, is_on = self.config.env.bot, self.settings["policy_kwargs"].get("mirroring")
        return mirroring.mirrors_of(bot, self.policy) if bot and is_on else []

    @functools.cached_property
    def _grid_axes(self) -> np.ndarray:
        return novelty.grid_axes(self.preprocessor.layout, self.settings.get("position", {}))

    def _worth_of_novelty(self, lack_of_rewards: float) -> float:
        """What a future of rare states is worth, beside returns whose usual size is 1."""
        worth: float = self.settings.get("novelty_bonus", 0.0)
        return worth * lack_of_rewards if self._counts_states() else 0.0

    def _lack_of_rewards(self) -> float:
        recent = (self.replay.newest(name, RECENT_STEPS) for name in ("rewards", "terminated"))
        return novelty.need(*recent)

    def _epsilon(self) -> float:
        """The share of steps that are random. It counts steps, so Ctrl+C may end a run any time."""
        falling = 1 - self.step / self.settings["exploration_steps"]
        return float(max(falling, self.settings["exploration_final_eps"]))
