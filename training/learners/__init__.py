"""The learners, each behind one interface. The registry finds them from a config."""
