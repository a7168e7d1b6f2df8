"""Training with Stable-Baselines3. Importing any of this loads torch."""
