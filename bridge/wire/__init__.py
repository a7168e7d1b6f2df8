"""The wire protocol: bytes in, checked messages out. Nothing here does I/O."""
