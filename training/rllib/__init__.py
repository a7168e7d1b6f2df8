"""Training with RLlib. Of these modules, only `settings` works without Ray."""
