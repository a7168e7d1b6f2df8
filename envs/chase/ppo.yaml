algorithm: ppo
timesteps: 300_000
