"""Serves Gymnasium's Pendulum as a game."""

import gymnasium

from gdrl.engine_plugin.python import serve

serve(gymnasium.make("Pendulum-v1"))
