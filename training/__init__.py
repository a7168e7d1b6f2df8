"""What `gdrl train` does. Nothing here is public."""

__all__: list[str] = []
