"""Warns of a policy whose cameras learned from other pictures than it is going to see."""

from __future__ import annotations

import logging

from gdrl.bridge.spec import PolicySpec
from gdrl.bridge.text import one_line

_TITLES = {"forward_plus": "Forward+", "mobile": "Mobile", "gl_compatibility": "Compatibility"}

log = logging.getLogger("gdrl")


def warn_before_shipping(trained: PolicySpec) -> None:
    for space in trained.observations:
        if space.renderer != space.project_renderer:
            drawn, wanted = _title(space.renderer), _title(space.project_renderer)
            log.warning(
                f"This policy learned from pictures of the {drawn} renderer, and its project uses "
                f"{wanted}. It has never seen the colours that players' machines will draw.\n"
                f"Choose {drawn} in the project, or train on a machine that has Vulkan."
            )
            return


def warn_of_change(trained: PolicySpec, game: PolicySpec) -> None:
    now = {space.key: space.renderer for space in game.observations if space.renderer}
    for space in trained.observations:
        if space.renderer and space.renderer != now.get(space.key, space.renderer):
            log.warning(
                "This policy learned from pictures of the %s renderer, and now sees those of %s.",
                *map(_title, (space.renderer, now[space.key])),
            )
            return


def _title(renderer: str) -> str:
    return _TITLES.get(renderer, one_line(renderer))
