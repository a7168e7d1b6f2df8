timesteps: 50_000
