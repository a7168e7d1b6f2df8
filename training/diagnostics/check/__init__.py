"""`gdrl check`: plays a game at random, and reports what is wrong with it."""
