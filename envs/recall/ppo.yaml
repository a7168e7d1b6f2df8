algorithm: recurrent_ppo
timesteps: 60_000
