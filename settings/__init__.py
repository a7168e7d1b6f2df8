"""Reads the YAML that users write, and says where their mistakes are."""

__all__: list[str] = []
