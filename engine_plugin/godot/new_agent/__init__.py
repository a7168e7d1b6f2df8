"""`gdrl new --agent`: writes a scene and a script that add an agent to an existing game."""
