"""The learning libraries, each behind one interface. The registry finds them by name."""
