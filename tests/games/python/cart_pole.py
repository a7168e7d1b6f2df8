"""Serves Gymnasium's CartPole as a game."""

import gymnasium

from gdrl.engine_plugin.python import serve

serve(gymnasium.make("CartPole-v1"))
