"""Failures that gdrl expects. Each message says what happened, where, and what to do."""

__all__ = [
    "ConfigError",
    "GameError",
    "GameExitedError",
    "GameFrozenError",
    "GdrlError",
    "LaunchError",
]


class GdrlError(Exception):
    """The base of every error here."""


class ConfigError(GdrlError, ValueError):
    """A setting, an argument or an action is not valid, or does not suit this game."""


class LaunchError(GdrlError):
    """A game, or a tool that it needs, could not be found, built or started."""


class GameError(GdrlError):
    """A running game sent bad data, stopped answering or exited."""


class GameExitedError(GameError):
    """A running game closed its connection."""


class WindowClosedError(GameExitedError):
    """The person who was watching a game closed its window."""


class GameFrozenError(GameError):
    """A running game did not answer within the timeout."""
