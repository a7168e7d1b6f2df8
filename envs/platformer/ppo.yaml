algorithm: ppo
timesteps: 400_000
