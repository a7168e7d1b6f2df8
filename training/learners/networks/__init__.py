"""Small parts that learners compose: encoders, a torso, heads and distributions."""
