"""Playing a game: the collector, its players, and the trajectories and scores that it gives."""
