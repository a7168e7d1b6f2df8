algorithm: ppo
timesteps: 40_000
