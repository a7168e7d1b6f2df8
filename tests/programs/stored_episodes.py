"""Trains briefly, and prints each transition that RLlib's learner is given.

stored_episodes.py GAME PARAMS gdrl|vector|multi
"""

import json
import sys

from gdrl.training import train
from gdrl.training.config.schema import Config
from gdrl.training.learners.rllib import cluster

game, params, route = sys.argv[1], json.loads(sys.argv[2]), sys.argv[3]
cluster.start(Config())

from ray.rllib.algorithms.ppo import PPOConfig  # noqa: E402
from ray.rllib.core.learner.learner_group import LearnerGroup  # noqa: E402

from gdrl.wrappers.rllib import GameMultiAgentEnv, use_game  # noqa: E402

update = LearnerGroup.update


def spy(group, *, episodes, **kwargs):
    for whole in episodes:
        for part in getattr(whole, "agent_episodes", {0: whole}).values():
            for at in range(len(part)):
                obs, last = part.get_observations([at, at + 1]).tolist(), at == len(part) - 1
                done = [bool(last and part.is_terminated), bool(last and part.is_truncated)]
                action, reward = part.get_actions(at).item(), float(part.get_rewards(at))
                print("STORED", json.dumps([obs[0], action, reward, obs[1], *done]))
    return update(group, episodes=episodes, **kwargs)


LearnerGroup.update = spy
if route == "gdrl":
    settings = {"trainer": "rllib", "normalize": False, "instances": 1, "timesteps": 600}
    train(game, params=params, hyperparameters={"train_batch_size": 200}, **settings)
else:
    config = PPOConfig().env_runners(num_env_runners=0)
    config.training(train_batch_size_per_learner=200, minibatch_size=64, num_epochs=1)
    if route == "vector":
        use_game(config, game, params=params)
    else:
        config.environment(GameMultiAgentEnv, env_config={"env_path": game, "params": params})
        mapping = GameMultiAgentEnv.policy_mapping_fn
        config.multi_agent(policies={"team0", "team1"}, policy_mapping_fn=mapping)
    algorithm = config.build_algo()
    for _ in range(3):
        algorithm.train()
    algorithm.stop()
