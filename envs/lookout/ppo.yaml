algorithm: ppo
timesteps: 20_000
