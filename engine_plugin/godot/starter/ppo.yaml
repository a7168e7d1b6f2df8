algorithm: ppo
timesteps: 50_000
