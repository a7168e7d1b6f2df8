"""Training with RLlib. Of these modules, only `cluster` can be imported without Ray."""
