"""Says whether a config's game has to be discovered, and gives the config what was found."""

from __future__ import annotations

from pathlib import Path

from gdrl.engine_plugin.godot import staged
from gdrl.training.config.bot import Description
from gdrl.training.config.bot_file import BotFile
from gdrl.training.config.schema import Config, EnvConfig
from gdrl.training.discovery.discover import OnProgress, discover


def has_no_agent(env: EnvConfig) -> bool:
    """Whether a description plays the game, or has to."""
    if env.bot is not None or env.path is None:
        return env.bot is not None and env.path is not None
    project = staged.project_at(Path(env.path))
    return project is not None and not staged.has_sync(project)


def needs_discovery(env: EnvConfig) -> bool:
    return has_no_agent(env) and not (env.bot and env.bot.is_complete)


def with_description(config: Config, description: Description) -> Config:
    return config.model_copy(update={"env": config.env.model_copy(update={"bot": description})})


def found_for(config: Config, on_progress: OnProgress = lambda sought, trials: None) -> BotFile:
    assert config.env.path is not None
    options = config.pool_options(stats={}, reaction_delays=(), params={})
    return discover(Path(config.env.path), options, config.env.bot or Description(), on_progress)
