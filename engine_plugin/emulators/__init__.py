"""Runs a game's profile on its emulator. docs/emulators.md describes profiles."""

__all__: list[str] = []
