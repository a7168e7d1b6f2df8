timesteps: 100_000
