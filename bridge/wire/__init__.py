"""Implements the wire protocol, from bytes to checked messages. Nothing here does I/O."""
