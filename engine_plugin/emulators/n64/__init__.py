"""Emulates the Nintendo 64 with mupen64plus."""
