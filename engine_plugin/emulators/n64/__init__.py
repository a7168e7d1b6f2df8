"""The Nintendo 64, on mupen64plus."""
