"""Trains, scores and exports policies, as the `gdrl` command does. The rest here is private."""

from gdrl.training.api import evaluate, export_policy, train

__all__ = ["evaluate", "export_policy", "train"]
