"""Q(λ), gdrl's own learner, in plain torch. It gets much from few samples, for any actions."""
