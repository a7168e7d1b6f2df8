algorithm: ppo
timesteps: 200_000
