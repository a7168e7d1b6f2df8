"""Training with RLlib. Only `cluster` may be imported before Ray is set up."""
