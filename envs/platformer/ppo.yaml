algorithm: ppo
timesteps: 150_000
